package daemon

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"rouse/inbox/source"
	"rouse/internal/config"
	"rouse/internal/disk"
	"rouse/session"
	"rouse/session/roster"
)

// Status is what the daemon publishes, so that commands need neither tmux nor a socket.
type Status struct {
	identity
	Agents     []session.Report `json:"agents"`
	Sources    []source.Report  `json:"sources"`
	Problems   []string         `json:"problems"`
	Goroutines int              `json:"goroutines"`
	Told       session.Told     `json:"told"`
}

func lockFile(dirs config.Dirs) string    { return filepath.Join(dirs.State, "daemon.lock") }
func statusFile(dirs config.Dirs) string  { return filepath.Join(dirs.State, "status.json") }
func stoppedFile(dirs config.Dirs) string { return filepath.Join(dirs.State, "daemon.stopped") }

// LogFile is the daemon's log.
func LogFile(dirs config.Dirs) string { return filepath.Join(dirs.State, "daemon.log") }

// Running reports whether the state folder has a daemon.
func Running(dirs config.Dirs) bool { return disk.Locked(lockFile(dirs)) }

// Published returns the running daemon's status, or the zero Status if there is no daemon.
func Published(dirs config.Dirs) Status {
	if !Running(dirs) {
		return Status{}
	}
	status, _ := disk.Load[Status](statusFile(dirs))
	if id := holder(dirs); id.Process != status.Process {
		return Status{identity: id} // what is there is an earlier daemon's
	}
	return status
}

// identity is in the lock file, where it can be written even when the disk is full.
type identity struct {
	Process roster.Process `json:"process"`
	Built   time.Time      `json:"built"` // when its binary was written
}

func holder(dirs config.Dirs) identity {
	id, _ := disk.Load[identity](lockFile(dirs))
	return id
}

func built(binary string) time.Time {
	if info, err := os.Stat(binary); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// keeper starts the daemon again when a signal or a panic has ended it. It is a shell so that it costs
// next to nothing, and so that it outlives whatever ends every rouse process.
const keeper = `while "$@"; s=$?; [ $s -eq 2 ] || [ $s -gt 128 ]; do sleep 0.2; done`

const (
	startTime = 5 * time.Second
	stopTime  = 40 * time.Second // a delivery that has begun is seen through
)

// Ensure starts a daemon if there is none, or if the one there is runs an older binary than this process.
func Ensure(host *session.Host) error {
	dirs := host.Dirs
	if Running(dirs) {
		id := holder(dirs)
		if id.Built.IsZero() || !built(host.Rouse).After(id.Built) || !id.Process.Alive() {
			return nil
		}
		if _, err := Stop(dirs); err != nil {
			return err
		}
	}
	if err := os.Remove(stoppedFile(dirs)); err != nil && !os.IsNotExist(err) {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", keeper, "keeper", host.Rouse, "daemon", "--kept", "--home", dirs.State)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", session.Portable(os.Environ()), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start the daemon: %w", err)
	}
	go func() { _ = cmd.Wait() }()
	if !await(startTime, func() bool { return Running(dirs) && holder(dirs).Process.Alive() }) {
		return errors.New("the daemon did not start; run `rouse daemon` to see why")
	}
	awaitAttach(host)
	return nil
}

// Stop ends the daemon for good, and reports whether there was one.
func Stop(dirs config.Dirs) (bool, error) {
	// This also stops a keeper that is between two daemons. With no state folder there is neither.
	_ = os.WriteFile(stoppedFile(dirs), nil, 0o600)
	was, signalled := Running(dirs), 0
	stopped := await(stopTime, func() bool {
		daemon := holder(dirs).Process
		if !Running(dirs) {
			return true
		}
		if daemon.PID != signalled && daemon.Alive() {
			signalled = daemon.PID
			_ = syscall.Kill(daemon.PID, syscall.SIGTERM)
		}
		return false
	})
	if !stopped {
		return was, fmt.Errorf("the daemon, process %d, did not stop", signalled)
	}
	return was, nil
}

func await(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
