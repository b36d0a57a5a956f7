package main

import (
	"github.com/spf13/cobra"

	"rouse/inbox"
)

// newLaunch is the first process of a pane that rouse opens.
func newLaunch(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "launch NAME -- COMMAND...",
		Hidden: true,
		Args:   takes(2, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.Become(cmd.Context(), inbox.ParseAddress(args[0]), args[1:])
		},
	}
}
