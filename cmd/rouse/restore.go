package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func newRestore(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore",
		Short: "Bring every agent back on its own conversation, after tmux or the machine restarted",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			restored := a.Restore(cmd.Context())
			a.wakeDaemon()
			if len(restored) == 0 {
				fmt.Println("no agent has lost its tmux server")
			}
			var errs []error
			for i, r := range restored {
				agent, err := a.Roster.Get(r.Agent)
				if err = errors.Join(r.Err, err); err != nil {
					errs = append(errs, err)
					continue
				}
				if fmt.Println(whereabouts(agent)); len(r.Missing) > 0 {
					warn("%s had variables that are not set now: %s", agent, strings.Join(r.Missing, " "))
				}
				if i == len(restored)-1 {
					sayHowToAttach(agent)
				}
			}
			return errors.Join(errs...)
		},
	}
}
