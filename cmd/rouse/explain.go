package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
)

func newExplain(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "explain NAME",
		Short:             "Show the rules that were tried on an agent's screen, and the rows that decided it",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			agent, err := a.agent(args[0])
			if err != nil {
				return err
			}
			s, err := a.status(cmd)
			if err != nil {
				return err
			}
			state, reason := profiles.Exited, "it is down"
			for _, r := range s.Agents {
				if r.Address() == agent.Address {
					state, reason = r.State, r.Reason
				}
			}
			if agent.Life != roster.Live {
				fmt.Println(verdictLine(agent, state, reason))
				return nil
			}
			sight, err := a.See(cmd.Context(), agent)
			if err != nil {
				return err
			}
			if sight.State != state {
				state, reason = sight.State, cmp.Or(sight.Reason, sight.Obstacle())
			}
			if fmt.Println(verdictLine(agent, state, reason)); sight.Screen == nil {
				return nil
			}
			profile, err := a.Profiles.Get(agent.CLI)
			if err != nil {
				return err
			}
			fmt.Printf("profile %s (%s), pane %s\n\n", profile.Name, cmp.Or(profile.Path, "bundled"), agent.Pane)
			return printSteps(profile.Explain(sight.Screen), sight.Rule, sight.Screen.Lines())
		},
	}
}

func verdictLine(agent *roster.Agent, state profiles.State, reason string) string {
	if reason == "" {
		return fmt.Sprintf("%s: %s", agent, state)
	}
	return fmt.Sprintf("%s: %s, %s", agent, state, text.Line(reason))
}

// printSteps lists the rules, and then the screen with a mark on each row that the deciding one read.
func printSteps(steps []profiles.Step, deciding string, lines []string) error {
	rows := [][]string{{"RULE", "STATE", "RESULT"}}
	var read []int
	for _, step := range steps {
		result := "matched"
		if !step.Matched {
			result = "failed: " + step.Failed
		}
		if rows = append(rows, []string{step.Rule, string(step.State), result}); step.Rule == deciding {
			read = step.Rows
		}
	}
	if err := printTable(rows); err != nil {
		return err
	}
	fmt.Printf("\nthe screen, with > on the rows that %q read:\n", deciding)
	for i, line := range lines {
		if mark := " "; slices.Contains(read, i) || text.Line(line) != "" {
			if slices.Contains(read, i) {
				mark = ">"
			}
			fmt.Printf("%s %3d %s\n", mark, i, text.Clean(line))
		}
	}
	return nil
}
