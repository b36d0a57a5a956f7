package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// ErrRunning means that the agent has a process already.
var ErrRunning = errors.New("is running already")

// Request is what a person asks of `up` or `adopt`. What it leaves unset comes from the config, and then from the last time.
type Request struct {
	Name string
	config.Agent
	Fresh bool // start a new conversation
}

// Up launches an agent in a new window. One that is known and has no process resumes its conversation.
func (h *Host) Up(ctx context.Context, r Request) (*roster.Agent, error) {
	return h.install(ctx, r, func(agent roster.Agent, settings config.Agent) error { return h.start(ctx, agent, settings, false) })
}

// install drafts the record that a request asks for, and has give save it with a process, all under the agent's lock.
func (h *Host) install(ctx context.Context, r Request, give func(roster.Agent, config.Agent) error) (*roster.Agent, error) {
	address, dir, err := h.place(r)
	if err != nil {
		return nil, err
	}
	unlock, err := h.lock(ctx, address)
	if err != nil {
		return nil, err
	}
	defer unlock()
	agent, settings, err := h.draft(address, dir, r)
	if err == nil {
		err = give(agent, settings)
	}
	if err != nil {
		return nil, err
	}
	h.Store.Note(inbox.Entry{Event: "up", To: address.String(), Release: inbox.ByPerson, Reason: agent.CLI})
	return h.Roster.Get(address)
}

// place works out an agent's address and folder. A project is known by its folder, and a folder may be configured by project.
func (h *Host) place(r Request) (address inbox.Address, dir string, err error) {
	address = inbox.ParseAddress(r.Name)
	if err := checkName(address); err != nil {
		return address, "", err
	}
	here, err := os.Getwd()
	if err != nil {
		return address, "", err
	}
	project := address.Project
	if project == "" {
		project, _ = h.Roster.Project(cmp.Or(r.Dir, here))
	}
	var last string
	if known, err := h.Roster.Get(inbox.Address{Project: project, Name: address.Name}); err == nil {
		last = known.Dir
	}
	if dir, err = filepath.Abs(cmp.Or(r.Dir, h.Settings().Agent(project, address.Name).Dir, last, here)); err != nil {
		return address, "", err
	}
	if !isFolder(dir) {
		return address, "", fmt.Errorf("%s is not a folder", dir)
	}
	project, _ = h.Roster.Project(dir)
	if address.Project != "" && address.Project != project {
		return address, "", fmt.Errorf("%s is in project %q, not %q; give a folder of that project with --dir", dir, project, address.Project)
	}
	address.Project = project
	return address, roster.RealPath(dir), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func checkName(address inbox.Address) error {
	if address.Reserved() {
		return fmt.Errorf("the name %q is taken: no agent can have it", address.Name)
	}
	return inbox.CheckName(address.Name)
}

// draft returns the record that the agent will have, unsaved.
func (h *Host) draft(address inbox.Address, dir string, r Request) (roster.Agent, config.Agent, error) {
	agent := roster.Agent{Address: address}
	if known, err := h.Roster.Get(address); err == nil {
		agent = *known
	}
	if len(agent.Processes()) > 0 {
		return agent, config.Agent{}, fmt.Errorf("%s %w, in pane %s", address.Name, ErrRunning, agent.Pane)
	}
	asked := r.Over(h.Settings().Agent(address.Project, address.Name))
	switched := asked.CLI != "" && asked.CLI != agent.CLI
	if r.Fresh || switched {
		agent.Conversation, agent.HadTurn, agent.Adopted, agent.Released = "", false, false, roster.Process{}
		agent.Permissions, agent.LimitSeen = "", false
	}
	// A bare `up NAME` repeats the arguments of the last command line. Otherwise none is in force that was not asked for.
	if r.Args != nil || r.CLI != "" || switched || !agent.OwnArgs {
		agent.Worked = agent.Worked && !switched && slices.Equal(agent.Args, asked.Args)
		agent.Args, agent.OwnArgs = asked.Args, r.Args != nil
	}
	if r.CLI != "" || r.Mode != "" || r.Senders != nil {
		agent.Mode, agent.Senders = r.Mode, r.Senders
	}
	agent.CLI, agent.Dir, agent.Crashes = cmp.Or(asked.CLI, agent.CLI), dir, 0
	_, agent.Root = h.Roster.Project(dir)
	settings := agent.Settings(h.Settings())
	if err := settings.Check(); err != nil {
		return agent, settings, fmt.Errorf("%w; give --senders, or set them in %s", err, h.Dirs.File())
	}
	return agent, settings, nil
}

// start gives the agent a process, or only a server if it needs no pane or is to stay closed, with this process's environment.
func (h *Host) start(ctx context.Context, agent roster.Agent, settings config.Agent, closed bool) error {
	if agent.CLI == "" && settings.Wake == config.WakeNone {
		agent.Life, agent.Adopted = roster.Closed, true
		return h.save(agent)
	}
	if agent.CLI == "" {
		var names []string
		for _, profile := range h.Profiles.All() {
			names = append(names, profile.Name)
		}
		return fmt.Errorf("say which CLI %s runs, with --cli %s", agent.Name, strings.Join(names, " or "))
	}
	server, err := tmux.Find(ctx)
	for _, where := range slices.Compact([]tmux.Server{agent.Server, server}) {
		if rebound, err := h.rebind(ctx, &agent, where); rebound || err != nil {
			return err
		}
	}
	env := os.Environ()
	argv, unfit := h.prepare(ctx, &agent, env)
	if unfit != nil {
		return unfit
	}
	if errors.Is(err, tmux.ErrNoServer) {
		server, err = tmux.Start(ctx)
	}
	if err != nil {
		return err
	}
	if !server.Same(agent.Server) {
		agent.Pane, agent.PanePID, agent.Session = "", 0, ""
	}
	if agent.Server = server; os.Getenv("TMUX") != "" {
		agent.Session = server.SessionOf(ctx, os.Getenv("TMUX_PANE"))
	}
	if settings.Wake != config.WakeOneShot && !closed {
		return h.open(ctx, agent, env, argv)
	}
	if !agent.HadTurn {
		agent.Conversation = ""
	}
	if agent.Adopted, agent.Pane = false, ""; !closed {
		agent.Life, agent.Note = roster.OneShot, ""
	}
	return errors.Join(server.Remember(ctx, agent.Key(), Portable(env)), h.save(agent))
}

func (h *Host) save(agent roster.Agent) error {
	_, err := h.Roster.Update(agent.Address, func(a *roster.Agent) error { *a = agent; return nil })
	return err
}
