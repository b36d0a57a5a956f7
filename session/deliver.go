package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// typing is one message on its way into a pane, under the pane's lock.
type typing struct {
	*courier
	keys    *tmux.Keyboard
	m       *inbox.Message
	pasted  string
	stale   bool // the message's marker was on the screen beforehand, so seeing it there proves nothing
	pasteAt time.Time
}

// withKeyboard runs do under the pane's lock. If the lock is taken, nothing is done.
func (c *courier) withKeyboard(do func(*typing) error) error {
	return c.locked(func() error {
		t := &typing{courier: c, keys: c.agent.Server.Keyboard(c.agent.Pane)}
		defer t.keys.Close()
		return do(t)
	})
}

// deliver types m into the pane, and records how far it provably got.
func (c *courier) deliver(ctx context.Context, m *inbox.Message) error {
	if c.calm.restless() {
		return nil
	}
	if due := c.calm.due(c.sight); time.Until(due) > lookSoon {
		c.again(time.Until(due) - lookSoon/2)
		return nil
	}
	typists := c.watcher.typists
	select {
	case typists <- struct{}{}:
		defer func() { <-typists }()
	case l := <-c.watch.looks:
		c.observe(l)
		c.again(0)
		return nil
	case <-ctx.Done():
		return nil
	}
	// A delivery that has begun is seen through, so that stopping the daemon leaves no text in an input.
	ctx = context.WithoutCancel(ctx)
	return c.withKeyboard(func(t *typing) error {
		if !t.awaitIdle(ctx) {
			return nil
		}
		if err := t.claim(m); err != nil {
			return err
		}
		t.again(0)
		t.log.Debug().Str("id", m.ID).Msg("pasting")
		t.pasteAt, t.unentered = time.Now(), m.ID
		if err := t.keys.Paste(ctx, t.sight.Pane, t.pasted); errors.Is(err, tmux.ErrChanged) {
			t.look(ctx)
			return t.Requeue(t.m, "the pane changed just before typing")
		} else if err != nil {
			return err // nobody knows whether it was typed, which is what follow sorts out
		}
		return t.submit(ctx)
	})
}

func (t *typing) look(ctx context.Context) {
	view, err := t.keys.Look(ctx)
	t.observe(look{view, err})
}

// awaitIdle reports whether a look taken now, under the lock, finds the input settled.
func (t *typing) awaitIdle(ctx context.Context) bool {
	for range 3 {
		sleep(ctx, time.Until(t.calm.due(t.sight)))
		if t.look(ctx); !t.ready() {
			return false
		}
		if t.calm.settled(t.sight) {
			return true
		}
		if t.calm.restless() || time.Until(t.calm.due(t.sight)) > lookSoon {
			break
		}
	}
	t.again(time.Until(t.calm.due(t.sight)) - lookSoon/2)
	return false
}

func (t *typing) claim(m *inbox.Message) (err error) {
	attempt := inbox.Attempt{Via: inbox.ViaPane, PID: t.agent.Process.PID, Start: t.agent.Process.Start, Conversation: t.agent.Conversation}
	attempt.Offset = fileSize(t.transcript)
	if t.m, err = t.Claim(m, attempt); err != nil {
		return err
	}
	t.pasted, t.stale = t.paste(t.agent, t.profile, t.m), shows(t.sight, t.m)
	return nil
}

// paste is the exact text that is typed for m.
func (h *Host) paste(agent *roster.Agent, profile *profiles.Profile, m *inbox.Message) string {
	return profile.Paste(h.Envelope(agent, m, profile.Escape))
}

// shows reports whether the start or end of m's envelope is on the screen.
func shows(s Sight, m *inbox.Message) bool {
	return s.Screen != nil && strings.Contains(strings.Join(s.Screen.Lines(), "\n"), strings.TrimSuffix(marker(m), "]"))
}

func (t *typing) holds() bool {
	return t.sight.fate == present && t.profile.Holds(t.sight.Screen, t.pasted)
}

