package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/post"
)

// letter is what `send`, `ask` and `reply` take.
type letter struct {
	inbox.Slip
	from, file string
	timeout    time.Duration
}

func (l *letter) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.file, "file", "", "take the text from this `file`")
	cmd.Flags().StringVar(&l.from, "from", "", "send as this `name`; such mail goes through policy")
	cmd.Flags().StringVar(&l.Subject, "subject", "", "a one-line `subject`")
	cmd.Flags().StringVar(&l.CorrelationID, "correlation-id", "", "an `id` of yours, which replies carry too")
	cmd.Flags().BoolVar(&l.Urgent, "urgent", false, "go to the front of the queue")
}

func (l *letter) threadFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.ReplyTo, "reply-to", "", "the `id` of the message that this answers")
	cmd.Flags().DurationVar(&l.timeout, "timeout", time.Hour, "wait for at most this `long`")
}

func newSend(a *app) *cobra.Command {
	var l letter
	var wait bool
	cmd := &cobra.Command{
		Use:               "send NAME TEXT|-|--file F",
		Short:             `Store a message for an agent, NAME@host, a pattern such as "ledger/*", or "person", and print its id`,
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, recipients, err := a.address(&l, args)
			if err != nil {
				return err
			}
			return s.send(cmd.Context(), l, recipients, wait)
		},
	}
	l.flags(cmd)
	l.threadFlags(cmd)
	cmd.Flags().BoolVar(&wait, "wait", false, "return once the agent's turn on it has ended")
	return cmd
}

// address reads a letter's body, and works out who it is from and for.
func (a *app) address(l *letter, args []string) (s sender, to []inbox.Address, err error) {
	name := args[0]
	s, err = a.sender(l.from, func() string {
		if to, err := a.Resolve(name, a.project); err == nil && to.Project != "" {
			return to.Project
		}
		return a.project()
	})
	if err != nil {
		return s, nil, err
	}
	if to, err = s.recipients(name); err != nil {
		return s, nil, err
	}
	l.Body, err = readBody(args[1:], l.file)
	return s, to, err
}

func (s sender) recipients(name string) ([]inbox.Address, error) {
	project := func() string {
		if s.Project != "" {
			return s.Project
		}
		return s.project()
	}
	if far, remote, err := post.ParseRemote(name); remote {
		return []inbox.Address{{Name: far.Who + "@" + far.Host}}, err
	}
	if strings.ContainsAny(name, "*?[") {
		found := slices.DeleteFunc(s.Match(name, project()), func(a inbox.Address) bool { return a == s.Address })
		if len(found) == 0 {
			return nil, fmt.Errorf("no agent matches %q", name)
		}
		return found, nil
	}
	to, err := s.Resolve(name, project)
	if err != nil && !s.inside {
		enrolling := s.Enroll(name)
		if to, err = s.Resolve(name, project); err != nil {
			err = cmp.Or(enrolling, err)
		}
	}
	return []inbox.Address{to}, err
}

func (s sender) send(ctx context.Context, l letter, recipients []inbox.Address, wait bool) error {
	var errs []error
	var exchanges []*exchange
	for _, l.To = range recipients {
		l.ID = inbox.NewID()
		if wait {
			x, err := s.begin(l.To, l.ID)
			if err != nil {
				return err
			}
			defer x.done()
			exchanges = append(exchanges, x)
		}
		m, err := s.post(l.Slip)
		if err != nil {
			return err
		}
		fmt.Println(l.ID)
		errs = append(errs, s.outcome(m))
	}
	if err := errors.Join(errs...); err != nil || !wait {
		return err
	}
	return s.until(ctx, l.timeout, func() (bool, error) {
		for _, x := range exchanges {
			if m, err := x.progress(); err != nil || m == nil || m.State != inbox.Done {
				return false, err
			}
		}
		return true, nil
	}, exchanges[0].timedOut)
}
