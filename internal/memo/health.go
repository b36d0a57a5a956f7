package memo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Hook is the condition of one of the guard's hooks in a project.
type Hook struct {
	Owner     string    `json:"owner"` // a CLI, or "git"
	Event     string    `json:"event"`
	Path      string    `json:"path"`
	Installed bool      `json:"installed"`
	LastRun   time.Time `json:"last_run,omitzero"` // zero if it was never seen to run since it was installed
	Problem   string    `json:"problem,omitempty"` // why it may not guard a turn, and what to do
}

// Health tells the hooks that are installed in dir's project from those seen to run.
// It returns none if the project does not have the guard.
func Health(state, dir string) ([]Hook, error) {
	p, worktrees, commitHooks, err := survey(dir)
	if err != nil {
		return nil, err
	}
	var hooks []Hook
	add := func(h Hook, ifUnseen string) {
		if h.Installed {
			h.LastRun = newStore(state).lastSeen(p, h.Owner, h.Event)
		}
		switch {
		case h.Problem != "":
		case !h.Installed:
			h.Problem = "not installed; run `rouse memo install`"
		case h.LastRun.IsZero():
			h.Problem = "installed, but never seen to run. " + ifUnseen
		}
		hooks = append(hooks, h)
	}
	for _, c := range clis() {
		for _, event := range hookEvents() {
			add(c.inspect(event, worktrees), c.Trust)
		}
	}
	for _, h := range commitHooks {
		add(h.inspect(), "It runs at the next commit.")
	}
	if !slices.ContainsFunc(hooks, func(h Hook) bool { return h.Installed }) {
		return nil, nil
	}
	return hooks, nil
}

func (c cli) inspect(event string, worktrees []string) Hook {
	h := Hook{Owner: c.Name, Event: event, Path: filepath.Join(worktrees[0], c.HookFile)}
	data, err := readIfPresent(h.Path)
	var root *node
	if err == nil && !isBlank(data) {
		root, err = parseJSON(data)
	}
	if err != nil {
		h.Problem = err.Error()
		return h
	}
	command := ourHandler(root, event).get("command").text()
	if h.Installed = command != ""; !h.Installed {
		return h
	}
	for _, linked := range worktrees[1:] {
		if !exists(filepath.Join(linked, c.WorktreeDir)) {
			h.Problem = fmt.Sprintf("does not run in %s, which has no %s folder; run `rouse memo install` again", linked, c.WorktreeDir)
		}
	}
	if problem := missingProgram(command); problem != "" {
		h.Problem = problem
	}
	return h
}

func (c commitHook) inspect() Hook {
	h := Hook{Owner: gitOwner, Event: commitEvent, Path: c.path}
	script, err := readIfPresent(c.path)
	if err != nil {
		h.Problem = err.Error()
	}
	line, _ := c.split(script)
	if h.Installed = line != ""; !h.Installed {
		return h
	}
	h.Problem = missingProgram(line)
	if info, err := os.Stat(c.path); err == nil && info.Mode()&0o100 == 0 {
		h.Problem = "git skips it because it is not executable; chmod +x it"
	}
	return h
}

func missingProgram(command string) string {
	if program := firstQuoted(command); program != "" && !exists(program) {
		return fmt.Sprintf("runs %s, which is gone; run `rouse memo install` again", program)
	}
	return ""
}
