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

// Enroll records the configured agents that need no pane, so that mail reaches them with no `up`.
// One with no folder in the config is enrolled only by name, in the current folder.
func (h *Host) Enroll(name string) error {
	var errs []error
	c := h.Settings()
	for key := range c.Agents {
		a := inbox.ParseAddress(key)
		settings := c.Agent(a.Project, a.Name)
		paneless := settings.Wake == config.WakeOneShot || settings.Wake == config.WakeNone && settings.CLI == ""
		placed := settings.Dir != "" || config.Fold(name) == key
		if !paneless || !placed || slices.ContainsFunc(h.Roster.Addresses(), func(known inbox.Address) bool { return known.Matches(key, known.Project) }) {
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
		if a.Life == "" {
			*a = agent
		}
		return nil
	})
	return err
}
