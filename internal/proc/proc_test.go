package proc

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestAChildAndItsChild(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	script := "exec 7>held; (echo; read line); true"
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"A=b c"}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(stdout).ReadString('\n')
	pid := cmd.Process.Pid

	tree := Tree(pid)
	if len(tree) != 2 || tree[0].Parent != os.Getpid() || tree[1].Parent != pid || tree[0].Group != syscall.Getpgrp() || tree[0].Start == 0 {
		t.Fatalf("tree %+v", tree)
	}
	if up := Ancestors(tree[1].PID); len(up) < 2 || up[0].PID != pid || up[1].PID != os.Getpid() {
		t.Errorf("ancestors %+v", up)
	}
	args, _ := Args(pid)
	env, _ := Environ(pid)
	cwd, _ := Dir(pid)
	if !slices.Equal(args, cmd.Args) || !slices.Equal(env, cmd.Env) || cwd != dir || !slices.Contains(OpenFiles(pid), dir+"/held") {
		t.Errorf("args %q, env %q, dir %q, files %q", args, env, cwd, OpenFiles(pid))
	}

	await := func(what string, holds func(Process) bool) {
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
			if p, _ := Get(pid); holds(p) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("never %s: %+v", what, p)
			}
		}
	}
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	await("stopped", func(p Process) bool { return p.Stopped })
	_ = cmd.Process.Signal(syscall.SIGCONT)
	_ = stdin.Close()
	await("a zombie", func(p Process) bool { return p.Zombie })
	_ = cmd.Wait()
	if _, err := Get(pid); err == nil || Tree(pid) != nil {
		t.Error("a process that is gone was found")
	}
}
