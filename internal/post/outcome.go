package post

import (
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
)

// advance changes a message if it is still in the state and on the attempt in which the caller read it.
func (o *Office) advance(m *inbox.Message, change func(inbox.Tx, *inbox.Message) error) (now *inbox.Message, err error) {
	err = o.Store.Locked(func(tx inbox.Tx) error {
		now, err = tx.Update(m.ID, func(now *inbox.Message) error {
			if now.State != m.State || now.Attempt.Number != m.Attempt.Number {
				return ErrMoved
			}
			return change(tx, now)
		})
		return err
	})
	return now, err
}

// Mark moves m to a state that needs nothing else done.
func (o *Office) Mark(m *inbox.Message, state inbox.State, reason string) (*inbox.Message, error) {
	return o.advance(m, func(_ inbox.Tx, m *inbox.Message) error {
		m.State, m.Reason = state, reason
		return nil
	})
}

// Amend changes what is recorded of m's present attempt.
func (o *Office) Amend(m *inbox.Message, change func(*inbox.Message)) (*inbox.Message, error) {
	return o.advance(m, func(_ inbox.Tx, m *inbox.Message) error {
		change(m)
		return nil
	})
}

// Requeue takes back a claim that provably came to nothing, and the wake that it spent.
func (o *Office) Requeue(m *inbox.Message, reason string) error {
	_, err := o.advance(m, func(tx inbox.Tx, m *inbox.Message) error { return requeue(tx, m, reason) })
	return err
}

func requeue(tx inbox.Tx, m *inbox.Message, reason string) error {
	if m.State, m.Reason = inbox.Queued, reason; m.Attempt.Continue {
		m.State = inbox.Interrupted
	}
	if m.State != inbox.Queued || m.Release != inbox.ByPolicy {
		return nil
	}
	return tx.SetBrakes(func(b *inbox.Brakes) {
		agent := m.Recipient().String()
		b.Wakes[agent] = slices.DeleteFunc(b.Wakes[agent], m.Attempt.At.Equal)
	})
}

// Finish records that m's turn has ended. Its replies are taken in first, so that whoever sees it done sees them too.
func (o *Office) Finish(m *inbox.Message, reason string) error {
	if err := o.CollectFrom(m.Recipient()); err != nil {
		return err
	}
	_, err := o.Mark(m, inbox.Done, reason)
	return err
}

// Abandon is Finish for a turn that the person ended.
func (o *Office) Abandon(m *inbox.Message, reason string) error {
	m, err := o.Amend(m, func(m *inbox.Message) { m.Abandoned = true })
	if err != nil {
		return err
	}
	return o.Finish(m, reason)
}

// Fail gives up on m and tells its sender.
func (o *Office) Fail(m *inbox.Message, reason string) error {
	_, err := o.advance(m, func(tx inbox.Tx, m *inbox.Message) error { return o.fail(tx, m, reason) })
	return err
}

func (o *Office) fail(tx inbox.Tx, m *inbox.Message, reason string) error {
	m.State, m.Reason = inbox.Failed, reason
	return o.bounce(tx, m, reason)
}

// Interrupt records that m's turn died. It is told to continue after a back-off, until its retries are spent.
func (o *Office) Interrupt(m *inbox.Message, reason string) error {
	return o.again(m, reason, func(_ inbox.Tx, m *inbox.Message) error {
		m.State, m.Reason = inbox.Interrupted, reason
		return nil
	})
}

// Defer is Requeue after a back-off, until m's retries are spent.
func (o *Office) Defer(m *inbox.Message, reason string) error {
	return o.again(m, reason, func(tx inbox.Tx, m *inbox.Message) error { return requeue(tx, m, reason) })
}

func (o *Office) again(m *inbox.Message, reason string, change func(inbox.Tx, *inbox.Message) error) error {
	const growth, longest = 6, 30 * time.Minute
	limits := o.Settings().Limits
	_, err := o.advance(m, func(tx inbox.Tx, m *inbox.Message) error {
		if m.Retries >= limits.Retries {
			return o.fail(tx, m, fmt.Sprintf("%s, after %d retries", reason, m.Retries))
		}
		m.RetryAt = time.Now().Add(Backoff(limits.Backoff.Duration, growth, m.Retries, longest))
		m.Retries++
		return change(tx, m)
	})
	return err
}

// Suspend records that m's turn was stopped by something that will pass, such as a usage limit. It costs no retry.
func (o *Office) Suspend(m *inbox.Message, reason string) error {
	_, err := o.Mark(m, inbox.Interrupted, reason)
	return err
}

// Backoff is first, multiplied by growth n times, and at most longest.
func Backoff(first time.Duration, growth, n int, longest time.Duration) time.Duration {
	for ; n > 0 && first < longest; n-- {
		first *= time.Duration(growth)
	}
	return min(first, longest)
}
