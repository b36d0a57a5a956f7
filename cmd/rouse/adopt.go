package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/session"
)

func newAdopt(a *app) *cobra.Command {
	var r session.Request
	var pane string
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "adopt [NAME [--pane ID] | --all] [--mode M]",
		Short: "Take over a running pane, or with no arguments list those that could be",
		Args:  takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all && (len(args) > 0 || pane != "") {
				return errors.New("--all takes no name and no --pane")
			}
			if err := errors.Join(a.manage(), normalize(&r, a.Dirs)); err != nil {
				return err
			}
			found, err := a.Candidates(cmd.Context())
			if err != nil {
				return err
			}
			if !all && len(args) == 0 && pane == "" {
				return printCandidates(found, asJSON)
			}
			if !all {
				if found, err = a.pick(found, pane); err != nil {
					return err
				}
			}
			if len(found) == 0 {
				return errNoCandidate
			}
			var errs []error
			for _, c := range found {
				if r.Name = a.FreeName(c); len(args) > 0 {
					r.Name = args[0]
				}
				agent, err := a.Adopt(cmd.Context(), c, r)
				if errs = append(errs, err); err == nil {
					fmt.Println(whereabouts(agent))
					a.wakeDaemon()
				}
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().StringVar(&pane, "pane", "", "the pane's `id`, such as %3 (default: the only candidate, or the only one in this project)")
	cmd.Flags().BoolVar(&all, "all", false, "adopt every candidate, named after its CLI within its project")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the candidates as JSON")
	policyFlags(cmd, &r)
	return cmd
}

var errNoCandidate = errors.New("no pane runs a known CLI that is not an agent already")

// pick narrows the candidates down to the one that is meant, if there is any.
func (a *app) pick(found []session.Candidate, pane string) ([]session.Candidate, error) {
	keep := func(meant func(session.Candidate) bool) []session.Candidate {
		return slices.DeleteFunc(slices.Clone(found), func(c session.Candidate) bool { return !meant(c) })
	}
	if pane != "" {
		pane = "%" + strings.TrimPrefix(pane, "%")
		if found = keep(func(c session.Candidate) bool { return c.Pane == pane }); len(found) == 0 {
			return nil, fmt.Errorf("pane %s does not exist, is an agent already, or has no known CLI in the foreground; `rouse adopt` lists the candidates", pane)
		}
	}
	if len(found) > 1 {
		if found = keep(func(c session.Candidate) bool { return c.Project == a.project() }); len(found) != 1 {
			return nil, errors.New("several panes could be meant; `rouse adopt` lists them, and --pane picks one")
		}
	}
	return found, nil
}

func printCandidates(found []session.Candidate, asJSON bool) error {
	if asJSON {
		return printJSON(append([]session.Candidate{}, found...))
	}
	if len(found) == 0 {
		fmt.Fprintln(os.Stderr, errNoCandidate)
		return nil
	}
	rows := [][]string{{"PANE", "CLI", "PROJECT", "FOLDER"}}
	for _, c := range found {
		rows = append(rows, []string{c.Pane, c.CLI, c.Project, c.Dir})
	}
	return printTable(rows)
}
