package session

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// The variables that tell a launched agent's commands who they are.
const (
	AgentVar  = "ROUSE_AGENT"
	OutboxVar = "ROUSE_OUTBOX"
)

// paneVars describe a terminal or a shell, so an agent gets its pane's and not its caller's.
func paneVars() []string {
	return []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES", "PWD", "OLDPWD", "SHLVL", "_", AgentVar, OutboxVar}
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

func only(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool { return !slices.Contains(names, nameOf(v)) })
}

// Portable is env without what describes the caller's terminal.
func Portable(env []string) []string {
	names := paneVars()
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool { return v == "" || slices.Contains(names, nameOf(v)) })
}

// agentEnv is the environment of an agent's process in dir.
func (h *Host) agentEnv(agent inbox.Address, env []string, dir string) []string {
	return append(Portable(env), "PWD="+dir, AgentVar+"="+agent.String(), OutboxVar+"="+string(roster.Outbox(h.Dirs, agent)))
}

// noteEnv records of an environment only what is no secret.
func noteEnv(agent *roster.Agent, profile *profiles.Profile, env []string) {
	agent.Home, agent.Variables = only(env, profile.HomeVars()), nil
	for _, variable := range Portable(env) {
		agent.Variables = append(agent.Variables, nameOf(variable))
	}
}

// plan works out how the agent's next process starts: on its own conversation if that has had a turn, or else fresh.
// It never replaces a conversation that should be there.
func (h *Host) plan(agent *roster.Agent, profile *profiles.Profile, env []string) (profiles.Launch, error) {
	outbox := string(roster.Outbox(h.Dirs, agent.Address))
	launch := profiles.Launch{
		Env: env, Dir: agent.Dir, Outbox: outbox, Rouse: h.Rouse, Intro: h.intro(agent), Args: agent.Args, Mode: agent.Permissions,
		Files: filepath.Join(h.Dirs.State, "grants", agent.Key()),
	}
	startOver := fmt.Sprintf("`rouse up %s --fresh` starts a new one", agent.Name)
	if agent.Conversation != "" {
		launch.Resume = profile.Resumable(agent.Conversation, env)
	}
	switch twin := h.twin(agent); {
	case twin != nil:
		return launch, fmt.Errorf("%s's conversation is open in %s; %s", agent.Name, twin, startOver)
	case launch.Resume:
		launch.Conversation = agent.Conversation
	case agent.HadTurn:
		return launch, fmt.Errorf("the transcript of %s's conversation %s is missing; %s", agent.Name, agent.Conversation, startOver)
	case agent.Adopted && agent.Conversation == "":
		return launch, fmt.Errorf("%s's conversation is not known, so it cannot be resumed; %s", agent.Name, startOver)
	case profile.NamesConversation():
		launch.Conversation = newUUID()
	}
	if !isFolder(agent.Dir) {
		return launch, fmt.Errorf("%s's folder %s does not exist", agent.Name, agent.Dir)
	}
	return launch, os.MkdirAll(outbox, 0o700)
}

// twin returns another agent whose process has this one's conversation open, or nil.
func (h *Host) twin(agent *roster.Agent) *roster.Agent {
	for _, other := range h.Roster.All() {
		if other.Address != agent.Address && other.Conversation != "" && other.Conversation == agent.Conversation && other.Process.Alive() {
			return other
		}
	}
	return nil
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// prepare returns the command line of the agent's next process, and brings the unsaved record up to date for it.
func (h *Host) prepare(ctx context.Context, agent *roster.Agent, env []string) ([]string, error) {
	profile, err := h.Profiles.Get(agent.CLI)
	if err != nil {
		return nil, err
	}
	launch, err := h.plan(agent, profile, env)
	if err != nil {
		return nil, err
	}
	agent.Conversation, agent.HadTurn, agent.Provider = launch.Conversation, launch.Resume, profile.Provider
	agent.Rouse = h.Rouse
	noteEnv(agent, profile, env)
	return profile.Command(ctx, launch)
}

// spawn starts the agent's CLI on agent.Server, and saves the record. The caller holds the agent's lock.
func (h *Host) spawn(ctx context.Context, agent roster.Agent, env []string) error {
	argv, err := h.prepare(ctx, &agent, env)
	if err != nil {
		return err
	}
	return h.open(ctx, agent, env, argv)
}

// open runs argv in the agent's dead pane, or else in a new window.
func (h *Host) open(ctx context.Context, agent roster.Agent, env, argv []string) error {
	server := agent.Server
	if err := server.Remember(ctx, agent.Key(), Portable(env)); err != nil {
		return err
	}
	view, err := server.List(ctx)
	if err != nil {
		return err
	}
	old := view.Panes[agent.Pane]
	reuse := !agent.Adopted && old.Dead && old.PID == agent.PanePID
	if agent.Life == roster.Live || agent.Life == "" {
		agent.Life = roster.Closed // until it has a process
	}
	if err := h.save(agent); err != nil {
		return err
	}
	argv = append([]string{h.Rouse, "launch", "--home", h.Dirs.State, agent.String(), "--"}, argv...)
	var window tmux.Window
	if reuse {
		window, err = server.Respawn(ctx, agent.Pane, argv)
	} else {
		window, err = server.NewWindow(ctx, agent.Session, agent.Name, argv)
	}
	if err != nil {
		return err
	}
	_, err = h.enter(agent.Address, window)
	return err
}

// enter makes a new pane's process the agent's. Both the spawner and that process call it, so it is recorded
// even if one of them dies, and a process that is not the first to ask never runs the CLI.
func (h *Host) enter(address inbox.Address, window tmux.Window) (*roster.Agent, error) {
	return h.Roster.Update(address, func(a *roster.Agent) error {
		if window.Session != "" {
			a.Session = window.Session
		}
		switch {
		case a.Life == "":
			return fmt.Errorf("%w %q", roster.ErrUnknown, address)
		case a.Process.PID == window.PID && a.Pane == window.Pane:
			return nil
		case len(a.Processes()) > 0:
			return fmt.Errorf("%s is running already, in pane %s", address.Name, a.Pane)
		}
		a.Life, a.Note, a.Adopted, a.Ready, a.Quit = roster.Live, "", false, false, false
		a.Pane, a.PanePID, a.Process, a.Helpers, a.Started = window.Pane, window.PID, roster.ProcessOf(window.PID), nil, time.Now()
		return nil
	})
}

// Become turns this process, a pane's first, into the agent's CLI. Going through it means that the pane has no shell,
// and that the environment is never on a command line or the disk.
func (h *Host) Become(ctx context.Context, address inbox.Address, argv []string) error {
	pane := os.Getenv("TMUX_PANE")
	if pane == "" || len(argv) == 0 {
		return errors.New("this command is only for the panes that rouse opens")
	}
	agent, err := h.enter(address, tmux.Window{Pane: pane, PID: os.Getpid()})
	if err != nil {
		return err
	}
	if err := agent.Server.KeepOnExit(ctx, pane); err != nil {
		return err
	}
	env, err := agent.Server.Recall(ctx, address.Key())
	if err != nil {
		return err
	}
	if err := os.Chdir(agent.Dir); err != nil {
		return err
	}
	terminal := only(os.Environ(), []string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"})
	err = syscall.Exec(argv[0], argv, append(h.agentEnv(address, env, agent.Dir), terminal...))
	return fmt.Errorf("cannot run %s: %w", argv[0], err)
}
