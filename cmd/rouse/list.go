package main

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/daemon"
	"rouse/internal/text"
)

// How many finished messages a listing has, unless it is told.
const (
	recentInText = 20
	recentInJSON = 1000
)

func newList(a *app) *cobra.Command {
	var asJSON, all bool
	var recent int
	cmd := &cobra.Command{
		Use:               "list [NAME]",
		Short:             "List unfinished mail and the latest finished, to or from one agent or all",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case all:
				recent = -1
			case asJSON && !cmd.Flags().Changed("recent"):
				recent = recentInJSON
			}
			if err := a.catchUp(); err != nil {
				return err
			}
			mail, err := a.mail(recent)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				who, err := a.Resolve(args[0], a.project)
				if err != nil {
					return err
				}
				mail = slices.DeleteFunc(mail, func(m *inbox.Message) bool { return m.Sender() != who && m.Recipient() != who })
			}
			if mail = a.present(mail...); asJSON {
				return printJSON(mail)
			}
			return printMail(mail)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of what show --json gives")
	cmd.Flags().IntVar(&recent, "recent", recentInText, "how `many` finished messages to include; with --json, 1000")
	cmd.Flags().BoolVar(&all, "all", false, "include all finished mail")
	return cmd
}

// mail returns the unfinished mail and the given number of finished messages, oldest first.
func (a *app) mail(recent int) ([]*inbox.Message, error) {
	// A message that finishes meanwhile is then read twice, and not missed.
	open, err := a.Store.Unfinished()
	if err != nil {
		return nil, err
	}
	closed, err := a.Store.Recent(recent)
	mail := slices.Concat(closed, open)
	slices.SortStableFunc(mail, inbox.Oldest)
	return slices.CompactFunc(mail, func(a, b *inbox.Message) bool { return a.ID == b.ID }), err
}

// present readies mail for printing. Queued mail gives what it waits for as its reason,
// and an agent does not get to read what a person has not released.
func (a *app) present(mail ...*inbox.Message) []*inbox.Message {
	status := sync.OnceValue(func() daemon.Status { return daemon.Published(a.Dirs) })
	shown := make([]*inbox.Message, len(mail))
	for i, stored := range mail {
		m := *stored
		if m.State == inbox.Queued {
			for _, r := range status().Agents {
				if r.Address() == m.Recipient() && r.Reason != "" {
					m.Reason = fmt.Sprintf("%s: %s, %s", r.Name, r.State, r.Reason)
				}
			}
		}
		if m.Release == "" || m.Original != "" {
			if caller := a.caller(); caller.Inside && (caller.Agent == nil || caller.Agent.Address != m.Sender()) {
				if m.Original = ""; m.Release == "" {
					m.Subject, m.Body = "", "(not released)"
				}
			}
		}
		shown[i] = &m
	}
	return shown
}

func printMail(mail []*inbox.Message) error {
	if len(mail) == 0 {
		fmt.Fprintln(os.Stderr, "no mail")
		return nil
	}
	rows := [][]string{{"ID", "STATE", "AGE", "ROUTE", "MESSAGE", "REASON"}}
	for _, m := range mail {
		reason := text.Brief(m.Reason, 80)
		if m.State == inbox.Done && !m.Abandoned {
			reason = ""
		}
		rows = append(rows, []string{m.ID, string(m.State), text.Age(time.Since(m.Created)), route(m), m.Summary(36), reason})
	}
	return printTable(rows)
}
