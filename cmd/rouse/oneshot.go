package main

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// newOneShot is the runner that the daemon starts for each one-shot.
func newOneShot(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    "oneshot ID",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.personOnly(); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			return a.RunOneShot(ctx, args[0])
		},
	}
}
