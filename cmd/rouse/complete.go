package main

import (
	"slices"

	"github.com/spf13/cobra"

	"rouse/inbox"
)

// completeAgent offers agents' names as a command's first argument.
func (a *app) completeAgent(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 && a.open() == nil {
		for _, agent := range a.Roster.Addresses() {
			names = append(names, agent.Name, agent.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeID offers the ids of recent mail in the given states, or in any.
func (a *app) completeID(states ...inbox.State) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		var ids []string
		if a.open() == nil {
			mail, _ := a.mail(recentInText)
			for _, m := range mail {
				if (states == nil || slices.Contains(states, m.State)) && !slices.Contains(args, m.ID) {
					ids = append(ids, cobra.CompletionWithDesc(m.ID, route(m)+": "+m.Summary(40)))
				}
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeCLI(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if a.open() == nil {
		for _, profile := range a.Profiles.All() {
			names = append(names, profile.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
