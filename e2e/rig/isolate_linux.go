package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// envDisk names the small file system, and is set once the namespaces are ready.
const envDisk = "ROUSE_RIG_DISK"

// isolate runs this binary again in network and mount namespaces of its own.
func isolate(*testing.M) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}
	}
	// Stay to clean up after an interrupt.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("the tests need a network namespace (root, or unprivileged user namespaces): %w", err)
	}
	go func() { _ = cmd.Process.Signal(<-signals) }()
	if err := cmd.Wait(); err != nil && !cmd.ProcessState.Exited() {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// enter furnishes the namespaces, then starts over without the capabilities that this took:
// Codex's sandbox refuses to run with them.
func enter(m *testing.M) (int, error) {
	if os.Getenv(envDisk) != "" {
		return m.Run(), nil
	}
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("bring up loopback: %w", err)
	}
	disk := filepath.Join(os.Getenv(envRun), "disk")
	if err := errors.Join(os.Mkdir(disk, 0o700), os.Mkdir(disk+roomy, 0o700), unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")); err != nil {
		return 0, fmt.Errorf("make mounts private: %w", err)
	}
	if err := errors.Join(unix.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"), unix.Mount("tmpfs", disk+roomy, "tmpfs", 0, "size=192m")); err != nil {
		return 0, fmt.Errorf("mount a small disk: %w", err)
	}
	runtime.LockOSThread() // capabilities belong to a thread
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("drop capabilities: %w", err)
	}
	return 0, syscall.Exec(os.Args[0], os.Args, append(os.Environ(), envDisk+"="+disk))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// SmallDisk returns a folder on a 4 MiB file system. There is one, so only one test may fill it.
func SmallDisk(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(os.Getenv(envDisk), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) }) // the mount goes with the namespace anyway
	return dir
}

const roomy = "-roomy"

// RoomyDisk is SmallDisk with 192 MiB, enough for a night's mail.
func RoomyDisk() string { return os.Getenv(envDisk) + roomy }

// reap kills the processes that run from or work in one of our scratch folders.
// The CLIs leave background servers that outlive tmux.
func reap(dir string) {
	links, _ := filepath.Glob("/proc/[0-9]*/[ce][wx][de]") // cwd and exe; only a bad pattern is an error
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil && strings.HasPrefix(target+"/", dir+"/") {
			if pid, err := strconv.Atoi(filepath.Base(filepath.Dir(link))); err == nil {
				_ = unix.Kill(pid, unix.SIGKILL) // it may have just ended
			}
		}
	}
}
