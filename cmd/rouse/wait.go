package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
)

// The exit codes of the commands that wait.
const (
	exitRejected = 3
	exitTimedOut = 4
	exitNoReply  = 5
	exitFailed   = 6
	exitCycle    = 7
)

// exchange is a message whose sender waits for what comes of it.
type exchange struct {
	sender
	id   string // of the message, and of its waiter
	done func()
}

// begin announces the wait for a message that is about to be sent.
func (s sender) begin(to inbox.Address, id string) (*exchange, error) {
	done, err := s.wait(inbox.Waiter{ID: id, Agent: s.Address, On: to})
	if err != nil {
		return nil, err
	}
	// Announcing first means that of two agents who ask each other at once, at least one sees the other.
	if cycle := s.Cycle(s.Address, to); cycle != nil {
		done()
		names := []string{s.Name}
		for _, agent := range cycle {
			names = append(names, agent.Name)
		}
		return nil, exitError{exitCycle, fmt.Errorf("this would wait for ever: %s; answer first, or use `send`", strings.Join(names, " waits for "))}
	}
	return &exchange{s, id, done}, nil
}

// progress returns the message, nil if it is not stored yet, and an error if it has come to a bad end.
func (x *exchange) progress() (*inbox.Message, error) {
	m, err := x.Store.Get(x.id)
	switch {
	case errors.Is(err, inbox.ErrNotFound):
		return nil, nil //nolint:nilnil // documented above
	case err != nil:
		return nil, err
	case m.State == inbox.Rejected:
		return m, exitError{exitRejected, fmt.Errorf("%s was rejected: %s", m.ID, m.Reason)}
	case m.State == inbox.Failed, m.State == inbox.Done && m.Abandoned && m.Reply == "":
		return m, exitError{exitFailed, fmt.Errorf("%s failed: %s", m.ID, m.Reason)}
	}
	return m, nil
}

func (x *exchange) timedOut(after time.Duration) error {
	state := "not taken in yet"
	if m, _ := x.progress(); m != nil {
		state = "still " + string(m.State)
	}
	return exitError{exitTimedOut, fmt.Errorf("timed out after %s; %s is %s, and stays in the queue", after, x.id, state)}
}

// until tests a condition whenever mail changes, at no cost in between. A timeout of zero is none.
func (s sender) until(ctx context.Context, timeout time.Duration, met func() (bool, error), timedOut func(time.Duration) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	err := s.Store.Watch(ctx, func(*inbox.Message) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return err
	}
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	for recheck := time.Tick(5 * time.Second); ; {
		if ok, err := met(); ok || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-recheck:
		case <-expired:
			return timedOut(timeout)
		}
	}
}

// take prints what the daemon has handed to a waiter, if anything, and acknowledges it.
// seen is the last message that it printed, which stays handed over until the receipt is in.
func (s sender) take(waiter string, seen *string, format func(*inbox.Message) (string, error)) (bool, error) {
	mail, err := s.Mail(s.Address)
	for _, m := range mail {
		if m.State != inbox.Typing || m.Attempt.Waiter != waiter || m.ID == *seen {
			continue
		}
		out, err := format(m)
		if err == nil {
			_, err = fmt.Println(strings.TrimSuffix(text.Clean(out), "\n"))
		}
		if err != nil {
			return false, err
		}
		*seen = m.ID
		if err := s.box.Put(inbox.Slip{ID: m.ID, Receipt: true, Asker: waiter}); err != nil || s.inside {
			return true, err
		}
		return true, s.Collect(s.box)
	}
	return false, err
}
