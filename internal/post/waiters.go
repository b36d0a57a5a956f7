package post

import (
	"errors"
	"slices"

	"rouse/inbox"
)

// WaitersIn returns a folder's live waiters, less any that speak for someone whom that folder cannot.
func (o *Office) WaitersIn(boxes ...Box) []inbox.Waiter {
	var all []inbox.Waiter
	for _, box := range boxes {
		for _, w := range box.Waiters() {
			if box.Owner == inbox.Person || box.Owner == w.Agent || box.Owner.Name == "" && o.claimable(w.Agent) {
				all = append(all, w)
			}
		}
	}
	return all
}

func (o *Office) waitersOf(agent inbox.Address) []inbox.Waiter {
	return slices.DeleteFunc(o.WaitersIn(o.boxesOf(agent)...), func(w inbox.Waiter) bool { return w.Agent != agent })
}

// heard leaves out the waiters that an agent has left behind in the background.
func (o *Office) heard(waiters []inbox.Waiter) []inbox.Waiter {
	return slices.DeleteFunc(waiters, func(w inbox.Waiter) bool { return w.Inside && o.Deaf != nil && o.Deaf(w.Agent) })
}

// Waits reports whether the agent has stopped to wait for another.
func (o *Office) Waits(agent inbox.Address) bool { return len(o.waitersOf(agent)) > 0 }

// waiting reports whether the agent's waiter with this id is alive.
func (o *Office) waiting(agent inbox.Address, id string) bool {
	return id != "" && slices.ContainsFunc(o.waitersOf(agent), func(w inbox.Waiter) bool { return w.ID == id })
}

// Cycle returns the agents through which from would end up waiting for itself by waiting for to, or nil.
func (o *Office) Cycle(from, to inbox.Address) []inbox.Address {
	var follow func(path []inbox.Address) []inbox.Address
	follow = func(path []inbox.Address) []inbox.Address {
		last := path[len(path)-1]
		if last == from {
			return path
		}
		// The person can answer from another terminal.
		if last == inbox.Person || slices.Contains(path[:len(path)-1], last) {
			return nil
		}
		for _, w := range o.waitersOf(last) {
			if w.On.Name == "" {
				continue
			}
			if cycle := follow(append(slices.Clip(path), w.On)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	if from == inbox.Person {
		return nil
	}
	return follow([]inbox.Address{to})
}

// HandOver gives the agent's released mail to its waiters, and takes back what a dead one never printed.
func (o *Office) HandOver(agent inbox.Address) error {
	waiters := o.waitersOf(agent)
	mail, err := o.Mail(agent)
	if err != nil {
		return err
	}
	for _, m := range mail {
		if m.State != inbox.Typing || m.Attempt.Via != inbox.ViaWaiter {
			continue
		}
		before := len(waiters)
		// A waiter has one message at a time.
		if waiters = slices.DeleteFunc(waiters, func(w inbox.Waiter) bool { return w.ID == m.Attempt.Waiter }); len(waiters) == before {
			// It leaves its receipt before it ends.
			err = errors.Join(err, o.CollectFrom(agent))
			if err == nil {
				err = IgnoreMoved(o.Requeue(m, "the command that was to print it ended first"))
			}
		}
	}
	for _, m := range mail {
		// No pane takes the person's mail, so an answer that its `ask` did not wait for goes to the popup.
		if m.ForPerson() && m.State == inbox.Queued && !o.waiting(agent, m.For) {
			_, markErr := o.Mark(m, inbox.Held, "it is for you to read")
			err = errors.Join(err, IgnoreMoved(markErr))
		}
	}
	for _, w := range o.heard(waiters) {
		for _, m := range released(mail) {
			if m.State != inbox.Queued || m.For != w.ID && (!w.Pull || o.waiting(agent, m.For)) {
				continue
			}
			_, claimErr := o.Claim(m, inbox.Attempt{Via: inbox.ViaWaiter, Waiter: w.ID})
			if !errors.Is(claimErr, ErrMoved) {
				err = errors.Join(err, claimErr)
				break
			}
		}
	}
	return err
}

// received finishes a message that a waiter has printed.
func (o *Office) received(receipt inbox.Slip) error {
	_, err := o.Store.Update(receipt.ID, func(m *inbox.Message) error {
		if m.State == inbox.Typing && m.Attempt.Via == inbox.ViaWaiter && m.Attempt.Waiter == receipt.Asker {
			m.State, m.Reason = inbox.Done, "printed by the command that waited for it"
		}
		return nil
	})
	if errors.Is(err, inbox.ErrNotFound) {
		return nil
	}
	return err
}

// Pullable reports whether a waiter has more mail coming to it at once, besides the message that it printed last.
func (o *Office) Pullable(agent inbox.Address, waiter, last string) (bool, error) {
	mail, err := o.Mail(agent)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(mail, func(m *inbox.Message) bool {
		return m.State == inbox.Typing && m.Attempt.Waiter == waiter && m.ID != last
	}) {
		return true, nil
	}
	brakes, err := o.Store.Brakes()
	return err == nil && !brakes.PausedFor(agent) && slices.ContainsFunc(released(mail), func(m *inbox.Message) bool {
		return m.State == inbox.Queued && !o.waiting(agent, m.For)
	}), err
}
