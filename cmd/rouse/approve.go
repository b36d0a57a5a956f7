package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/text"
)

func newApprove(a *app) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:               "approve ID...",
		Short:             "Release held mail; mail for you is marked as read",
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeID(inbox.Held),
		RunE: func(_ *cobra.Command, ids []string) error {
			return a.decide(ids, func(m *inbox.Message) error {
				if m.State == inbox.Uncertain {
					return fmt.Errorf("%s is uncertain, not held; `rouse retry --help` gives the ways to settle it", m.ID)
				}
				if to == "" {
					return a.Approve(m)
				}
				agent, err := a.agent(to)
				if err != nil {
					return err
				}
				return a.Forward(m, agent.Address)
			})
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "pass it on to this `agent` instead, such as a reply that came to you")
	return cmd
}

// decide applies a person's decision to each message, and prints what became of it.
func (a *app) decide(ids []string, decision func(*inbox.Message) error) error {
	if err := a.manage(); err != nil {
		return err
	}
	var errs []error
	for _, id := range ids {
		m, err := a.message(id)
		if err == nil {
			err = decision(m)
		}
		if err == nil {
			a.wakeDaemon()
			m, err = a.Store.Get(id)
		}
		if errs = append(errs, err); err == nil {
			fmt.Printf("%s %s: %s\n", m.ID, text.Line(route(m)), m.State)
		}
	}
	return errors.Join(errs...)
}
