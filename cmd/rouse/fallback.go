package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newFallback(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "fallback NAME",
		Short:             "Save an agent's screen, close its pane, and go on by one-shot in the same conversation",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			agent, err := a.agent(args[0])
			if err != nil {
				return err
			}
			saved, err := a.FallBack(cmd.Context(), agent.Address)
			if err != nil {
				return err
			}
			a.wakeDaemon()
			fmt.Printf("%s: mail goes by one-shot until `rouse up %s`; its screen is in %s\n", agent, agent.Name, saved)
			return nil
		},
	}
}
