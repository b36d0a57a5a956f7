package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"rouse/internal/daemon"
)

func newDaemon(a *app) *cobra.Command {
	var kept bool
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Run the daemon in the foreground; commands start it by themselves when they need it",
		Args:  unknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// One that comes back after a crash must not be kept down by a config that has gone bad since.
			if err := a.manage(); err != nil && (!kept || a.caller().Inside) {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
			defer stop()
			err := daemon.Run(ctx, a.Host, kept)
			if errors.Is(err, daemon.ErrOutdated) {
				return syscall.Exec(a.Rouse, os.Args, os.Environ())
			}
			if kept && ctx.Err() != nil && err == nil {
				// Only `daemon stop` is for good, and the next daemon sees if this was that.
				return exitError{128 + int(syscall.SIGTERM), errors.New("stopped by a signal")}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&kept, "kept", false, "")
	_ = cmd.Flags().MarkHidden("kept")
	cmd.AddCommand(&cobra.Command{
		Use:   "start",
		Short: "Start the daemon in the background, if it is not running",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			return daemon.Ensure(a.Host)
		},
	}, &cobra.Command{
		Use:   "stop",
		Short: "Stop the daemon; agents keep running, and mail waits",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if err := a.personOnly(); err != nil {
				return err
			}
			was, err := daemon.Stop(a.Dirs)
			if !was {
				fmt.Println("no daemon is running")
			}
			return err
		},
	})
	return cmd
}
