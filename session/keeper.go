package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/disk"
	"rouse/internal/post"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// keepAlive notices that the agent's process has gone, and respawns one that crashed.
func (c *courier) keepAlive(ctx context.Context) error {
	switch {
	case c.agent.Life == roster.Live && c.sight.gone() && c.sight.fate != serverGone:
		return c.locked(func() error { return c.mourn(ctx) })
	case c.agent.Life == roster.Crashed && time.Now().Before(c.agent.RespawnAt):
		c.again(time.Until(c.agent.RespawnAt))
	case c.agent.Life == roster.Crashed:
		c.again(listEvery)
		if brakes, err := c.Store.Brakes(); err != nil || brakes.PausedFor(c.address) {
			return err
		}
		return c.revive(ctx)
	}
	return c.fallBack(ctx)
}

// locked runs do under the agent's lock, if that is free and the record is still the one that we read.
func (c *courier) locked(do func() error) error {
	unlock, err := disk.TryLock(roster.LockFile(c.Dirs, c.address))
	if errors.Is(err, disk.ErrLocked) {
		c.wait = "another process holds its lock"
		c.again(lookFast)
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	if agent, err := c.Roster.Get(c.address); err != nil || agent.Life != c.agent.Life || agent.Process != c.agent.Process {
		c.again(0)
		return err
	}
	return do()
}

// mourn records why the process went, once all of it has: one agent never has two.
func (c *courier) mourn(ctx context.Context) error {
	c.again(lookEased)
	if left := c.agent.Processes(); len(left) > 0 {
		if !c.agent.Adopted && time.Since(c.since) > exitTime {
			kill(left, syscall.SIGKILL)
		}
		return nil
	}
	if c.sight.fate == ended && !c.agent.Adopted && c.sight.Pane.Status == "" {
		c.agent.Server.Reap(ctx)
	}
	view, err := c.agent.Server.Look(ctx, c.agent.Pane)
	if c.observe(look{view, err}); !c.sight.gone() || c.sight.fate == serverGone {
		return nil
	}
	life, quit, note := c.cause()
	c.log.Info().Str("life", string(life)).Msg(note)
	c.Store.Note(inbox.Entry{Event: string(life), To: c.address.String(), Reason: note})
	limits := c.Settings().Limits
	return c.update(func(a *roster.Agent) {
		if a.Life, a.Quit, a.Note = life, quit, note; time.Since(a.Started) > healthyTime {
			a.Crashes = 0
		}
		if life != roster.Closed {
			a.RespawnAt = time.Now().Add(post.Backoff(limits.Backoff.Duration/5, 2, a.Crashes, time.Minute))
			a.Crashes++
		}
	})
}

// cause tells a crash from a person's choice.
func (c *courier) cause() (life roster.Life, quit bool, note string) {
	const interrupted = "130" // the status of a program that ended on Ctrl-C
	a, status := c.agent, c.sight.Pane.Status
	switch {
	case c.sight.fate == paneGone:
		return roster.Closed, true, "its pane was closed"
	case a.Adopted:
		// Only its shell gets the exit status.
		return roster.Closed, c.sight.Screen != nil && c.profile.WasQuit(c.sight.Screen), a.CLI + " has exited"
	case !a.Ready && c.lastSeen == profiles.Dialog && status != "":
		// Starting it again, or by one-shot, would go round the person's answer.
		return roster.Down, true, a.CLI + " was quit at a start-up dialog"
	case a.Ready && (status == "0" || status == interrupted):
		return roster.Closed, true, a.CLI + " was quit"
	}
	if note = a.CLI + " was killed"; status != "" {
		note = fmt.Sprintf("%s exited with status %s", a.CLI, status)
	}
	switch {
	case !a.Worked && len(a.Args) > 0 && status != "":
		// Most likely it refused them, and a one-shot would run without those that it does not know.
		return roster.Down, true, note + " as it started: " + lastWords(c.sight)
	case !*c.settings.KeepAlive || c.settings.Wake != config.WakePane:
		return roster.Closed, false, note
	case a.Crashes >= crashCap && time.Since(a.Started) <= healthyTime:
		return roster.OneShot, false, fmt.Sprintf("%s, %d times in a row", note, a.Crashes+1)
	}
	return roster.Crashed, false, note
}

// lastWords is the start of what a process left on its screen.
func lastWords(s Sight) string {
	if s.Screen == nil {
		return "see its pane"
	}
	return text.Brief(strings.Join(strings.Fields(strings.Join(s.Screen.Lines(), " ")), " "), 120)
}

// revive starts the agent again on its own conversation, in its dead pane or else a new window.
func (c *courier) revive(ctx context.Context) error {
	c.again(listEvery)
	if !c.agent.Server.Alive() {
		c.wait = waitsForRestore
		return nil
	}
	return c.locked(func() error {
		if rebound, err := c.rebind(ctx, c.agent, c.agent.Server); rebound || err != nil {
			c.again(0)
			return err
		}
		env, err := c.agent.Server.Recall(ctx, c.address.Key())
		if err == nil {
			err = c.spawn(ctx, *c.agent, env)
		}
		if errors.Is(err, tmux.ErrNoServer) {
			c.wait = waitsForRestore
			return nil
		}
		if err == nil {
			c.lastSeen = ""
			c.again(0)
			c.Store.Note(inbox.Entry{Event: "respawned", To: c.address.String(), Reason: c.agent.Note})
		}
		return err
	})
}

const waitsForRestore = "its tmux server is gone; `rouse restore` brings it back"

func kill(processes []roster.Process, signal syscall.Signal) {
	for _, p := range processes {
		if p.Alive() {
			_ = syscall.Kill(p.PID, signal)
		}
	}
}
