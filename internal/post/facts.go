package post

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/config"
	"rouse/session/roster"
)

// facts gathers what policy needs from outside the store. It may run git, so call it before taking the store's lock.
func (o *Office) facts(m *inbox.Message) policy.Facts {
	c := o.Settings()
	f := policy.Facts{Task: inbox.ParseTask(m.Body), Limits: c.Limits, Agent: c.Agent(m.ToProject, m.To)}
	if m.Origin == inbox.FromRouse {
		f.Task.Worktrees = nil // a notice only quotes them
	}
	if agent, err := o.Roster.Get(m.Recipient()); err == nil {
		f.Agent, f.Provider = agent.Settings(c), agent.Provider
		f.Places = places(agent, f.Agent, f.Task.Worktrees)
	}
	return f
}

// complete adds the facts that must be read under the lock.
func complete(tx inbox.Tx, m *inbox.Message, f *policy.Facts) (err error) {
	f.Now = time.Now()
	if m.ReplyTo != "" {
		f.Parent, _ = tx.Get(m.ReplyTo) // it may be another tool's id, or have been pruned
	}
	f.Brakes, err = tx.Brakes()
	return err
}

func places(agent *roster.Agent, settings config.Agent, named []string) policy.Places {
	var p policy.Places
	if len(named) == 0 {
		return p
	}
	own := roster.Worktrees(agent.Dir)
	for _, dir := range settings.Worktrees {
		p.Allowed = append(p.Allowed, resolvePattern(dir))
	}
	if settings.Worktrees == nil {
		literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
		for _, tree := range own {
			p.Allowed = append(p.Allowed, literal.Replace(tree.Path))
		}
	}
	for _, path := range named {
		place := policy.Place{Path: Locate(agent, path)}
		info, err := os.Stat(place.Path)
		place.Exists = err == nil && info.IsDir()
		for _, tree := range own {
			if tree.Path == place.Path {
				place.Branch = tree.Branch
			}
		}
		p.Named = append(p.Named, place)
	}
	return p
}

// resolvePattern resolves the part of a path that exists.
func resolvePattern(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(resolvePattern(filepath.Dir(path)), filepath.Base(path))
}

// Locate resolves a worktree that a message names. A relative one starts at the agent's folder or,
// if it is not there, at its project's.
func Locate(agent *roster.Agent, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = os.Getenv("HOME") + path[1:]
	}
	if filepath.IsAbs(path) {
		return roster.RealPath(path)
	}
	// Not filepath.Join, which would remove ".." before the links are followed.
	if _, err := os.Stat(agent.Dir + "/" + path); err == nil {
		return roster.RealPath(agent.Dir + "/" + path)
	}
	return roster.RealPath(agent.Root + "/" + path)
}
