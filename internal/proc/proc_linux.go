package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func file(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Get returns the process, or an error if it is gone.
func Get(pid int) (Process, error) {
	data, err := os.ReadFile(file(pid, "stat"))
	if err != nil {
		return Process{}, err
	}
	// The name may itself hold spaces and parentheses.
	stat := string(data)
	left, right := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	f := strings.Fields(stat[right+1:])
	if left < 0 || right < left || len(f) < 20 {
		return Process{}, fmt.Errorf("process %d: cannot read its status %q", pid, stat)
	}
	p := Process{PID: pid, Name: stat[left+1 : right], Stopped: f[0] == "T", Zombie: f[0] == "Z" || f[0] == "X"}
	p.Parent, _ = strconv.Atoi(f[1])
	p.Group, _ = strconv.Atoi(f[2])
	p.Foreground, _ = strconv.Atoi(f[5])
	p.Start, _ = strconv.ParseUint(f[19], 10, 64)
	return p, nil
}

// Args returns the process's command line.
func Args(pid int) ([]string, error) {
	data, err := os.ReadFile(file(pid, "cmdline"))
	return splitNUL(data), err
}

// Environ returns the environment that the process started with.
func Environ(pid int) ([]string, error) {
	data, err := os.ReadFile(file(pid, "environ"))
	return splitNUL(data), err
}

// Dir returns the process's working folder.
func Dir(pid int) (string, error) { return os.Readlink(file(pid, "cwd")) }

// OpenFiles returns the paths of the files that the process has open.
func OpenFiles(pid int) []string {
	var paths []string
	for _, fd := range names(file(pid, "fd")) {
		if path, err := os.Readlink(file(pid, "fd/"+fd)); err == nil && strings.HasPrefix(path, "/") {
			paths = append(paths, path)
		}
	}
	return paths
}

// childFinder uses the kernel's lists of children where it keeps them, and otherwise reads every process once.
func childFinder() func(int) []Process {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return byParent(getAll(names("/proc")))
	}
	return func(pid int) []Process {
		var pids []string
		for _, thread := range names(file(pid, "task")) {
			data, _ := os.ReadFile(file(pid, "task/"+thread+"/children"))
			pids = append(pids, strings.Fields(string(data))...)
		}
		return getAll(pids)
	}
}

func getAll(pids []string) []Process {
	var all []Process
	for _, name := range pids {
		if pid, err := strconv.Atoi(name); err == nil {
			if p, err := Get(pid); err == nil {
				all = append(all, p)
			}
		}
	}
	return all
}

func names(dir string) []string {
	entries, _ := os.ReadDir(dir)
	list := make([]string, len(entries))
	for i, e := range entries {
		list[i] = e.Name()
	}
	return list
}
