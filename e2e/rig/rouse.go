package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Status is what `rouse status --json` prints.
type Status struct {
	Daemon struct {
		PID    int
		Paused bool
	}
	Agents []Agent
}

// Agent is one agent of Status.
type Agent struct {
	Name, CLI, Pane, State, Reason string
	Held, Queued                   int
}

// Message is what `rouse show --json` prints.
type Message struct {
	ID, From, To, Subject, Body, State, Reason string
}

// RouseHome returns ROUSE_HOME.
func (r *Rig) RouseHome() string { return r.Env["ROUSE_HOME"] }

// Config writes rouse's config file.
func (r *Rig) Config(toml string) {
	r.t.Helper()
	r.Write(filepath.Join(r.RouseHome(), "config.toml"), toml)
}

// Try runs rouse as the person, and lets it fail.
func (r *Rig) Try(args ...string) Result { return Run(r.Command(Binary(), args...), "") }

// Rouse runs rouse as the person, and returns its output less the last newline.
func (r *Rig) Rouse(args ...string) string {
	r.t.Helper()
	return r.output(r.Command(Binary(), args...), "")
}

// Launch runs `rouse up` with the CLI's own arguments, and returns the agent's pane at once.
func (r *Rig) Launch(name, cli string, args ...string) Pane {
	r.t.Helper()
	if slices.Contains(AllCLIs(), cli) {
		r.CLI(cli)
	}
	r.Rouse(append([]string{"up", name, "--cli", cli, "--"}, args...)...)
	return r.Pane(r.Agent(name).Pane)
}

// Up launches an agent and waits until it is idle.
func (r *Rig) Up(name, cli string, args ...string) Pane {
	r.t.Helper()
	pane := r.Launch(name, cli, args...)
	r.WaitAgent(name, "idle")
	return pane
}

// Send sends body, on standard input, and returns the message's id.
func (r *Rig) Send(name, body string, flags ...string) string {
	r.t.Helper()
	return r.output(r.Command(Binary(), append([]string{"send", name, "-"}, flags...)...), body)
}

func decode[T any](r *Rig, args ...string) (v T) {
	r.t.Helper()
	out := r.Rouse(append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &v); err != nil {
		r.t.Fatalf("rouse %s --json: %v\n%s", args[0], err, out)
	}
	return v
}

// Status returns the state of the daemon and every agent.
func (r *Rig) Status() Status {
	r.t.Helper()
	return decode[Status](r, "status")
}

// List returns the messages that `rouse list` shows with these flags.
func (r *Rig) List(flags ...string) []Message {
	r.t.Helper()
	return decode[[]Message](r, append([]string{"list"}, flags...)...)
}

// Show returns one message.
func (r *Rig) Show(id string) Message {
	r.t.Helper()
	return decode[Message](r, "show", id)
}

// Agent returns one agent's status. The name may leave out the project.
func (r *Rig) Agent(name string) Agent {
	r.t.Helper()
	for _, a := range r.Status().Agents {
		if a.Name == name || strings.HasSuffix(a.Name, "/"+name) {
			return a
		}
	}
	r.t.Fatalf("rouse status lists no agent %q", name)
	return Agent{}
}

// WaitAgent waits until an agent is in one of the states.
func (r *Rig) WaitAgent(name string, states ...string) (a Agent) {
	r.t.Helper()
	r.Until(fmt.Sprintf("%s to be %v", name, states), func() bool {
		a = r.Agent(name)
		return slices.Contains(states, a.State)
	})
	return a
}

// WaitMessage waits until a message is in one of the states.
func (r *Rig) WaitMessage(id string, states ...string) (m Message) {
	r.t.Helper()
	r.Until(fmt.Sprintf("message %s to be %v", id, states), func() bool {
		m = r.Show(id)
		return slices.Contains(states, m.State)
	})
	return m
}

// WaitMail waits until `rouse list` shows a message whose body holds text.
func (r *Rig) WaitMail(text string) (m Message) {
	r.t.Helper()
	r.Until(fmt.Sprintf("a message with %q", text), func() bool {
		for _, m = range r.List() {
			if strings.Contains(m.Body, text) {
				return true
			}
		}
		return false
	})
	return m
}
