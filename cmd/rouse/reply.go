package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/post"
)

func newReply(a *app) *cobra.Command {
	var l letter
	cmd := &cobra.Command{
		Use:               "reply ID TEXT|-|--file F",
		Short:             "Answer a message, and print the answer's id",
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeID(),
		RunE: func(cmd *cobra.Command, args []string) error {
			parent, err := a.message(args[0])
			if err != nil {
				return err
			}
			// An agent that we cannot tell apart is taken to be the one that the message was for.
			if caller := a.caller(); caller.Inside && caller.Agent == nil && l.from == "" {
				if agent, err := a.Roster.Get(parent.Recipient()); err == nil && agent.Adopted {
					l.from = agent.String()
				}
			}
			s, err := a.sender(l.from, func() string { return parent.ToProject })
			if err != nil {
				return err
			}
			body, err := readBody(args[1:], l.file)
			if err != nil {
				return err
			}
			slip := post.Reply(parent, body)
			if s.Address == parent.Sender() {
				slip.To = parent.Recipient() // a second thought on one's own mail
			}
			slip.Subject, slip.CorrelationID, slip.Urgent = cmp.Or(l.Subject, slip.Subject), l.CorrelationID, l.Urgent
			if slip.To == inbox.Person && s.Address == inbox.Person {
				return fmt.Errorf("%s is a notice, and nobody reads an answer to it", parent.ID)
			}
			l.Slip = slip
			return s.send(cmd.Context(), l, []inbox.Address{slip.To}, false)
		},
	}
	l.flags(cmd)
	return cmd
}
