package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/internal/proc"
	"rouse/profiles"
	"rouse/screen"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// Subject is a running CLI that a person is showing to `profile learn`. It needs no profile.
type Subject struct {
	CLI, Program string
	Pane, Dir    string
	Env          []string
	Agent        *roster.Agent // nil if the pane is no agent's
	Release      func()        // lets mail and fallbacks at the pane again

	ctx     context.Context
	server  tmux.Server
	process roster.Process
}

// StudyAgent takes an agent's pane out of its courier's hands.
func (h *Host) StudyAgent(ctx context.Context, agent *roster.Agent) (*Subject, error) {
	if agent.Life != roster.Live || !agent.Process.Alive() {
		return nil, fmt.Errorf("%s has no pane; `rouse up %s` starts it", agent.Name, agent.Name)
	}
	s := &Subject{CLI: strings.ToLower(agent.CLI), Pane: agent.Pane, Agent: agent, ctx: ctx, server: agent.Server, process: agent.Process}
	s.inspect()
	var err error
	s.Release, err = h.lock(ctx, agent.Address)
	return s, err
}

// StudyPane finds a CLI that is no agent: in the given pane, or else in the only one whose program has the CLI's name.
func (h *Host) StudyPane(ctx context.Context, cli, pane string) (*Subject, error) {
	server, err := tmux.Find(ctx)
	if errors.Is(err, tmux.ErrNoServer) {
		return nil, fmt.Errorf("no tmux server is running; start %s in a tmux pane first", cli)
	} else if err != nil {
		return nil, err
	}
	view, err := server.List(ctx)
	if err != nil {
		return nil, err
	}
	var found []*Subject
	for id, p := range view.Panes {
		s := &Subject{CLI: cli, Pane: id, Release: func() {}, ctx: ctx, server: server, process: foreground(p)}
		if s.process.Alive() && (pane == "" || pane == id) {
			if s.inspect(); pane == id || strings.EqualFold(filepath.Base(s.Program), cli) {
				found = append(found, s)
			}
		}
	}
	switch {
	case len(found) == 0 && pane != "":
		return nil, fmt.Errorf("pane %s does not exist, or runs only a shell or this command", pane)
	case len(found) == 0:
		return nil, fmt.Errorf("no pane runs a program called %q; start it in one, or give --pane", cli)
	case len(found) > 1:
		return nil, fmt.Errorf("several panes run %s; --pane picks one", cli)
	}
	for _, agent := range h.Roster.All() {
		if agent.Server.Same(server) && agent.Pane == found[0].Pane && agent.Process.Alive() {
			return h.StudyAgent(ctx, agent)
		}
	}
	return found[0], nil
}

// foreground returns the topmost process of a pane's foreground job that is neither a shell nor this one.
func foreground(pane tmux.Pane) roster.Process {
	tree := proc.Tree(pane.PID)
	for _, p := range tree {
		argv, _ := proc.Args(p.PID)
		if !pane.Dead && p.Group == tree[0].Foreground && p.PID != os.Getpid() && len(argv) > 0 && !profiles.IsShell(argv[0]) {
			return roster.Process{PID: p.PID, Start: p.Start}
		}
	}
	return roster.Process{}
}

// inspect fills in what the process tells. Its program goes by its bare name if that is how its PATH finds it.
func (s *Subject) inspect() {
	argv, _ := proc.Args(s.process.PID)
	s.Program, _ = profiles.ProgramOf(argv)
	s.Dir, _ = proc.Dir(s.process.PID)
	s.Env, _ = proc.Environ(s.process.PID)
	for _, variable := range s.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok && slices.Contains(filepath.SplitList(path), filepath.Dir(s.Program)) {
			s.Program = filepath.Base(s.Program)
		}
	}
	if strings.Contains(s.Program, "/") && !filepath.IsAbs(s.Program) {
		s.Program = filepath.Join(s.Dir, s.Program)
	}
}

// look reads the pane, provided that the CLI still has its keyboard: a shell must never be learned, or typed into.
func (s *Subject) look() (tmux.Pane, error) {
	view, err := s.server.Look(s.ctx, s.Pane)
	if err != nil {
		return tmux.Pane{}, err
	}
	pane := view.Panes[s.Pane]
	if p, alive := s.process.Get(); !alive || p.Stopped || p.Group != p.Foreground || pane.Capture == nil {
		return pane, fmt.Errorf("%s is no longer running in pane %s", s.CLI, s.Pane)
	}
	return pane, nil
}

// Look returns the screen.
func (s *Subject) Look() (*screen.Screen, error) {
	pane, err := s.look()
	if err != nil {
		return nil, err
	}
	capture := *pane.Capture
	capture.Command = "" // as the courier reads it
	return screen.Parse(capture), nil
}

// Paste types one bracketed paste.
func (s *Subject) Paste(text string) error { return s.send((*tmux.Keyboard).Paste, text) }

// Press sends bytes as keys.
func (s *Subject) Press(keys string) error { return s.send((*tmux.Keyboard).Press, keys) }

func (s *Subject) send(how func(*tmux.Keyboard, context.Context, tmux.Pane, string) error, text string) (err error) {
	keys := s.server.Keyboard(s.Pane)
	defer keys.Close()
	waitUntil(s.ctx, echoTime, func() bool {
		var pane tmux.Pane
		if pane, err = s.look(); err == nil {
			err = how(keys, s.ctx, pane, text)
		}
		return !errors.Is(err, tmux.ErrChanged)
	})
	if errors.Is(err, tmux.ErrChanged) {
		return fmt.Errorf("pane %s takes no keys: it is in copy mode, has its input off, or keeps changing", s.Pane)
	}
	return err
}
