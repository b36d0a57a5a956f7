package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/internal/text"
)

// reader is a kind of source.
type reader interface {
	// read stores what is new.
	read(ctx context.Context) error
}

// replier is a source with a way back.
type replier interface {
	reply(ctx context.Context, m *inbox.Message) error
}

// sharer is a replier whose way back is not always free.
type sharer interface {
	// free reports whether m may be written now, and asks for another look if not.
	free(m *inbox.Message) bool
}

// runner is what every kind of source has: its settings, the office, and ways to be woken and to be heard.
type runner struct {
	config.Source
	*post.Office
	hub   *Hub
	wake  chan struct{}
	stop  context.CancelFunc
	ended chan struct{}

	// What the present look has found.
	detail   string
	problems []string
	next     time.Time
}

func (h *Hub) start(ctx context.Context, s config.Source) *runner {
	r := &runner{Source: s, Office: h.office, hub: h, wake: make(chan struct{}, 1), ended: make(chan struct{})}
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.ended)
		r.run(ctx, r.reader())
	}()
	return r
}

func (r *runner) reader() reader {
	switch {
	case r.Kind == config.Markdown:
		return newMarkdown(r)
	case r.Kind == config.AgentLoop:
		return &agentLoop{runner: r}
	case r.Kind == config.Agmsg:
		return &agmsg{runner: r, installation: r.hub.agmsg.at(r.Path)}
	case r.Kind == config.Schedule:
		return &schedule{clock{runner: r}}
	case r.Kind == config.SSH:
		return &caller{runner: r}
	case r.Follow:
		return &follower{runner: r}
	}
	return &check{clock: clock{runner: r}}
}

func (r *runner) run(ctx context.Context, source reader) {
	for {
		r.problems, r.next = nil, time.Time{}
		if way, ok := source.(replier); ok {
			r.problem(r.carryOut(ctx, way))
		}
		if r.problem(source.read(ctx)); ctx.Err() != nil {
			return
		}
		r.publish()
		var due <-chan time.Time
		if !r.next.IsZero() {
			due = time.After(time.Until(r.next))
		}
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-due:
		}
	}
}

// carryOut sends the replies that are due. One that has to wait keeps back later ones to the same place.
func (r *runner) carryOut(ctx context.Context, way replier) error {
	mail, err := r.Leaving(r.Key())
	waiting := map[string]bool{}
	for _, m := range mail {
		if m.State.NeedsPerson() || waiting[m.To] || ctx.Err() != nil {
			continue
		}
		if time.Now().Before(m.RetryAt) {
			waiting[m.To] = true
			r.lookAt(m.RetryAt)
			r.problem(fmt.Errorf("a reply to %s is waiting: %s", m.To, m.Reason))
			continue
		}
		if shared, ok := way.(sharer); ok && !shared.free(m) {
			waiting[m.To] = true
			continue
		}
		// A reply that has begun to leave is seen through, or else stopping the daemon would make it uncertain.
		r.problem(r.CarryOut(m, func() error {
			failed := way.reply(context.WithoutCancel(ctx), m)
			if failed != nil {
				waiting[m.To] = true
				r.lookAt(time.Now())
			}
			return failed
		}))
	}
	return err
}

// lookAt asks for another look, no later than at.
func (r *runner) lookAt(at time.Time) {
	if r.next.IsZero() || at.Before(r.next) {
		r.next = at
	}
}

// waited reports whether the time has passed, and asks for another look if not.
func (r *runner) waited(since time.Time, d time.Duration) bool {
	if time.Since(since) < d {
		r.lookAt(since.Add(d))
		return false
	}
	return true
}

// problem reports err, if there is one, until a look no longer meets it.
func (r *runner) problem(err error) {
	const most = 10
	if err == nil || len(r.problems) == most {
		return
	}
	if line := text.Brief(err.Error(), 500); !slices.Contains(r.problems, line) {
		r.problems = append(r.problems, line)
	}
}

func (r *runner) publish() {
	r.hub.report(Report{Name: r.Key(), Detail: r.detail, Problems: r.problems})
}

// addressee finds the agent that mail is waiting for, and looks again soon if there is none yet.
func (r *runner) addressee(name string) (inbox.Address, error) {
	to, err := r.Addressee(name)
	if err != nil {
		r.lookAt(time.Now().Add(2 * time.Second))
		return to, fmt.Errorf("mail is waiting: %w", err)
	}
	return to, nil
}

// isOurs reports whether a name in another tool is that of an agent here, started or not.
func (r *runner) isOurs(name string) bool {
	want := inbox.ParseAddress(name)
	return r.Expected(name) || slices.ContainsFunc(r.Roster.Addresses(), func(a inbox.Address) bool { return a.Name == want.Name })
}

// message starts a message whose id follows from the source and from key, so that offering it twice stores it once.
func (r *runner) message(key string, to inbox.Address, from, subject, body string) *inbox.Message {
	const longestSubject = 240 // columns, which keeps it within a subject's bytes
	return &inbox.Message{
		ID: inbox.IDOf(r.Key() + "\n" + key), To: to.Name, ToProject: to.Project, From: from,
		Subject: text.Brief(subject, longestSubject), Body: body,
	}
}
