package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"rouse/inbox"
)

func newAsk(a *app) *cobra.Command {
	var l letter
	cmd := &cobra.Command{
		Use:   "ask NAME TEXT|-|--file F",
		Short: "Send a message, wait for its reply, and print that",
		Long: `Send a message, wait for its reply, and print that.

Exit codes: 3 rejected, 4 timed out, 5 the turn ended with no reply,
6 failed or answered with BLOCKED, 7 the agent is itself waiting for the asker.`,
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, to, err := a.address(&l, args)
			if err != nil {
				return err
			}
			if len(to) != 1 {
				return errors.New("ask takes one agent, and the pattern matches several")
			}
			l.ID, l.To = inbox.NewID(), to[0]
			x, err := s.begin(l.To, l.ID)
			if err != nil {
				return err
			}
			defer x.done()
			l.Asker = l.ID
			m, err := s.post(l.Slip)
			if err := errors.Join(err, s.outcome(m)); err != nil {
				return err
			}
			return s.until(cmd.Context(), l.timeout, x.answered, x.timedOut)
		},
	}
	l.flags(cmd)
	l.threadFlags(cmd)
	return cmd
}

// answered prints the reply if it has come.
func (x *exchange) answered() (bool, error) {
	question, err := x.progress()
	if question == nil || question.Reply == "" {
		// An agent that pulled the question may still be at work on it.
		if question != nil && question.State == inbox.Done && question.Attempt.Via != inbox.ViaWaiter {
			err = exitError{exitNoReply, fmt.Errorf("%s did not reply to %s: %s", question.To, question.ID, question.Reason)}
		}
		return false, err
	}
	reply, err := x.Store.Get(question.Reply)
	if err != nil {
		return false, nil //nolint:nilerr // it is stored just after it is linked
	}
	if reply.State == inbox.Rejected {
		return false, exitError{exitRejected, fmt.Errorf("the reply to %s was rejected: %s", question.ID, reply.Reason)}
	}
	if reply.Attempt.Via == inbox.ViaPane {
		return false, exitError{exitNoReply, fmt.Errorf("the turn that asked has ended, so the reply comes as the message %s", reply.ID)}
	}
	printed, err := x.take(x.id, new(string), func(m *inbox.Message) (string, error) { return m.Body, nil })
	if printed && err == nil && reply.Verb == inbox.VerbBlocked {
		err = exitError{exitFailed, fmt.Errorf("%s is blocked", question.To)}
	}
	return printed, err
}
