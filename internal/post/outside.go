package post

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/config"
)

// Addressee returns the agent, or the person, that a source's mail is for. A source is in no project.
func (o *Office) Addressee(name string) (inbox.Address, error) {
	return o.Resolve(name, func() string { return "" })
}

// Expected reports whether the config has a table for the agent, which may not have been started yet.
func (o *Office) Expected(name string) bool {
	want := inbox.ParseAddress(name)
	for key := range o.Settings().Agents {
		if a := inbox.ParseAddress(key); a.Name == want.Name && (a.Project == "" || want.Project == "" || a.Project == want.Project) {
			return true
		}
	}
	return false
}

// Admit is Accept for mail from a source on this machine, whose sender is only a word that somebody wrote.
// Mail that is stored already is no error.
func (o *Office) Admit(m *inbox.Message) error {
	m.Origin, m.From, m.FromProject = inbox.Claimed, cmp.Or(strings.TrimRight(inbox.Slug(m.From), "-."), "unknown"), ""
	if m.Sender().Reserved() {
		m.Origin, m.From = inbox.Forged, "not-"+m.From
	}
	return ignoreDuplicate(o.Accept(m))
}

// BySchedule releases a prompt that the person wrote in the config.
const BySchedule inbox.Release = "schedule"

// AdmitScheduled stores a prompt of the person's own. It needs no approval, but nobody is there when it goes,
// so the brakes apply. It spends its wake at once, since a schedule has at most one prompt waiting.
func (o *Office) AdmitScheduled(m *inbox.Message) error {
	if err := m.Check(); err != nil {
		return err
	}
	f := o.facts(m)
	f.Agent = config.Agent{Mode: config.Auto, Senders: []string{m.From}, TaskJSONOnly: new(false)}.Over(f.Agent)
	f.Agent.Verbs, m.Origin = nil, inbox.Claimed
	return ignoreDuplicate(o.Store.Locked(func(tx inbox.Tx) error {
		if err := complete(tx, m, &f); err != nil {
			return err
		}
		f.Pending, m.Verb = pending(tx, m.Recipient()), f.Task.Verb
		// With no task of its own, a TASK that comes round every day does not run out of rounds.
		if tx.Has(m.ID) || policy.Decide(m, f).Action != policy.Allow {
			return o.accept(tx, m, f)
		}
		agent := m.Recipient().String()
		if err := tx.SetBrakes(func(b *inbox.Brakes) { b.Wakes[agent] = append(b.Wakes[agent], f.Now) }); err != nil {
			return err
		}
		m.State, m.Release, m.Reason = inbox.Queued, BySchedule, "you scheduled it"
		return tx.Add(m)
	}))
}

// Extend gives a message its whole body, if no agent has had it and no person has approved it, and reports whether it could.
func (o *Office) Extend(id, body string) (bool, error) {
	m, err := o.Store.Get(id)
	if err != nil {
		return false, nil //nolint:nilerr // it is beyond reach, whatever the cause
	}
	whole := *m
	whole.Body = body
	if err := whole.Check(); err != nil {
		return false, err
	}
	f := o.facts(&whole)
	_, err = o.advance(m, func(tx inbox.Tx, m *inbox.Message) (err error) {
		if m.Attempt.Number > 0 || m.Decision != "" || m.State != inbox.Held && m.State != inbox.Queued {
			return ErrMoved
		}
		if m.Body, m.Verb, m.Task, m.Judged = body, f.Task.Verb, f.Task.ID, (inbox.Opinion{}); m.State == inbox.Queued {
			_, err = holdAgain(tx, m, f)
		}
		return err
	})
	return err == nil, IgnoreMoved(err)
}

// Tell leaves the person a note about something that happened once. The same key never gives a second note.
func (o *Office) Tell(key, subject, body string) error {
	return ignoreDuplicate(o.Accept(&inbox.Message{
		ID: inbox.IDOf("tell " + key), Origin: inbox.FromRouse, From: inbox.Rouse.Name, To: inbox.Person.Name, Subject: subject, Body: body,
	}))
}

// Leaving returns the unfinished mail that leaves by a source, or by any if source is empty, oldest first.
func (o *Office) Leaving(source string) ([]*inbox.Message, error) {
	all, err := o.Store.Unfinished()
	var mail []*inbox.Message
	for _, m := range all {
		if m.Route.Outbound && (source == "" || m.Route.Source == source) {
			mail = append(mail, m)
		}
	}
	return mail, err
}

// ErrUnsure marks a failure after which a message may or may not have left.
var ErrUnsure = errors.New("it may have been sent")

// CarryOut sends m at most once: a crash while send runs leaves it typing, which the next call makes uncertain.
// A failure is tried again after a back-off, and in the end the person gets the message instead.
func (o *Office) CarryOut(m *inbox.Message, send func() error) error {
	const growth, longest = 6, 30 * time.Minute
	if m.State == inbox.Typing {
		_, err := o.Mark(m, inbox.Uncertain, "rouse stopped while sending it by "+m.Route.Source)
		return IgnoreMoved(err)
	}
	m, err := o.Mark(m, inbox.Typing, "by "+m.Route.Source)
	if err != nil {
		return IgnoreMoved(err)
	}
	switch failed, limits := send(), o.Settings().Limits; {
	case failed == nil:
		_, err = o.Mark(m, inbox.Done, "sent by "+m.Route.Source)
	case errors.Is(failed, ErrUnsure):
		_, err = o.Mark(m, inbox.Uncertain, failed.Error())
	case m.Retries >= limits.Retries:
		err = o.Strand(m, failed.Error())
	default:
		_, err = o.Amend(m, func(m *inbox.Message) {
			m.State, m.Reason = inbox.Queued, failed.Error()
			m.RetryAt = time.Now().Add(Backoff(limits.Backoff.Duration, growth, m.Retries, longest))
			m.Retries++
		})
	}
	return IgnoreMoved(err)
}

// Strand gives the person a reply that has no way back.
func (o *Office) Strand(m *inbox.Message, why string) error {
	_, err := o.Amend(m, func(m *inbox.Message) {
		m.State, m.Reason = inbox.Held, "it could not go back by "+m.Route.Source+" ("+why+"), so it is for you to read"
		m.Route, m.Release, m.Retries, m.RetryAt = inbox.Route{}, "", 0, time.Time{}
	})
	return IgnoreMoved(err)
}
