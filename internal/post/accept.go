package post

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/text"
	"rouse/session/roster"
)

// Accept stores a new message in the state that policy gives it. The caller sets its id, addresses, origin
// and text. A message whose id is stored already gives inbox.ErrDuplicate, so it is safe to offer one again.
func (o *Office) Accept(m *inbox.Message) error {
	if err := m.Check(); err != nil {
		return err
	}
	f := o.facts(m)
	return o.Store.Locked(func(tx inbox.Tx) error { return o.accept(tx, m, f) })
}

// accept stores the message last, and all before it may be done twice, so a crash halfway loses nothing.
func (o *Office) accept(tx inbox.Tx, m *inbox.Message, f policy.Facts) error {
	if tx.Has(m.ID) {
		return inbox.ErrDuplicate
	}
	m.Verb, m.Task = f.Task.Verb, f.Task.ID
	if err := complete(tx, m, &f); err != nil {
		return err
	}
	if err := o.link(tx, m, &f); err != nil {
		return err
	}
	if m.Origin != inbox.FromPerson {
		f.Pending = pending(tx, m.Recipient())
	}
	var err error
	switch verdict := policy.Decide(m, f); verdict.Action {
	case policy.Allow:
		err = release(tx, m, verdict.Release, verdict.Reason)
	case policy.Hold:
		m.State, m.Reason, m.Brake = inbox.Held, verdict.Reason, verdict.Brake
	case policy.Refuse:
		m.State, m.Reason = inbox.Rejected, verdict.Reason
		if m.Origin != inbox.FromPerson {
			err = o.bounce(tx, m, m.Reason)
		}
	}
	if err == nil && m.State != inbox.Rejected && m.Origin != inbox.Forged {
		err = o.heed(tx, m, f.Task)
	}
	if err != nil {
		return err
	}
	return tx.Add(m)
}

// link ties a reply to what it answers.
func (o *Office) link(tx inbox.Tx, m *inbox.Message, f *policy.Facts) error {
	parent := f.Parent
	if parent == nil || parent.Sender() != m.Recipient() {
		return nil
	}
	m.CorrelationID = cmp.Or(m.CorrelationID, parent.CorrelationID)
	if parent.Route.Source != "" && !parent.Route.Outbound && m.Route.Source == "" {
		m.Route, m.Route.Outbound = parent.Route, true
	}
	if !policy.FirstReply(m, parent) || m.Origin == inbox.Forged {
		return nil
	}
	if f.Awaited = o.waiting(parent.Sender(), parent.Asker); f.Awaited {
		m.For = parent.Asker
	}
	_, err := tx.Update(parent.ID, func(p *inbox.Message) error {
		if p.Reply = m.ID; p.Recipient() == inbox.Person {
			p.State, p.Reason = inbox.Done, "you answered it"
		}
		return nil
	})
	return err
}

// pending counts the automatic mail that will wake the agent but has not yet.
func pending(tx inbox.Tx, agent inbox.Address) (n int) {
	all, _ := tx.Unfinished() // Claim checks the limit again
	for _, m := range all {
		if m.Recipient() == agent && m.State == inbox.Queued && m.Release == inbox.ByPolicy {
			n++
		}
	}
	return n
}

// release queues m and counts it against the brakes.
func release(tx inbox.Tx, m *inbox.Message, by inbox.Release, reason string) error {
	if policy.Counts(m) && !m.Route.Outbound {
		if err := tx.SetBrakes(func(b *inbox.Brakes) { policy.Count(b, m, time.Now()) }); err != nil {
			return err
		}
	}
	m.State, m.Release, m.Reason, m.Brake = inbox.Queued, by, reason, ""
	return nil
}

