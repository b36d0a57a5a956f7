package session

import (
	"os"
	"time"

	"rouse/profiles"
	"rouse/session/roster"
)

// heedLimit holds the provider's mail when a usage limit appears on the screen, whoever's turn met it.
// A notice stays on the screen after its limit has reset, so each is acted on once.
func (c *courier) heedLimit() error {
	s := c.sight
	switch {
	case s.State == profiles.Limited && (!c.agent.LimitSeen || !c.limitAt.IsZero() && c.busyAt.After(c.limitAt)):
		c.limitAt = time.Now()
		// "Resets at 3pm" is the next 3pm after it was written, which may be long ago.
		written := c.limitAt
		if info, err := os.Stat(c.transcript); err == nil {
			written = earlier(written, info.ModTime())
		}
		reset, _ := c.profile.ResetAt(s.Screen, written)
		if err := c.Limit(c.agent.Provider, reset); err != nil {
			return err
		}
		return c.update(func(a *roster.Agent) { a.LimitSeen = true })
	case s.State == profiles.Idle && c.calm.settled(s):
		if c.busyAt.After(c.provedAt) && s.Ending == profiles.EndedWell {
			c.provedAt = c.busyAt
			if err := c.Unlimit(c.agent.Provider, c.busyAt); err != nil {
				return err
			}
		}
		if c.agent.LimitSeen && s.At.Sub(c.limitAt) > flushTime {
			return c.update(func(a *roster.Agent) { a.LimitSeen = false })
		}
	}
	return nil
}

// awaitsOwnContinue says so while the CLI has promised to continue by itself, and is not long overdue.
func (c *courier) awaitsOwnContinue() string {
	const overdue = 5 * time.Minute
	if c.sight.State != profiles.Limited || !c.profile.ContinuesItself(c.sight.Screen) {
		return ""
	}
	brakes, err := c.Store.Brakes()
	if err == nil && time.Since(later(brakes.Limited[c.agent.Provider].Until, c.since)) > overdue {
		return ""
	}
	return c.agent.CLI + " will continue by itself when its usage limit resets"
}
