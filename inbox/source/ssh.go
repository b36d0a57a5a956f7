package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/internal/text"
)

// A host that cannot call us has its replies fetched: the call stays open after mail has passed, and is then repeated for a while.
const (
	lingerFor   = time.Hour
	fetchEvery  = 10 * time.Minute
	fetchFor    = 7 * 24 * time.Hour
	greetWithin = 30 * time.Second
	redialLeast = time.Second
	redialMost  = time.Minute
	awayFor     = 3 // calls that fail in a row before it is a problem
)

// caller calls another machine with the user's own ssh.
type caller struct {
	*runner
	ended    time.Time // the last call
	failures int       // in a row
	fault    error
	newest   string // the latest mail when that call began
}

// hosts lists the machines that have no table in the config, but have mail waiting or may have replies.
func hosts(office *post.Office) []config.Source {
	var all []config.Source
	for _, c := range contacts(office.Dirs) {
		if time.Since(c.Last) < fetchFor {
			all = append(all, config.SSHSource(config.Fold(c.Host)))
		}
	}
	mail, _ := office.Leaving("") // from memory
	for _, m := range mail {
		if far, ok := post.FarOf(m); ok {
			all = append(all, config.SSHSource(config.Fold(far.Host)))
		}
	}
	return all
}

func (s *caller) configured() bool { return slices.Contains(s.Settings().Sources, s.Source) }

func (s *caller) read(ctx context.Context) error {
	mail, err := s.sort()
	if err != nil {
		return err
	}
	c := contactOf(s.Dirs, s.Host)
	waiting := slices.ContainsFunc(mail, func(m *inbox.Message) bool { return m.State == inbox.Queued })
	pause, newest := post.Backoff(redialLeast, 2, s.failures, redialMost), ""
	if len(mail) > 0 {
		newest = mail[len(mail)-1].ID
	}
	switch s.detail = "not connected"; {
	case !s.configured() && (!c.Call || len(mail) == 0 && time.Since(c.Last) > fetchFor):
		return nil
	case !s.needed():
		pause = fetchEvery
	case newest != "" && newest != s.newest:
		pause = 0
	}
	if s.waited(s.ended, pause) {
		s.newest = newest
		if s.fault = s.call(ctx, c); s.fault != nil {
			s.failures++
		}
		s.ended, s.detail = time.Now().Round(0), "not connected"
		signal(s.wake)
		return s.trouble(waiting)
	}
	for _, m := range mail {
		if m.State == inbox.Queued && s.fault != nil {
			_, err := s.Mark(m, m.State, s.fault.Error())
			s.problem(post.IgnoreMoved(err))
		}
	}
	return s.trouble(waiting)
}

// trouble is the same words each time, as the person is told of each new problem. The mail's own reason has ssh's.
func (s *caller) trouble(waiting bool) error {
	if s.fault == nil {
		return nil
	}
	s.detail = s.fault.Error()
	if s.failures >= awayFor && (waiting || s.configured()) {
		return fmt.Errorf("%s cannot be reached, and its mail waits; `rouse status @%[1]s` says why", s.Host)
	}
	return nil
}

// sort sets aside the mail that cannot go, and returns what a call of ours could send or follow.
func (s *caller) sort() ([]*inbox.Message, error) {
	mail, err := s.Leaving(s.Key())
	known, keep := s.configured() || contactOf(s.Dirs, s.Host).Host != "", s.Settings().Limits.Keep.Duration
	var ours []*inbox.Message
	for _, m := range mail {
		var failed error
		switch far, _ := post.FarOf(m); {
		case m.State.NeedsPerson():
		case m.State == inbox.Queued && time.Since(m.Changed) > keep:
			// The other side forgets what it has had after as long, and could then take this twice.
			failed = giveUp(s.Office, m, s.Host+" was away for "+text.Age(keep))
		case far.Way == theirCall:
			_, failed = s.Mark(m, m.State, "it goes when "+s.Host+" next calls")
		case !known && m.Automatic():
			// Or else an agent with no network could have us send its words to any host.
			_, failed = s.Mark(m, inbox.Held, "you have not sent mail to "+s.Host+" before")
		case !m.Automatic():
			failed = AllowHost(s.Dirs, far.Host)
			fallthrough
		default:
			ours = append(ours, m)
		}
		err = errors.Join(err, post.IgnoreMoved(failed))
	}
	return ours, err
}

// needed reports whether a call should be open now.
func (s *caller) needed() bool {
	mail, _ := s.Leaving(s.Key()) // from memory
	return s.configured() || time.Since(contactOf(s.Dirs, s.Host).Last) < lingerFor ||
		slices.ContainsFunc(mail, func(m *inbox.Message) bool {
			far, _ := post.FarOf(m)
			return !m.State.NeedsPerson() && far.Way != theirCall
		})
}

func (s *caller) call(ctx context.Context, c contact) error {
	self, err := ownHello(s.Dirs)
	if err != nil {
		return err
	}
	target := s.Source
	if !s.configured() {
		target.Host = c.Host
	}
	return dial(ctx, target, self, func(w wire, other hello) error {
		if err := updateContact(s.Dirs, s.Host, func(c *contact) { c.Machine = other.Machine }); err != nil {
			return err
		}
		began := time.Now()
		s.detail, s.problems = "connected", nil
		s.publish()
		l := &link{Office: s.Office, wire: w, host: config.Fold(s.Host), way: ourCall, self: self, other: other, wake: s.wake}
		l.passed = func() {
			// If this is lost, replies are only fetched for less long.
			_ = updateContact(s.Dirs, s.Host, func(c *contact) { c.Last = time.Now().Truncate(time.Minute) })
		}
		l.keepOpen = func() bool { return s.needed() || time.Since(began) < greetWithin }
		err := l.run(ctx)
		if err == nil || time.Since(began) > redialMost {
			s.failures = 0
		}
		return err
	})
}
