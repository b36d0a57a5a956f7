package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/session/roster"
)

func newPause(a *app) *cobra.Command {
	var now bool
	cmd := &cobra.Command{
		Use:               "pause [NAME|PROJECT]",
		Short:             "Type and launch nothing new: for everyone, one project or one agent",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			// The kill switch works whatever state the config is in.
			if err := errors.Join(a.personOnly(), a.Make()); err != nil {
				return err
			}
			scope, err := a.scope(args)
			if err != nil {
				return err
			}
			if err := a.Pause(cmd.Context(), scope); err != nil {
				return err
			}
			fmt.Println("paused", describeScope(scope))
			if now {
				fmt.Printf("ended %d one-shot(s)\n", a.StopOneShots(cmd.Context(), scope))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&now, "now", false, "also end the one-shots that are running; they continue after resume")
	return cmd
}

func newResume(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "resume [NAME|PROJECT]",
		Short:             "Lift a pause, a LOWQUOTA, or the wait for a usage limit",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			scope, err := a.scope(args)
			if err != nil {
				return err
			}
			if err := a.Resume(scope); err != nil {
				return err
			}
			a.wakeDaemon()
			brakes, err := a.Store.Brakes()
			if err != nil {
				return err
			}
			for _, wider := range brakes.Paused {
				if inbox.ParseAddress(scope).Matches(wider, "") {
					return fmt.Errorf("the pause of %s still covers it; resume that", describeScope(wider))
				}
			}
			fmt.Println("resumed", describeScope(scope))
			return nil
		},
	}
}

// scope reads "backend", "ledger/backend", "ledger" or "ledger/*". An agent's name goes before a project's.
func (a *app) scope(args []string) (string, error) {
	if len(args) == 0 || args[0] == inbox.Everything {
		return inbox.Everything, nil
	}
	agent, err := a.agent(args[0])
	if err == nil {
		return agent.String(), nil
	}
	project := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(args[0]), "*"), "/")
	if errors.Is(err, roster.ErrUnknown) && slices.ContainsFunc(a.Roster.Addresses(), func(known inbox.Address) bool { return known.Project == project }) {
		return project + "/*", nil
	}
	return "", err
}

func describeScope(scope string) string {
	if scope == inbox.Everything {
		return "everything"
	}
	return scope
}
