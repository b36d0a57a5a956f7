package post

import (
	"errors"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
)

// ErrMoved means that someone else changed the message, or closed the way, since it was read.
var ErrMoved = errors.New("the message has moved on")

// IgnoreMoved drops ErrMoved, after which the caller only has to look again.
func IgnoreMoved(err error) error {
	if errors.Is(err, ErrMoved) {
		return nil
	}
	return err
}

// Mail returns an agent's unfinished mail in the order of delivery.
func (o *Office) Mail(agent inbox.Address) ([]*inbox.Message, error) {
	all, err := o.Store.Unfinished()
	var mail []*inbox.Message
	for _, m := range all {
		if m.Recipient() == agent && !m.Route.Outbound {
			mail = append(mail, m)
		}
	}
	slices.SortFunc(mail, inbox.Order)
	return mail, err
}

// released returns the mail that may go, a turn to continue first. Mail that waits for a person
// keeps back only later mail on the same task.
func released(mail []*inbox.Message) []*inbox.Message {
	var resumed, queued []*inbox.Message
	blocked := map[string]bool{}
	for _, m := range mail {
		switch {
		case m.State.NeedsPerson() && m.Task != "":
			blocked[m.TaskKey()] = true
		case m.State == inbox.Interrupted:
			resumed = append(resumed, m)
		case m.State == inbox.Queued && (!blocked[m.TaskKey()] || m.For != ""):
			queued = append(queued, m)
		}
	}
	return append(resumed, queued...)
}

// Next returns the message that the agent should be woken with now. If it has released mail
// that cannot go yet, Next says why instead.
func (o *Office) Next(agent inbox.Address, mail []*inbox.Message) (m *inbox.Message, why string, err error) {
	ready := released(mail)
	if len(ready) == 0 {
		if i := slices.IndexFunc(mail, func(m *inbox.Message) bool { return m.State == inbox.Queued }); i >= 0 {
			why = "earlier mail on " + mail[i].Task + " waits for you"
		}
		return nil, why, nil
	}
	floor, err := o.floor(o.Store, agent)
	if err != nil {
		return nil, "", err
	}
	if why := floor.Closed(agent); why != "" {
		return nil, why, nil
	}
	waiters := o.heard(o.waitersOf(agent))
	// A sender's order holds: its later mail does not pass what has to wait.
	stuck := map[inbox.Address]bool{}
	for _, m := range ready {
		if stuck[m.Sender()] {
			continue
		}
		if floor.Now.Before(m.RetryAt) {
			return nil, m.ID + " is tried again at " + m.RetryAt.Local().Format(time.TimeOnly), nil
		}
		if m.State == inbox.Queued && slices.ContainsFunc(waiters, func(w inbox.Waiter) bool { return w.Pull || w.ID == m.For }) {
			continue
		}
		wait := o.wait(floor, m)
		if wait == "" {
			return m, "", nil
		}
		if stuck[m.Sender()] = true; why == "" {
			why = wait
		}
		if m.State == inbox.Interrupted {
			break
		}
	}
	return nil, why, nil
}

func (o *Office) floor(store *inbox.Store, agent inbox.Address) (policy.Floor, error) {
	f := policy.Floor{Now: time.Now(), Provider: o.provider(agent), Limits: o.Settings().Limits}
	all, err := store.Unfinished()
	if err != nil {
		return f, err
	}
	for _, m := range all {
		if (m.State.Running() || m.State == inbox.Interrupted && !o.down(m.Recipient())) && m.Attempt.Via != inbox.ViaWaiter && !m.Route.Outbound {
			f.Turns = append(f.Turns, policy.Turn{Message: m})
		}
	}
	f.Brakes, err = store.Brakes()
	return f, err
}

// wait asks policy whether m may start a turn. Only a "no" is worth finding out which other turns are merely waiting.
func (o *Office) wait(floor policy.Floor, m *inbox.Message) string {
	for i, turn := range floor.Turns {
		if turn.Provider == "" && turn.Message.Automatic() && m.Automatic() {
			floor.Turns[i].Provider = o.provider(turn.Message.Recipient())
		}
	}
	if floor.Wait(m) == "" {
		return ""
	}
	for i, turn := range floor.Turns {
		floor.Turns[i].Waiting = o.Waits(turn.Message.Recipient())
	}
	return floor.Wait(m)
}

// Claim durably records that m is being handed over, and returns it as it then stands. It checks again, under the
// lock that `pause` takes, everything that let m through, and returns ErrMoved if any of that no longer holds.
func (o *Office) Claim(m *inbox.Message, attempt inbox.Attempt) (*inbox.Message, error) {
	counted := m.State == inbox.Queued && m.Release == inbox.ByPolicy
	var facts policy.Facts
	if counted {
		facts = o.facts(m)
	}
	var claimed *inbox.Message
	err := o.Store.Locked(func(tx inbox.Tx) (err error) {
		claimed, err = tx.Update(m.ID, func(now *inbox.Message) error {
			floor, err := o.floor(tx.Store, m.Recipient())
			switch {
			case err != nil:
				return err
			case now.State != m.State || now.Attempt.Number != m.Attempt.Number || now.Recipient() != m.Recipient():
				return ErrMoved
			case attempt.Via == inbox.ViaWaiter && m.Recipient() != inbox.Person && floor.Brakes.PausedFor(m.Recipient()),
				attempt.Via != inbox.ViaWaiter && o.wait(floor, now) != "":
				return ErrMoved
			}
			if counted {
				if held, err := holdAgain(tx, now, facts); held || err != nil {
					return err
				}
			}
			attempt.Number, attempt.At, attempt.Continue = now.Attempt.Number+1, floor.Now, now.State == inbox.Interrupted
			now.State, now.Attempt, now.Reason = inbox.Typing, attempt, "by "+string(attempt.Via)
			return countTurn(tx, floor, now, counted)
		})
		return err
	})
	if err == nil && claimed.State != inbox.Typing {
		err = ErrMoved
	}
	return claimed, err
}

// holdAgain holds automatic mail if the config or the brakes have turned against it while it was queued.
func holdAgain(tx inbox.Tx, m *inbox.Message, f policy.Facts) (bool, error) {
	if err := complete(tx, m, &f); err != nil {
		return false, err
	}
	f.Counted = true
	verdict := policy.Decide(m, f)
	if verdict.Action != policy.Allow {
		m.State, m.Reason, m.Brake, m.Release = inbox.Held, verdict.Reason, verdict.Brake, ""
	}
	return m.State == inbox.Held, nil
}

// countTurn spends a wake, and makes m the one message that tries a usage limit which should have reset.
func countTurn(tx inbox.Tx, floor policy.Floor, m *inbox.Message, wake bool) error {
	limit, probing := floor.Brakes.Limited[floor.Provider]
	if probing = probing && m.Attempt.Via != inbox.ViaWaiter; !wake && !probing {
		return nil
	}
	return tx.SetBrakes(func(b *inbox.Brakes) {
		if agent := m.Recipient().String(); wake {
			b.Wakes[agent] = append(b.Wakes[agent], floor.Now)
		}
		if probing {
			limit.Probe = m.ID
			b.Limited[floor.Provider] = limit
		}
	})
}
