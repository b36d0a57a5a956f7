// Package proc reads facts about running processes.
package proc

import (
	"slices"
	"strings"
)

// Process is a snapshot of one process.
type Process struct {
	PID, Parent, Group int
	Foreground         int    // The foreground process group of its terminal.
	Start              uint64 // Tells apart two processes that had the same PID. The unit is the system's.
	Stopped, Zombie    bool
	Name               string
}

// Tree returns the process and then its descendants, breadth first. It is empty if the process is gone.
func Tree(pid int) []Process {
	root, err := Get(pid)
	if err != nil {
		return nil
	}
	tree, children := []Process{root}, childFinder()
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children(tree[i].PID)...)
	}
	return tree
}

// Job is Tree without the processes that are in another process group, such as a server that was left in the background.
func Job(pid int) []Process {
	tree := Tree(pid)
	if len(tree) == 0 {
		return nil
	}
	group := tree[0].Group
	return slices.DeleteFunc(tree, func(p Process) bool { return p.Group != group })
}

// Ancestors returns the process's parent, that one's parent, and so on.
func Ancestors(pid int) []Process {
	var chain []Process
	p, err := Get(pid)
	for err == nil && p.Parent > 0 && p.Parent != p.PID {
		if p, err = Get(p.Parent); err == nil {
			chain = append(chain, p)
		}
	}
	return chain
}

func byParent(all []Process) func(int) []Process {
	children := map[int][]Process{}
	for _, p := range all {
		if p.Parent != p.PID {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	return func(pid int) []Process { return children[pid] }
}

// splitNUL drops trailing empty strings, which a process that renamed itself leaves behind.
func splitNUL(data []byte) []string {
	s := strings.TrimRight(string(data), "\x00")
	if s == "" {
		return nil
	}
	return strings.Split(s, "\x00")
}
