package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/profiles"
	"rouse/session/roster"
)

// FallBack saves an agent's screen, closes its pane, and lets its mail go by one-shot in the same conversation.
// It returns the file that holds the screen.
func (h *Host) FallBack(ctx context.Context, address inbox.Address) (string, error) {
	unlock, err := h.lock(ctx, address)
	if err != nil {
		return "", err
	}
	defer unlock()
	return h.closeForOneShot(ctx, address)
}

func (h *Host) closeForOneShot(ctx context.Context, address inbox.Address) (saved string, err error) {
	agent, err := h.Roster.Get(address)
	if err != nil {
		return "", err
	}
	s, err := h.See(ctx, agent)
	if err != nil {
		return "", err
	}
	if agent.Life != roster.Live || s.gone() || s.Screen == nil {
		return "", fmt.Errorf("%s has no live pane to close", address.Name)
	}
	saved = filepath.Join(h.Dirs.State, "screens", address.Key()+time.Now().Format("-20060102-150405.txt"))
	if err := os.MkdirAll(filepath.Dir(saved), 0o700); err != nil {
		return "", err
	}
	if err := disk.Write(saved, []byte(strings.Join(s.Screen.Lines(), "\n")+"\n")); err != nil {
		return "", err
	}
	note := "its pane was closed, and the screen saved in " + saved
	_, err = h.Roster.Update(address, func(a *roster.Agent) error {
		h.noteConversation(a)
		if _, err := h.plan(a, s.by, a.Home); err != nil {
			return err
		}
		a.Life, a.Note, a.Adopted = roster.OneShot, note, false
		return nil
	})
	if err != nil {
		return "", err
	}
	h.Store.Note(inbox.Entry{Event: string(roster.OneShot), To: address.String(), Reason: note})
	return saved, closePane(ctx, agent)
}

// fallBack takes the fallback unasked, where the config allows, for a pane of ours that is unreadable, still and untouched.
func (c *courier) fallBack(ctx context.Context) error {
	s := c.sight
	if s.fate != present || s.State != profiles.Unknown || c.agent.Adopted || !*c.settings.AutoFallback {
		return nil
	}
	c.again(listEvery)
	if time.Since(later(later(c.since, c.drawn), c.touched)) < c.Settings().Limits.FallbackAfter.Duration ||
		s.Pane.InMode || c.profile.Working(c.agent.Process.PID, c.agent.Home) {
		return nil
	}
	if brakes, err := c.Store.Brakes(); err != nil || brakes.PausedFor(c.address) {
		return err
	}
	return c.locked(func() error {
		_, err := c.closeForOneShot(ctx, c.address)
		return errors.Join(err, c.refresh())
	})
}