// submit waits until the input holds our text and nothing else, presses Enter, and confirms.
func (t *typing) submit(ctx context.Context) error {
	for deadline := time.Now().Add(echoTime); ; {
		sleep(ctx, min(max(echoPoll, time.Since(t.pasteAt)/8), lookFast))
		t.look(ctx)
		holds := t.holds()
		switch s := t.sight; {
		case s.gone():
			return t.Requeue(t.m, "its agent exited before it was submitted")
		case s.fate == unseen, s.fate == present && s.Obstacle() != "" && (holds || s.Pane.InMode):
			return nil // follow submits it when the way is clear, if the input still holds it alone
		case s.State == profiles.Dialog && !holds:
			return t.uncertain("typed, not submitted: a dialog opened")
		case holds && s.At.Sub(t.pasteAt) >= t.profile.EnterGap:
			t.log.Debug().Str("id", t.m.ID).Msg("pressing Enter")
			if err := t.keys.Enter(ctx, s.Pane); !errors.Is(err, tmux.ErrChanged) {
				if t.unentered = ""; err != nil {
					return err
				}
				return t.confirm(ctx)
			}
		}
		// Text that is not ours and has stopped changing will not become ours.
		if time.Now().After(deadline) || t.sight.Input != "" && !holds && time.Since(t.sight.Pane.Output) > flushTime {
			return t.uncertain("typed, not submitted: " + t.instead())
		}
	}
}

func (t *typing) instead() string {
	switch s := t.sight; {
	case s.State == profiles.Draft:
		return "the input does not hold this message alone"
	case s.InputReady:
		return "it did not show in the input"
	}
	return fmt.Sprintf("the agent is %s (%s)", t.sight.State, t.sight.Reason)
}

// confirm waits for evidence of this very message. Enter is pressed again only while the input holds it alone.
func (t *typing) confirm(ctx context.Context) error {
	entered, presses := time.Now(), 1
	collapsed := !t.stale && !shows(t.sight, t.m) // so only its submission can put its text on the screen
	for deadline := entered.Add(confirmTime); time.Now().Before(deadline); {
		sleep(ctx, confirmPoll)
		t.look(ctx)
		if evidence := t.evidence(t.m, t.stale); evidence != "" {
			return t.delivered(t.m, evidence)
		}
		switch s := t.sight; {
		case s.gone():
			return t.uncertain("its agent exited as it was submitted")
		case collapsed && s.State == profiles.Dialog && shows(s, t.m):
			return t.delivered(t.m, "it is on the screen, and its turn has opened a dialog")
		case time.Since(entered) < enterAgain || !t.holds() || s.Obstacle() != "":
		case presses == enterTries:
			return t.uncertain("typed, not submitted: Enter had no effect")
		case t.keys.Enter(ctx, s.Pane) == nil:
			entered, presses = time.Now(), presses+1
		}
	}
	return t.uncertain("Enter was pressed, but nothing shows that it arrived")
}

// evidence says what proves that m, for which Enter was pressed, has arrived, or "".
func (c *courier) evidence(m *inbox.Message, stale bool) string {
	s := c.sight
	switch {
	case s.cleared() && s.read.State == profiles.Busy:
		return "its turn began"
	case c.turn(m).Prompted:
		return "it is in the transcript"
	case s.cleared() && !stale && shows(s, m):
		return "it is on the screen"
	}
	return ""
}

func (c *courier) delivered(m *inbox.Message, evidence string) error {
	c.puzzled, c.calm.changes = time.Time{}, 0
	c.again(0)
	_, err := c.Mark(m, inbox.Delivered, evidence)
	return err
}

func (t *typing) uncertain(reason string) error {
	t.unentered = "" // the person may press it
	t.log.Warn().Str("id", t.m.ID).Msg(reason)
	_, err := t.Mark(t.m, inbox.Uncertain, reason)
	return err
}

const askedToSubmit = "you asked for it to be submitted"

// Submit has Enter pressed for an uncertain message, provided that the input holds it and nothing else.
func (h *Host) Submit(ctx context.Context, m *inbox.Message) error {
	agent, err := h.Roster.Get(m.Recipient())
	if err != nil {
		return err
	}
	s, err := h.See(ctx, agent)
	if err != nil {
		return err
	}
	if m.State != inbox.Uncertain || s.fate != present || !s.by.Holds(s.Screen, h.paste(agent, s.by, m)) {
		return fmt.Errorf("cannot submit %s: %s's input does not hold that message alone", m.ID, m.To)
	}
	_, err = h.Mark(m, inbox.Typing, askedToSubmit)
	return err
}
