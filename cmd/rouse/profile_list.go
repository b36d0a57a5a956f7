package main

import (
	"strings"

	"github.com/spf13/cobra"

	"rouse/profiles"
)

type profileRow struct {
	Name    string         `json:"name"`
	Layer   profiles.Layer `json:"layer"`
	Path    string         `json:"path"`
	InForce bool           `json:"in_force"`
	Checked []string       `json:"checked"`
	Refused string         `json:"refused,omitempty"`
}

func newProfileList(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the profiles, where each comes from, and the CLI versions that it was checked on",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			var all []profileRow
			table := [][]string{{"CLI", "FROM", "STATUS", "CHECKED ON", "FILE"}}
			for _, e := range a.Profiles.Entries() {
				row := profileRow{Name: e.Name, Layer: e.Layer, Path: e.Path, InForce: e.InForce, Checked: []string{}}
				if e.Profile != nil {
					row.Checked = append(row.Checked, e.Profile.Checked...)
				}
				if e.Refusal != nil {
					row.Refused = e.Refusal.Error()
				}
				all = append(all, row)
				table = append(table, []string{e.Name, string(e.Layer), row.status(), strings.Join(row.Checked, " "), e.Path})
			}
			if asJSON {
				return printJSON(all)
			}
			err := printTable(table)
			for _, problem := range a.Profiles.Problems() {
				warn("%v", problem)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (r profileRow) status() string {
	switch {
	case r.Refused != "" && r.InForce && r.Layer != profiles.Bundled:
		return "refused; last good in force"
	case r.Refused != "":
		return "refused"
	case r.InForce:
		return "in force"
	}
	return "overridden"
}
