package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
)

func newLog(a *app) *cobra.Command {
	var task, agent string
	var since time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log [ID] [--task T] [--agent NAME]",
		Short: "Show every change of state, with who released what, oldest first",
		Args:  takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			who := ""
			if agent != "" {
				address, err := a.claimedSender(agent, a.project)
				if who = address.String(); err != nil {
					return err
				}
			}
			var from time.Time
			if since > 0 {
				from = time.Now().Add(-since)
			}
			id := strings.Join(args, "")
			entries := []inbox.Entry{}
			for e, err := range a.Store.Journal(from) {
				if err != nil {
					return err
				}
				if (id == "" || strings.EqualFold(e.ID, id)) && (task == "" || strings.EqualFold(e.Task, task)) && (who == "" || e.From == who || e.To == who) {
					entries = append(entries, e)
				}
			}
			if asJSON {
				return printJSON(entries)
			}
			rows := [][]string{{"TIME", "ID", "EVENT", "FROM", "TO", "TASK", "BY", "REASON"}}
			for _, e := range entries {
				rows = append(rows, []string{e.At.Local().Format("01-02 15:04:05"), e.ID, e.Event, e.From, e.To, e.Verb + " " + e.Task, string(e.Release), e.Reason})
			}
			return printTable(rows)
		},
		ValidArgsFunction: a.completeID(),
	}
	cmd.Flags().StringVar(&task, "task", "", "only this task `id`")
	cmd.Flags().StringVar(&agent, "agent", "", "only what is to, from or about this `agent`")
	cmd.Flags().DurationVar(&since, "since", 0, "only this `long` back, such as 12h")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of entries")
	_ = cmd.RegisterFlagCompletionFunc("agent", a.completeAgent)
	return cmd
}
