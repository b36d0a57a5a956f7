package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
)

// clock is the timing of a schedule or a check command. It goes by the wall clock, which runs on while the machine
// sleeps, and however many times were missed, one is due.
type clock struct {
	*runner
	cursor cursor[clockPlace]
}

type clockPlace struct {
	Rule string    `json:"rule"` // that gave Due
	Due  time.Time `json:"due"`
	Sent []string  `json:"sent,omitempty"` // its mail that was unfinished at the last time
}

// due reports whether the time has come, and returns the source's unfinished mail.
func (c *clock) due() (bool, []*inbox.Message, error) {
	if err := c.cursor.load(c.runner); err != nil {
		return false, nil, err
	}
	all, err := c.Store.Unfinished()
	if err != nil {
		return false, nil, err
	}
	var open []*inbox.Message
	for _, m := range all {
		if slices.Contains(c.cursor.At.Sent, m.ID) {
			open = append(open, m)
		}
	}
	// A clock that was set back must not put it off for longer than its own rule does.
	latest, err := c.Source.Next(time.Now())
	if err == nil && (c.cursor.At.Rule != c.rule() || c.cursor.At.Due.After(latest)) {
		err = c.advance(open)
	}
	if err != nil || time.Now().Before(c.cursor.At.Due) {
		c.wait()
		return false, open, err
	}
	return true, open, nil
}

func (c *clock) rule() string { return fmt.Sprint(c.Every, c.Cron) }

// key is the same until the clock advances, so a crash in between sends nothing twice.
func (c *clock) key() string { return fmt.Sprint(c.cursor.At.Due.UnixNano()) }

func (c *clock) advance(open []*inbox.Message) error {
	due, err := c.Source.Next(time.Now())
	if err != nil {
		return err
	}
	if c.Kind == config.Command && c.Cron == "" && !c.cursor.attached() {
		due = time.Now() // a new check shows at once whether it works
	}
	at := clockPlace{Rule: c.rule(), Due: due.Round(0)}
	for _, m := range open {
		at.Sent = append(at.Sent, m.ID)
	}
	defer c.wait()
	return c.cursor.move(c.runner, at)
}

func (c *clock) wait() {
	if due := c.cursor.At.Due; time.Now().Before(due) {
		c.detail = "next at " + due.Local().Format("Mon 2 Jan 15:04")
		c.lookAt(due)
	}
}

// schedule sends a prompt of the person's own. A time that comes while the last prompt is unfinished is skipped.
type schedule struct{ clock }

func (s *schedule) read(context.Context) error {
	due, open, err := s.due()
	if !due {
		return err
	}
	if len(open) == 0 {
		to, err := s.addressee(s.To)
		if err != nil {
			return err
		}
		m := s.message(s.key(), to, s.Name, "", s.Prompt)
		if err := s.AdmitScheduled(m); err != nil {
			return err
		}
		open = append(open, m)
	}
	return s.advance(open)
}
