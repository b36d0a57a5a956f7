package main

import (
	"github.com/spf13/cobra"

	"rouse/inbox"
)

func newRetry(a *app) *cobra.Command {
	var submit, delivered bool
	cmd := &cobra.Command{
		Use:               "retry ID...",
		Short:             "Send an uncertain or failed message again, or settle it another way",
		Args:              takes(1, -1),
		ValidArgsFunction: a.completeID(inbox.Uncertain, inbox.Failed, inbox.Interrupted),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.decide(ids, func(m *inbox.Message) error {
				switch {
				case submit:
					return a.Submit(cmd.Context(), m)
				case delivered:
					return a.Settle(m)
				}
				return a.Retry(m)
			})
		},
	}
	cmd.Flags().BoolVar(&submit, "submit", false, "only press Enter, if the input holds this message alone")
	cmd.Flags().BoolVar(&delivered, "delivered", false, "send nothing, and mark it as delivered")
	cmd.MarkFlagsMutuallyExclusive("submit", "delivered")
	return cmd
}
