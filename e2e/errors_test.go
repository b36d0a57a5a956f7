package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// refused checks for a failure with one line, on standard error, that holds each of the words.
func (w world) refused(result rig.Result, words ...string) {
	w.t.Helper()
	if result.Code <= 0 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 {
		w.t.Errorf("want a non-zero exit and one line on stderr, got %+v", result)
	}
	for _, word := range words {
		if !strings.Contains(strings.ToLower(result.Stderr), strings.ToLower(word)) {
			w.t.Errorf("%q does not mention %q", result.Stderr, word)
		}
	}
}

func TestBadMailIsRefusedInOneLine(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Dialog: permission})
	waiting := w.Send("backend", "waits through it all")
	send := func(body string) rig.Result { return rig.Run(w.Command(rig.Binary(), "send", "backend", "-"), body) }

	w.refused(w.Try("send", "bakend", "hello"), `"bakend"`, "backend")
	w.refused(w.Try("send", "backend", ""), "empty")
	w.refused(send(" \n\t\n"), "empty")
	w.refused(send(strings.Repeat("x", 1<<20+1)), "1 MiB")
	w.refused(w.Try("send", "backend", "--file", "/dev/zero"), "1 MiB")
	w.refused(w.Try("send", "backend", "--file", "missing.txt"), "missing.txt")
	w.refused(send("caf\xe9"), "UTF-8")
	for _, command := range []string{"show", "approve", "reject", "retry"} {
		w.refused(w.Try(command, "zzzzzzzz"), "zzzzzzzz")
	}
	w.refused(w.Try("reply", "zzzzzzzz", "hello"), "zzzzzzzz")

	if list := w.List(); len(list) != 1 {
		t.Errorf("the queue holds %+v, want one message", list)
	}
	s.Cue(standin.Script{})
	w.standinGets(s, waiting)
}

func TestAMissingProgramIsNamed(t *testing.T) {
	onEach(t, map[string]string{"codex": "codex", "claude": "claude", "tmux": "tmux"}, func(t *testing.T, w world, program string) {
		cli := strings.Replace(program, "tmux", "codex", 1)
		w.CLI(cli)
		w.Env["PATH"] = w.Bin
		w.Must(os.Remove(filepath.Join(w.Bin, program)))
		w.refused(w.Try("up", "backend", "--cli", cli), program)
		if agents := w.Status().Agents; len(agents) > 0 {
			t.Errorf("status lists %+v", agents)
		}
	})
}

func TestAnUnknownCLIIsRefused(t *testing.T) {
	w := newWorld(t)
	w.refused(w.Try("up", "backend", "--cli", "codx"), "codx", "codex")
}

func TestAMisspeltConfigKeyIsNamedAndLosesNoMail(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Dialog: permission})
	waiting := w.Send("backend", "waits through it all")

	w.Config("[agents.backend]\nmode = \"auto\"\nsendres = [\"architect\"]\n")
	w.refused(w.Try("up", "second", "--cli", "standin"), "sendres", "config.toml")
	w.Rouse("daemon", "stop")
	w.refused(w.Try("daemon"), "sendres", "config.toml")

	w.Config("")
	s.Cue(standin.Script{})
	after := w.Send("backend", "after the repair")
	w.standinGets(s, waiting)
	w.standinGets(s, after)
}

func TestAFullDiskIsReportedAndLosesNoMail(t *testing.T) {
	disk := rig.SmallDisk(t)
	w := newWorld(t)
	w.Env["ROUSE_HOME"] = filepath.Join(disk, "rouse")
	s := w.UpStandin("backend", standin.Script{Dialog: permission})
	waiting := w.Send("backend", "accepted before the disk filled")
	w.WaitAgent("backend", "dialog")

	// A running daemon can free a page, as it replaces or removes its status file.
	resume := w.suspend(w.Status().Daemon.PID)
	defer resume()
	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	w.refused(w.Try("send", "backend", "there is no room for this"), "no space")
	resume()

	// Whether it goes now or waits for room, a daemon that remembers nothing must not send it again.
	s.Cue(standin.Script{})
	w.Never("a second paste", watch, func() bool { return len(s.Events(standin.Pasted)) > 1 })
	w.Rouse("daemon", "stop")

	w.Must(os.Remove(filler))
	w.standinGets(s, w.Send("backend", "there is room again"))
	w.standinGets(s, waiting)
	if n := len(s.Prompts("")); n != 2 {
		t.Errorf("the agent got %d prompts, want 2", n)
	}
}
