package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rouse/internal/standin"
	"rouse/internal/standin/demo"
)

// withoutState takes the place of the root's hook, which opens the user's own folders.
func withoutState(*cobra.Command, []string) {}

func newDemo(*app) *cobra.Command {
	return &cobra.Command{
		Use:              "demo",
		Short:            "Watch two scripted agents exchange mail on a private tmux server",
		Args:             cobra.NoArgs,
		PersistentPreRun: withoutState,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			return demo.Run(ctx, cmd.OutOrStdout(), term.IsTerminal(syscall.Stdin) && term.IsTerminal(syscall.Stdout))
		},
	}
}

func newStandin(*app) *cobra.Command {
	var options standin.Options
	cmd := &cobra.Command{
		Use:              "standin",
		Short:            "Run the scripted agent that the demo and the tests use",
		Hidden:           true,
		Args:             cobra.NoArgs,
		PersistentPreRun: withoutState,
		RunE:             func(*cobra.Command, []string) error { return standin.Run(options) },
	}
	cmd.Flags().StringVar(&options.Name, "name", "", "whose script to follow")
	cmd.Flags().StringVar(&options.ID, "id", "", "the id for a new conversation")
	cmd.Flags().StringVar(&options.Resume, "resume", "", "the id of a conversation to go on with")
	cmd.Flags().BoolVar(&options.OneShot, "once", false, "take one prompt from standard input")
	return cmd
}
