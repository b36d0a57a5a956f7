package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"rouse/inbox"
)

func newReject(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:               "reject ID [REASON]",
		Short:             "Drop mail that has not been delivered; a reason goes back to its sender",
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeID(inbox.Held, inbox.Queued, inbox.Uncertain, inbox.Interrupted),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.decide(args[:1], func(m *inbox.Message) error { return a.Reject(m, cmp.Or(reason, strings.Join(args[1:], " "))) })
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "the `reason`, as a flag")
	return cmd
}
