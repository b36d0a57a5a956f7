package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"rouse/inbox"
	"rouse/internal/daemon"
	"rouse/internal/post"
	"rouse/session/roster"
)

// sender is who a command's mail is from, and how it reaches the store.
type sender struct {
	*app
	inbox.Address
	box    post.Box // where it waits, and where an agent leaves its mail
	inside bool
}

// sender works out who is sending. claimed is the --from flag, and near is the project that a bare one means first.
func (a *app) sender(claimed string, near func() string) (sender, error) {
	caller := a.caller()
	s := sender{app: a, Address: inbox.Person, box: a.Outbox(inbox.Person), inside: caller.Inside}
	if caller.Agent != nil {
		s.Address = caller.Agent.Address
	} else if caller.Inside {
		s.Address = inbox.Address{Name: caller.CLI}
	}
	if claimed != "" {
		var err error
		if s.Address, err = a.claimedSender(claimed, near); err != nil {
			return s, err
		}
	}
	if !caller.Inside {
		if _, err := a.Config.Get(); err != nil {
			return s, err
		}
		return s, a.Make()
	}
	if own := caller.Agent; own != nil && !own.Adopted {
		if s.box = a.Outbox(own.Address); s.Address != own.Address {
			return s, fmt.Errorf("this is %s, which cannot speak for %s", own.Name, s.Name)
		}
		return s, nil
	}
	if s.Reserved() {
		return s, fmt.Errorf("an agent cannot speak for %s (%s)", s.Name, caller.Sign)
	}
	var err error
	s.box, err = a.SharedBox()
	return s, err
}

// claimedSender takes a name that is no agent's, such as "ci", as a sender in no project.
func (a *app) claimedSender(name string, near func() string) (inbox.Address, error) {
	address, err := a.Resolve(name, near)
	if bare := inbox.ParseAddress(name); errors.Is(err, roster.ErrUnknown) && bare.Project == "" && !bare.Reserved() {
		return bare, inbox.CheckName(bare.Name)
	}
	return address, err
}

// post stores a slip's message, and returns it as stored. An agent can only leave it for the daemon,
// so the result is nil if that does not take it in at once.
func (s sender) post(slip inbox.Slip) (*inbox.Message, error) {
	slip.From, slip.ID = s.Address, cmp.Or(slip.ID, inbox.NewID())
	m := slip.Message()
	if !s.inside {
		if s.Address == inbox.Person {
			m.Origin = inbox.FromPerson
		}
		if err := s.route(m); err != nil {
			return nil, err
		}
		if err := s.Accept(m); err != nil {
			return nil, err
		}
		s.wakeDaemon()
		return m, nil
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	if err := s.box.Put(slip); err != nil {
		return nil, err
	}
	const patience = 2 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && daemon.Running(s.Dirs); time.Sleep(2 * time.Millisecond) {
		if m, err := s.Store.Get(slip.ID); err == nil {
			return m, nil
		}
	}
	warn("the daemon has not taken it in yet; it waits in %s", s.box.Drop)
	return nil, nil //nolint:nilnil // documented above
}

// wait announces that this command waits for mail, until done is called.
func (s sender) wait(w inbox.Waiter) (done func(), err error) {
	if w.Inside = s.inside; !s.inside {
		if err := os.MkdirAll(string(s.box.Drop), 0o700); err != nil {
			return nil, err
		}
	}
	return s.box.Wait(w)
}

// outcome tells the sender what it would not expect of mail that was just stored.
func (s sender) outcome(m *inbox.Message) error {
	if m == nil {
		return nil
	}
	switch agent, err := s.Roster.Get(m.Recipient()); {
	case m.State == inbox.Rejected:
		return exitError{exitRejected, fmt.Errorf("%s was refused: %s", m.ID, m.Reason)}
	case m.State == inbox.Held && !m.ForPerson():
		warn("%s is held for the person: %s", m.ID, m.Reason)
	case err == nil && agent.Life == roster.Down:
		warn("%s is down; this waits for `rouse up %s`", agent.Name, agent.Name)
	}
	return nil
}