// heed acts on the verbs that speak to rouse and the person as well as to the recipient.
func (o *Office) heed(tx inbox.Tx, m *inbox.Message, task inbox.Task) error {
	switch {
	case m.Verb == inbox.VerbLowQuota:
		if provider := o.lowProvider(m, task.Agent); provider != "" {
			return tx.SetBrakes(func(b *inbox.Brakes) { b.LowQuota[provider] = text.Brief(m.Body, 80) })
		}
	case m.Verb == inbox.VerbBlocked && m.State == inbox.Queued && m.Recipient() != inbox.Person &&
		m.Origin != inbox.FromPerson && m.Origin != inbox.FromRouse:
		return ignoreDuplicate(tx.Add(&inbox.Message{
			ID: inbox.IDOf("copy " + m.ID), Origin: m.Origin, From: m.From, FromProject: m.FromProject, To: inbox.Person.Name,
			Subject: m.Subject, Body: m.Body, Verb: m.Verb, Task: m.Task,
			State: inbox.Held, Reason: "a copy for you of what it told " + m.To,
		}))
	}
	return nil
}

// lowProvider takes the name in a LOWQUOTA as an agent, a CLI or a provider, and otherwise means the sender.
func (o *Office) lowProvider(m *inbox.Message, name string) string {
	project := func() string { return cmp.Or(m.FromProject, m.ToProject) }
	if address, err := roster.Resolve(name, o.Roster.Addresses(), project); err == nil {
		return o.provider(address)
	}
	for _, agent := range o.Roster.All() {
		if strings.EqualFold(name, agent.CLI) || strings.EqualFold(name, agent.Provider) {
			return agent.Provider
		}
	}
	return o.provider(m.Sender())
}

// bounce tells m's sender that it is blocked. A notice is never answered with another.
func (o *Office) bounce(tx inbox.Tx, m *inbox.Message, why string) error {
	if m.Origin == inbox.FromRouse {
		return nil
	}
	notice := o.answer(m, fmt.Sprintf("%s %s by %s", inbox.VerbBlocked, cmp.Or(m.Task, m.ID), text.Brief(why, 500)))
	notice.ID = inbox.IDOf(fmt.Sprint("bounce ", m.ID, m.Attempt.Number))
	return o.notify(tx, m, notice)
}

// answer addresses a notice of ours to m's sender or, if nothing can reach that sender, to the person.
func (o *Office) answer(m *inbox.Message, body string) *inbox.Message {
	to := m.Sender()
	if _, err := o.Roster.Get(to); err != nil && (m.Route.Source == "" || m.Route.Outbound) || m.Origin == inbox.Forged {
		to = inbox.Person
	}
	return &inbox.Message{
		ID: inbox.NewID(), Origin: inbox.FromRouse, From: inbox.Rouse.Name, To: to.Name, ToProject: to.Project,
		Subject: fmt.Sprintf("your message %s to %s", m.ID, m.To), ReplyTo: m.ID, CorrelationID: m.CorrelationID, Body: body,
	}
}

// notify stores a notice about m, unless m's sender waits in `ask`, which reports the outcome itself.
func (o *Office) notify(tx inbox.Tx, m, notice *inbox.Message) error {
	if o.waiting(m.Sender(), m.Asker) {
		return nil
	}
	if m.Route.Source != "" && !m.Route.Outbound {
		notice.Route, notice.Route.Outbound = m.Route, true
	}
	return ignoreDuplicate(o.accept(tx, notice, o.facts(notice)))
}

func ignoreDuplicate(err error) error {
	if errors.Is(err, inbox.ErrDuplicate) {
		return nil
	}
	return err
}

// Reply addresses an answer to parent.
func Reply(parent *inbox.Message, body string) inbox.Slip {
	slip := inbox.Slip{To: parent.Sender(), ReplyTo: parent.ID, Body: body}
	if slip.To == inbox.Rouse || parent.Origin == inbox.Forged {
		slip.To = inbox.Person
	}
	if subject := text.Brief(strings.TrimPrefix(parent.Subject, "Re: "), 200); subject != "" {
		slip.Subject = "Re: " + subject
	}
	return slip
}
