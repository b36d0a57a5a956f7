package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/proc"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// Candidate is a pane in which a CLI runs that is not an agent yet.
type Candidate struct {
	Pane    string `json:"pane"`
	CLI     string `json:"cli"`
	Project string `json:"project"`
	Dir     string `json:"dir"`

	server  tmux.Server
	pane    tmux.Pane
	process roster.Process
	profile *profiles.Profile
	argv    []string
}

// Candidates lists the panes that could be adopted, on the server that plain `tmux` would use.
func (h *Host) Candidates(ctx context.Context) ([]Candidate, error) {
	server, err := tmux.Find(ctx)
	if errors.Is(err, tmux.ErrNoServer) {
		return nil, errors.New("no tmux server is running, so there is no pane to adopt")
	} else if err != nil {
		return nil, err
	}
	found, err := h.candidates(ctx, server)
	for i := range found {
		found[i].Project, _ = h.Roster.Project(found[i].Dir)
	}
	return found, err
}

func (h *Host) candidates(ctx context.Context, server tmux.Server) ([]Candidate, error) {
	view, err := server.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, agent := range h.Roster.All() {
		if agent.Server.Same(server) && agent.Process.Alive() {
			delete(view.Panes, agent.Pane)
		}
	}
	var found []Candidate
	for _, pane := range slices.SortedFunc(maps.Values(view.Panes), func(a, b tmux.Pane) int {
		return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	}) {
		if c, ok := h.cliIn(pane); ok {
			c.server = server
			found = append(found, c)
		}
	}
	return found, nil
}

// cliIn finds the topmost process of a known CLI in a pane's foreground job.
func (h *Host) cliIn(pane tmux.Pane) (Candidate, bool) {
	tree := proc.Tree(pane.PID)
	for _, p := range tree {
		if pane.Dead || p.Group != tree[0].Foreground || p.Zombie {
			continue
		}
		argv, _ := proc.Args(p.PID)
		for _, profile := range h.Profiles.All() {
			if dir, err := proc.Dir(p.PID); err == nil && profile.Runs(argv) {
				process := roster.Process{PID: p.PID, Start: p.Start}
				return Candidate{Pane: pane.ID, CLI: profile.Name, Dir: dir, pane: pane, process: process, profile: profile, argv: argv}, true
			}
		}
	}
	return Candidate{}, false
}

// FreeName names a candidate after its CLI, with a number if its project has such an agent.
func (h *Host) FreeName(c Candidate) string {
	project, _ := h.Roster.Project(c.Dir)
	name, taken := c.CLI, h.Roster.Addresses()
	for n := 2; slices.Contains(taken, inbox.Address{Project: project, Name: name}); n++ {
		name = fmt.Sprintf("%s-%d", c.CLI, n)
	}
	return name
}

// Adopt makes a candidate an agent. Its process is neither restarted nor told.
func (h *Host) Adopt(ctx context.Context, c Candidate, r Request) (*roster.Agent, error) {
	r.Dir, r.CLI, r.Fresh = c.Dir, c.CLI, true
	return h.install(ctx, r, func(agent roster.Agent, _ config.Agent) error { return h.bind(ctx, agent, c) })
}

// bind saves the agent with a candidate as its process.
func (h *Host) bind(ctx context.Context, agent roster.Agent, c Candidate) error {
	env, err := proc.Environ(c.process.PID)
	if err != nil {
		return fmt.Errorf("cannot read the environment of %s in pane %s: %w", c.CLI, c.Pane, err)
	}
	if slices.ContainsFunc(env, func(v string) bool { return strings.HasPrefix(v, OutboxVar+"=") }) {
		return fmt.Errorf("pane %s was launched by a rouse with another state folder", c.Pane)
	}
	noteEnv(&agent, c.profile, env)
	agent.Life, agent.Note, agent.Adopted, agent.Ready, agent.Quit = roster.Live, "", true, false, false
	agent.Server, agent.Session, agent.Pane, agent.PanePID = c.server, c.pane.Session, c.Pane, c.pane.PID
	agent.Process, agent.Helpers, agent.Started = c.process, nil, time.Now()
	agent.Provider, agent.Args, agent.OwnArgs, agent.Worked = c.profile.Provider, c.profile.UserArgs(c.argv), true, true
	h.noteConversation(&agent)
	if err := c.server.Remember(ctx, agent.Key(), Portable(env)); err != nil {
		return err
	}
	if other := h.Roster.Of(c.process); other != nil && other.Address != agent.Address {
		return fmt.Errorf("pane %s is the agent %s already", c.Pane, other)
	}
	return h.save(agent)
}

// rebind adopts the agent again if its conversation is open in a pane of the person's own, and reports whether it did.
func (h *Host) rebind(ctx context.Context, agent *roster.Agent, server tmux.Server) (bool, error) {
	if agent.Conversation == "" && !agent.Released.Alive() || !server.Alive() {
		return false, nil
	}
	found, err := h.candidates(ctx, server)
	for _, c := range found {
		if c.process == agent.Released || c.CLI == agent.CLI && agent.Conversation != "" &&
			(c.profile.Conversation(c.process.PID, agent.Home) == agent.Conversation || slices.Contains(c.argv, agent.Conversation)) {
			return true, h.bind(ctx, *agent, c)
		}
	}
	return false, err
}
