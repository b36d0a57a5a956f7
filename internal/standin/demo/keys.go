package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// personTime is how long the demo waits for the person's keys before it goes on without them.
const personTime = 30 * time.Second

// awaitKeys has the person approve the reply in the popup.
func (s *stage) awaitKeys(ctx context.Context, id string) error {
	if err := s.tell(ctx, "4. Press the tmux prefix (here ctrl+g), then a. In the popup, y approves."); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, personTime)
	defer cancel()
	if _, err := s.await(waiting, answer, "queued", "typing", "delivered", "done", "rejected"); waiting.Err() == nil {
		return err
	}
	return s.step(ctx, "4. A script can do the same: rouse approve "+id, "approve", id)
}

// pressKeys presses them itself, in a pane that stands in for the person's terminal, and prints the popup.
func (s *stage) pressKeys(ctx context.Context, pane string, out io.Writer) error {
	if err := s.tell(ctx, "4. You press the tmux prefix, then a, and in this popup y approves it:"); err != nil {
		return err
	}
	start := []string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", "80", "-y", "14", "env", "-u", "TMUX", "tmux"}
	terminal, err := s.tmux(ctx, append(start, s.client("attach", "-f", "ignore-size", "-t", pane)...)...)
	if err != nil {
		return err
	}
	var screen string
	for _, step := range []struct{ sees, keys string }{{"[rouse]", "C-b a"}, {"y approve", "y"}} {
		if screen, err = s.sees(ctx, terminal, step.sees); err != nil {
			return err
		}
		if _, err := s.tmux(ctx, append([]string{"send-keys", "-t", terminal}, strings.Fields(step.keys)...)...); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(out, "\n%s\n\n", screen)
	return err
}

// sees returns a pane's screen once that shows text.
func (s *stage) sees(ctx context.Context, pane, text string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the screen never showed %q", text))
	defer cancel()
	for {
		screen, err := s.tmux(ctx, "capture-pane", "-p", "-t", pane)
		if err != nil || strings.Contains(screen, text) {
			return screen, err
		}
		if err := pause(ctx, pollEvery); err != nil {
			return "", err
		}
	}
}
