package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/daemon"
	"rouse/internal/text"
	"rouse/session/roster"
	"rouse/session/tmux"
)

func newPlugin(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "plugin", Short: "Load or unload the tmux keys; rouse.tmux loads them for you", Args: unknownCommand}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	add := func(use, short string, do func(context.Context, tmux.Server) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.personOnly(); err != nil {
				return err
			}
			server, err := tmux.Find(cmd.Context())
			if errors.Is(err, tmux.ErrNoServer) {
				return errors.New("no tmux server is running")
			} else if err != nil {
				return err
			}
			return do(cmd.Context(), server)
		}}
		cmd.AddCommand(sub)
		return sub
	}
	add("load", "Bind the keys that are free, and start the daemon if there are agents", a.loadPlugin)
	add("unload", "Free the keys, and unset rouse's options", func(ctx context.Context, server tmux.Server) error { return server.Unbind(ctx) })
	var client int
	pause := add("pause", "Pause everything, or lift that pause, and say so in tmux", func(ctx context.Context, server tmux.Server) error {
		_ = server.OwnKeys(ctx, client) // at worst, mail waits for the keyboard to be quiet
		said, err := a.togglePause(ctx, inbox.Everything)
		if err != nil {
			said = err.Error()
		}
		return server.Tell(ctx, "rouse: "+text.Line(said))
	})
	clientFlag(pause, &client)
	return cmd
}

// clientFlag takes the pid that a tmux key passes.
func clientFlag(cmd *cobra.Command, pid *int) {
	cmd.Flags().IntVar(pid, tmux.ClientFlag, 0, "")
	_ = cmd.Flags().MarkHidden(tmux.ClientFlag)
}

func (a *app) loadPlugin(ctx context.Context, server tmux.Server) error {
	bound := server.Bind(ctx, a.Rouse)
	if !slices.ContainsFunc(a.Roster.All(), func(agent *roster.Agent) bool { return agent.Life != roster.Down }) {
		return bound
	}
	if err := a.manage(); err != nil {
		return errors.Join(bound, err)
	}
	return errors.Join(bound, daemon.Ensure(a.Host))
}

// togglePause pauses a scope or lifts its pause, and says which. Like `pause`, it works whatever state the config is in.
func (a *app) togglePause(ctx context.Context, scope string) (string, error) {
	if err := a.Make(); err != nil {
		return "", err
	}
	brakes, err := a.Store.Brakes()
	if err != nil {
		return "", err
	}
	if !slices.Contains(brakes.Paused, scope) {
		return "paused " + describeScope(scope), a.Pause(ctx, scope)
	}
	if err := a.manage(); err != nil {
		return "", err
	}
	if err := a.Unpause(scope); err != nil {
		return "", err
	}
	said := "resumed " + describeScope(scope)
	if len(brakes.Paused) > 1 {
		said = "lifted the pause of " + describeScope(scope) + "; other pauses remain"
	}
	return said, daemon.Ensure(a.Host)
}
