package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newDown(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "down NAME",
		Short:             "Stop a launched agent, or let go of an adopted one; its mail and conversation are kept",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.personOnly(); err != nil {
				return err
			}
			agent, err := a.agent(args[0])
			if err != nil {
				return err
			}
			if err := a.Down(cmd.Context(), agent.Address); err != nil {
				return err
			}
			if agent.Adopted {
				fmt.Printf("%s: released, and left running\n", agent)
			} else {
				fmt.Printf("%s: stopped\n", agent)
			}
			return nil
		},
	}
}
