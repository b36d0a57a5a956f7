package proc

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Process states, from sys/proc.h.
const stateStopped, stateZombie = 4, 5

const lsofTimeout = 3 * time.Second

// Get returns the process, or an error if it is gone.
func Get(pid int) (Process, error) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, fmt.Errorf("process %d: %w", pid, err)
	}
	return processOf(k), nil
}

func processOf(k *unix.KinfoProc) Process {
	return Process{
		PID: int(k.Proc.P_pid), Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), Foreground: int(k.Eproc.Tpgid),
		Start:   uint64(k.Proc.P_starttime.Nano()),
		Stopped: k.Proc.P_stat == stateStopped, Zombie: k.Proc.P_stat == stateZombie,
		Name: unix.ByteSliceToString(k.Proc.P_comm[:]),
	}
}

// Args returns the process's command line.
func Args(pid int) ([]string, error) {
	args, _, err := startup(pid)
	return args, err
}

// Environ returns the environment that the process started with.
func Environ(pid int) ([]string, error) {
	_, env, err := startup(pid)
	return env, err
}

// startup reads argc, the program's path, padding, the arguments, and the environment up to an empty string.
func startup(pid int) (args, env []string, err error) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, nil, fmt.Errorf("process %d: %w", pid, err)
	}
	if len(data) < 4 {
		return nil, nil, fmt.Errorf("process %d has no arguments", pid)
	}
	_, rest, _ := bytes.Cut(data[4:], []byte{0})
	words := splitNUL(bytes.TrimLeft(rest, "\x00"))
	argc := min(int(binary.NativeEndian.Uint32(data)), len(words))
	args, env = words[:argc:argc], words[argc:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return args, env, nil
}

// Dir returns the process's working folder.
func Dir(pid int) (string, error) {
	if paths := lsof(pid, "cwd"); len(paths) > 0 {
		return paths[0], nil
	}
	return "", fmt.Errorf("process %d: lsof shows no working folder", pid)
}

// OpenFiles returns the paths of the files that the process has open.
func OpenFiles(pid int) []string { return lsof(pid, "0-9999") }

// lsof stands in for libproc, which needs cgo.
func lsof(pid int, descriptors string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), lsofTimeout)
	defer cancel()
	out, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nPa", "-p", strconv.Itoa(pid), "-d", descriptors, "-Fn").Output()
	var paths []string
	for line := range strings.SplitSeq(string(out), "\n") {
		if strings.HasPrefix(line, "n/") {
			paths = append(paths, line[1:])
		}
	}
	return paths
}

func childFinder() func(int) []Process {
	kinfos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]Process, len(kinfos))
	for i := range kinfos {
		all[i] = processOf(&kinfos[i])
	}
	return byParent(all)
}
