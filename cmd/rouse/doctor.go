package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"rouse/internal/doctor"
)

func newDoctor(a *app) *cobra.Command {
	var overnight, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check tmux, the keys, the CLIs, the config and the daemon, and give a fix for what is wrong",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.catchUp(); err != nil {
				warn("%v", err)
			}
			findings := doctor.Examine(cmd.Context(), a.Host, overnight)
			var rows [][]string
			faults := 0
			for _, f := range findings {
				if rows = append(rows, []string{string(f.Level), f.Check, f.Detail}); f.Fix != "" {
					rows = append(rows, []string{"", "", "fix: " + f.Fix})
				}
				if f.Level == doctor.Fault {
					faults++
				}
			}
			var err error
			if asJSON {
				err = printJSON(findings)
			} else {
				err = printTable(rows)
			}
			if err == nil && faults > 0 {
				err = fmt.Errorf("%d fault(s)", faults)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&overnight, "overnight", false, "also list all that would stop an unattended run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}
