package post

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/text"
)

// A person's decisions. Each takes the message as the person saw it, and fails if it has changed since.

// decide changes seen if it is in one of the given states and still says what it said.
func (o *Office) decide(seen *inbox.Message, verb string, states []inbox.State, change func(inbox.Tx, *inbox.Message) error) error {
	return o.Store.Locked(func(tx inbox.Tx) error {
		_, err := tx.Update(seen.ID, func(m *inbox.Message) error {
			if !slices.Contains(states, m.State) {
				return fmt.Errorf("cannot %s %s: it is %s", verb, m.ID, m.State)
			}
			if m.State != seen.State || m.Body != seen.Body || m.Recipient() != seen.Recipient() {
				return fmt.Errorf("cannot %s %s: it has changed since it was shown", verb, m.ID)
			}
			return change(tx, m)
		})
		return err
	})
}

// Approve releases held mail. Mail for the person is marked as read.
func (o *Office) Approve(seen *inbox.Message) error { return o.ApproveEdited(seen, seen.Body) }

// ApproveEdited releases held mail with another body. The first one is kept.
func (o *Office) ApproveEdited(seen *inbox.Message, body string) error {
	return o.decide(seen, "approve", []inbox.State{inbox.Held}, func(tx inbox.Tx, m *inbox.Message) error {
		reason := "you approved it"
		if m.Decision = approve; body != m.Body {
			m.Decision = edit
			task := inbox.ParseTask(body)
			m.Original, m.Body, m.Verb, m.Task, reason = cmp.Or(m.Original, m.Body), body, task.Verb, task.ID, "you edited and approved it"
			if err := m.Check(); err != nil {
				return err
			}
		}
		if m.ForPerson() && !o.waiting(m.Recipient(), m.For) {
			m.State, m.Reason = inbox.Done, "you read it"
			return nil
		}
		return release(tx, m, inbox.ByPerson, reason)
	})
}

// Forward releases held mail to an agent other than the one, or the person, that it was for.
func (o *Office) Forward(seen *inbox.Message, to inbox.Address) error {
	return o.decide(seen, "approve", []inbox.State{inbox.Held}, func(tx inbox.Tx, m *inbox.Message) error {
		reason := "you approved it, and passed it on from " + m.To
		m.To, m.ToProject, m.For, m.Brake = to.Name, to.Project, "", ""
		return release(tx, m, inbox.ByPerson, reason)
	})
}

// Reject drops mail that has not been delivered, or a turn that waits to continue. A reason goes back to the sender.
func (o *Office) Reject(seen *inbox.Message, reason string) error {
	states := []inbox.State{inbox.Held, inbox.Queued, inbox.Uncertain, inbox.Interrupted}
	return o.decide(seen, "reject", states, func(tx inbox.Tx, m *inbox.Message) error {
		if m.State == inbox.Held {
			m.Decision = reject
		}
		m.State, m.Reason, m.Release = inbox.Rejected, "you rejected it", ""
		if reason = text.Line(reason); reason == "" {
			return nil
		}
		m.Reason = "rejected by the person: " + reason
		notice := o.answer(m, fmt.Sprintf("%s %s by the person, who rejected it: %s", inbox.VerbBlocked, cmp.Or(m.Task, m.ID), reason))
		if notice.Recipient() == inbox.Person {
			return nil
		}
		notice.Origin, notice.From = inbox.FromPerson, inbox.Person.Name
		return o.notify(tx, m, notice)
	})
}

// Retry sends a message again, whole. An interrupted one is only told to continue, at once.
func (o *Office) Retry(seen *inbox.Message) error {
	states := []inbox.State{inbox.Uncertain, inbox.Failed, inbox.Interrupted}
	return o.decide(seen, "retry", states, func(_ inbox.Tx, m *inbox.Message) error {
		if m.State != inbox.Interrupted && (m.State != inbox.Uncertain || !m.Attempt.Continue) {
			m.State = inbox.Queued
		} else {
			m.State = inbox.Interrupted
		}
		m.Reason, m.Release, m.Retries, m.RetryAt = "you asked for another try", inbox.ByPerson, 0, time.Time{}
		return nil
	})
}

// Settle marks an uncertain message as having arrived.
func (o *Office) Settle(seen *inbox.Message) error {
	return o.decide(seen, "settle", []inbox.State{inbox.Uncertain}, func(_ inbox.Tx, m *inbox.Message) error {
		m.State, m.Reason = inbox.Done, "you marked it as delivered"
		return nil
	})
}

// Promote moves waiting mail to the front of its queue.
func (o *Office) Promote(seen *inbox.Message) error {
	return o.decide(seen, "move", []inbox.State{inbox.Held, inbox.Queued}, func(_ inbox.Tx, m *inbox.Message) error {
		m.Urgent = time.Now()
		return nil
	})
}

// TrustFor is how long Trust lasts.
const TrustFor = time.Hour

// Trust approves the message, and lets its sender's mail to that agent through for a while, under the brakes.
func (o *Office) Trust(seen *inbox.Message) error {
	if seen.Origin == inbox.Forged || seen.ForPerson() {
		return fmt.Errorf("cannot trust the sender of %s: %s", seen.ID, seen.Reason)
	}
	if err := o.Approve(seen); err != nil {
		return err
	}
	key := inbox.TrustKey(seen.Sender(), seen.Recipient())
	if err := o.Store.SetBrakes(func(b *inbox.Brakes) { b.Trusted[key] = time.Now().Add(TrustFor) }); err != nil {
		return err
	}
	o.Store.Note(inbox.Entry{Event: "trusted", From: seen.Sender().String(), To: seen.Recipient().String(), Release: inbox.ByPerson, Reason: "for an hour"})
	return o.reconsider(func(m *inbox.Message) bool { return inbox.TrustKey(m.Sender(), m.Recipient()) == key && m.Brake == "" })
}

// reconsider puts held mail before policy again.
func (o *Office) reconsider(which func(*inbox.Message) bool) error {
	all, err := o.Store.Unfinished()
	if err != nil {
		return err
	}
	for _, m := range all {
		if m.State != inbox.Held || !which(m) {
			continue
		}
		f := o.facts(m)
		_, err := o.advance(m, func(tx inbox.Tx, m *inbox.Message) error {
			if err := complete(tx, m, &f); err != nil {
				return err
			}
			verdict := policy.Decide(m, f)
			if m.Reason, m.Brake = verdict.Reason, verdict.Brake; verdict.Action == policy.Allow {
				return release(tx, m, verdict.Release, verdict.Reason)
			}
			return nil
		})
		if err := IgnoreMoved(err); err != nil {
			return err
		}
	}
	return nil
}
