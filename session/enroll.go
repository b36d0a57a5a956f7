package session

import (
	"errors"
	"fmt"
	"slices"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/session/roster"
)

// Configured lists the agents that a bare `up` launches: those whose tables name a CLI.
func (h *Host) Configured() []string {
	var names []string
	c := h.Settings()
	for key := range c.Agents {
		if a := inbox.ParseAddress(key); c.Agent(a.Project, a.Name).CLI != "" {
			names = append(names, key)
		}
	}
	slices.Sort(names)
	return names
}

// Enroll records the configured agents that need no pane, so that mail reaches them with no `up`, and keeps their
// records in step with the config.
// One with no folder in the config is enrolled only by name, in the current folder.
func (h *Host) Enroll(name string) error {
	var errs []error
	c := h.Settings()
	for key := range c.Agents {
		a := inbox.ParseAddress(key)
		settings := c.Agent(a.Project, a.Name)
		paneless := settings.Wake == config.WakeOneShot || settings.Wake == config.WakeNone && settings.CLI == ""
		placed := settings.Dir != "" || config.Fold(name) == key
		// One that `up` started has a server, and keeps what it was started with.
		started := paneless && slices.ContainsFunc(h.Roster.All(), func(known *roster.Agent) bool {
			return known.Matches(key, known.Project) && (known.Server.PID != 0 || known.Life == roster.Down || settings.Dir == "")
		})
		if !paneless || !placed || started {
			continue
		}
		if err := h.enroll(key); err != nil {
			errs = append(errs, fmt.Errorf("agent %q: %w", key, err))
		}
	}
	return errors.Join(errs...)
}

func (h *Host) enroll(name string) error {
	address, dir, err := h.place(Request{Name: name})
	if err != nil {
		return err
	}
	agent, settings, err := h.draft(address, dir, Request{})
	if err != nil {
		return err
	}
	if agent.Life, agent.Adopted = roster.Closed, true; settings.Wake == config.WakeOneShot {
		profile, err := h.Profiles.Get(agent.CLI)
		if err != nil {
			return err
		}
		agent.Life, agent.Adopted, agent.Provider = roster.OneShot, false, profile.Provider
	}
	_, err = h.Roster.Update(address, func(a *roster.Agent) error {
		switch {
		case a.Life == "" || a.Server.PID == 0 && a.CLI != agent.CLI:
			*a = agent
		case a.Server.PID == 0:
			a.Life, a.Adopted, a.Dir, a.Args = agent.Life, agent.Adopted, agent.Dir, agent.Args
		}
		return nil
	})
	return err
}
