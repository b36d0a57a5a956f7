package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
)

// follow moves on the mail that has been handed over, and reports whether any of it still occupies the agent.
func (c *courier) follow(ctx context.Context, mail []*inbox.Message) (running bool, err error) {
	for _, m := range mail {
		switch {
		case m.Attempt.Via == inbox.ViaWaiter:
		case m.State.Running() && m.Attempt.Via == inbox.ViaOneShot:
			return true, c.followOneShot(m)
		case m.State == inbox.Typing:
			return true, c.account(ctx, m)
		case m.State == inbox.Delivered:
			return true, c.followTurn(ctx, m)
		case m.State == inbox.Uncertain && c.fresh() && c.turn(m).Prompted:
			return true, c.delivered(m, "it turned up in the transcript")
		case m.State == inbox.Uncertain && m.Attempt.Number == 1 && c.sight.cleared() && shows(c.sight, m):
			return true, c.delivered(m, "it turned up on the screen")
		case m.State == inbox.Interrupted && c.sight.InputReady && c.fresh():
			if turn := c.turn(m); turn.Ended && turn.Ending != profiles.EndedError {
				return true, c.endTurn(m, turn)
			}
		}
	}
	return false, nil
}

// fresh reports whether anything may have been added to the transcript lately.
func (c *courier) fresh() bool {
	return time.Since(later(later(c.stirred, c.since), c.sight.Pane.Output)) < flushTime
}

// orphaned reports whether the process that was given m has gone.
func (c *courier) orphaned(m *inbox.Message) bool {
	return c.sight.gone() || c.agent.Life != roster.Live || m.Attempt.PID != c.agent.Process.PID
}

// account settles a message that was left in typing: by a daemon that died, or because the way was not clear.
func (c *courier) account(ctx context.Context, m *inbox.Message) error {
	c.again(lookEased)
	if c.puzzled.IsZero() {
		c.puzzled = time.Now()
	}
	if c.turn(m).Prompted {
		return c.delivered(m, "it is in the transcript")
	}
	if c.orphaned(m) {
		if time.Since(c.puzzled) < flushTime {
			return nil
		}
		if c.puzzled = (time.Time{}); c.unentered == m.ID {
			return c.Requeue(m, "its agent exited before it was submitted")
		}
		_, err := c.Mark(m, inbox.Uncertain, "its agent exited while it was being typed")
		return err
	}
	return c.withKeyboard(func(t *typing) error {
		t.m, t.pasted, t.pasteAt = m, c.paste(c.agent, c.profile, m), c.puzzled
		t.look(ctx)
		brakes, err := c.Store.Brakes()
		if err != nil {
			return err
		}
		s := c.sight
		if c.wait = s.Obstacle(); brakes.PausedFor(c.address) && t.holds() {
			c.wait = "paused"
		}
		switch {
		case c.wait != "" || s.State == profiles.Busy:
			c.puzzled = time.Now()
			return nil
		case time.Since(m.Changed) < enterAgain && m.Reason != askedToSubmit:
			return nil // an Enter may be on its way through the CLI
		case t.holds():
			c.puzzled, t.stale = time.Time{}, m.Attempt.Number > 1
			return t.submit(context.WithoutCancel(ctx))
		case s.InputReady && m.Attempt.Number == 1 && shows(s, m):
			return c.delivered(m, "it is on the screen")
		case time.Since(c.puzzled) < flushTime:
			return nil
		}
		c.puzzled = time.Time{}
		if s.InputReady && c.provablyAbsent(m) {
			return c.Requeue(m, "typing was cut short, and it is neither in the input nor in the transcript")
		}
		return t.uncertain("typing was cut short, and " + t.instead())
	})
}

// followTurn waits for the end of m's turn. After our own Enter the screen can look idle before the turn shows,
// so idle counts only once the turn was seen, or has had time to be.
func (c *courier) followTurn(ctx context.Context, m *inbox.Message) error {
	if c.orphaned(m) {
		return c.cutShort(ctx, m)
	}
	if err := c.askConversation(ctx, m); err != nil {
		return err
	}
	s := c.sight
	if c.again(listEvery); s.fate != present || s.State == profiles.Busy {
		return c.fallBack(ctx)
	}
	turn := c.turn(m)
	resting := c.calm.settled(s) || s.State == profiles.Draft || s.State == profiles.Limited && !s.InputReady
	overBy := later(m.Changed, c.since).Add(silentTurn)
	if turn.Prompted {
		overBy = overBy.Add(flushTime) // the transcript will say when it ends
	}
	switch {
	case turn.Ended:
	case s.State == profiles.Draft && c.busyAt.After(m.Attempt.At) &&
		(strings.Contains(s.Input, m.ID) || c.profile.Holds(s.Screen, c.paste(c.agent, c.profile, m))):
		turn.Ending = profiles.EndedByPerson // Esc before the reply began has put it back in the input
	case resting && (c.busyAt.After(m.Attempt.At) && s.State != profiles.Draft || s.At.After(overBy)):
		turn.Ending, turn.Limited, turn.Error = s.Ending, s.State == profiles.Limited, "an API error"
	default:
		if resting {
			c.again(lookFast)
			c.watcher.hurry(c.watch, overBy, false) // an old look proves nothing: on a busy server the next can be late
		}
		return c.fallBack(ctx)
	}
	return c.endTurn(m, turn)
}

// endTurn records how m's turn ended.
func (c *courier) endTurn(m *inbox.Message, turn profiles.Turn) error {
	c.again(0)
	c.calm.changes = 0
	switch {
	case turn.Limited:
		reset, known := c.profile.ResetIn(turn.Error, time.Now())
		if !known && c.sight.State == profiles.Limited {
			reset, _ = c.profile.ResetAt(c.sight.Screen, time.Now())
		}
		if err := errors.Join(c.Limit(c.agent.Provider, reset), c.update(func(a *roster.Agent) { a.LimitSeen = true })); err != nil {
			return err
		}
		c.limitAt = time.Now()
		return c.Suspend(m, "a usage limit")
	case turn.Ending == profiles.EndedError:
		return c.Interrupt(m, cmp.Or(text.Brief(turn.Error, 200), "an API error"))
	case turn.Ending == profiles.EndedByPerson:
		return c.Abandon(m, "you interrupted its turn")
	}
	if c.agent.Crashes > 0 && c.agent.Life == roster.Live && !c.sight.gone() {
		if err := c.update(func(a *roster.Agent) { a.Crashes = 0 }); err != nil {
			return err
		}
	}
	return errors.Join(c.Unlimit(c.agent.Provider, later(m.Attempt.At, c.busyAt)), c.Finish(m, "its turn has ended"))
}

// cutShort deals with a turn whose process has gone.
func (c *courier) cutShort(ctx context.Context, m *inbox.Message) error {
	if c.agent.Life == roster.Live && c.sight.gone() && c.sight.fate != serverGone {
		c.again(lookEased)
		return c.keepAlive(ctx) // which finds out whether it crashed or was quit
	}
	c.again(0)
	if turn := c.turn(m); turn.Ended {
		return c.endTurn(m, turn)
	}
	switch {
	case c.agent.Life == roster.Down, c.agent.Life == roster.Closed && c.agent.Quit:
		return c.Abandon(m, "you closed its agent during the turn")
	case c.sight.fate == serverGone:
		return c.Suspend(m, "the tmux server ended during its turn")
	}
	return c.Interrupt(m, c.agent.CLI+" exited during the turn")
}
