package policy

import (
	"fmt"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
)

// Turn is a message that an agent is working on.
type Turn struct {
	Message  *inbox.Message
	Provider string
	Waiting  bool // the agent is blocked in `ask` or `recv`, so its turn must not keep out the one it waits for
}

// Floor is what is going on when a released message wants its turn.
type Floor struct {
	Now      time.Time
	Provider string // the recipient's
	Limits   config.Limits
	Brakes   *inbox.Brakes
	Turns    []Turn
}

// Closed says why no turn at all may start for the agent, or "".
func (f Floor) Closed(agent inbox.Address) string {
	if f.Brakes.PausedFor(agent) {
		return "paused; `rouse resume` lifts it"
	}
	if limit, ok := f.Brakes.Limited[f.Provider]; ok && f.Now.Before(limit.Until) {
		return fmt.Sprintf("%s's usage limit holds mail until %s", f.Provider, limit.Until.Local().Format("Mon 15:04"))
	}
	return ""
}

// Wait says what the released message m must wait for, or "" if its turn may start now.
func (f Floor) Wait(m *inbox.Message) string {
	if why := f.Closed(m.Recipient()); why != "" {
		return why
	}
	limit, limited := f.Brakes.Limited[f.Provider]
	var all, provider int
	for _, turn := range f.Turns {
		other := turn.Message
		if other.ID == m.ID || turn.Waiting {
			continue
		}
		if limited && other.ID == limit.Probe && other.State.Running() {
			return fmt.Sprintf("%s is finding out whether %s's usage limit has reset", other.To, f.Provider)
		}
		if other.Recipient() == m.Recipient() {
			continue
		}
		if m.Task != "" && other.TaskKey() == m.TaskKey() && (other.State.Running() || m.State != inbox.Interrupted) {
			return fmt.Sprintf("%s is still working on %s", other.To, m.Task)
		}
		if other.Automatic() && other.State.Running() {
			all++
			if turn.Provider == f.Provider {
				provider++
			}
		}
	}
	switch {
	case !m.Automatic():
	case provider >= f.Limits.TurnsPerProvider:
		return fmt.Sprintf("%s has %d automatic turns running, which is the limit", f.Provider, provider)
	case all >= f.Limits.Turns:
		return fmt.Sprintf("%d automatic turns are running, which is the limit", all)
	}
	return ""
}
