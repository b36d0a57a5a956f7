package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/inbox/source"
	"rouse/internal/daemon"
	"rouse/internal/text"
	"rouse/session"
)

type status struct {
	Daemon struct {
		PID    int  `json:"pid"` // 0 if there is none
		Paused bool `json:"paused"`
	} `json:"daemon"`
	Agents   []session.Report `json:"agents"`
	Sources  []source.Report  `json:"sources"`
	Unread   int              `json:"unread"` // mail for the person
	Brakes   []string         `json:"brakes"`
	Problems []string         `json:"problems"`
}

func newStatus(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [@HOST]",
		Short: "Show each agent's state, what its mail waits for, and anything that is wrong",
		Args:  takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := a.Config.Get(); err != nil {
				return err
			}
			look := a.status
			if len(args) > 0 {
				look = func(cmd *cobra.Command) (status, error) { return a.remoteStatus(cmd.Context(), args[0]) }
			}
			s, err := look(cmd)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(s)
			}
			return s.print()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}

func (a *app) status(cmd *cobra.Command) (s status, err error) {
	caught := a.catchUp()
	mail, err := a.Store.Unfinished()
	if err != nil {
		return s, err
	}
	brakes, err := a.Store.Brakes()
	if err != nil {
		return s, err
	}
	published := daemon.Published(a.Dirs)
	if published.Process.PID == 0 {
		published.Problems = a.Problems()
		for _, configured := range a.Settings().Sources {
			published.Sources = append(published.Sources, source.Report{Name: configured.Key(), Detail: "not read, as the daemon is not running"})
		}
	}
	s.Sources = append([]source.Report{}, published.Sources...)
	s.Daemon.PID, s.Daemon.Paused = published.Process.PID, slices.Contains(brakes.Paused, inbox.Everything)
	s.Agents = a.Reports(cmd.Context(), published.Agents, mail, brakes)
	s.Brakes, s.Problems = describeBrakes(brakes), append([]string{}, published.Problems...)
	if caught != nil {
		s.Problems = append(s.Problems, caught.Error())
	}
	for _, m := range mail {
		if m.ForPerson() && m.State == inbox.Held {
			s.Unread++
		}
	}
	return s, nil
}

func describeBrakes(b *inbox.Brakes) []string {
	lines := []string{}
	for _, scope := range b.Paused {
		lines = append(lines, "paused: "+describeScope(scope))
	}
	for _, provider := range slices.Sorted(maps.Keys(b.LowQuota)) {
		lines = append(lines, fmt.Sprintf("low quota: no automatic mail to %s until `rouse resume` (%s)", provider, b.LowQuota[provider]))
	}
	for _, provider := range slices.Sorted(maps.Keys(b.Limited)) {
		if until := b.Limited[provider].Until; until.After(time.Now()) {
			lines = append(lines, fmt.Sprintf("usage limit: mail to %s waits until %s", provider, until.Local().Format("Mon 15:04")))
		}
	}
	return lines
}

func (s status) print() error {
	rows := [][]string{{"AGENT", "CLI", "PANE", "STATE", "FOR", "HELD", "QUEUED", "REASON"}}
	for _, r := range s.Agents {
		lasted := ""
		if !r.Since.IsZero() {
			lasted = text.Age(time.Since(r.Since))
		}
		rows = append(rows, []string{r.Address().String(), r.CLI, r.Pane, string(r.State), lasted, strconv.Itoa(r.Held), strconv.Itoa(r.Queued), r.Reason})
	}
	if len(s.Agents) == 0 {
		rows = [][]string{{"no agents; start one with `rouse up NAME --cli CLI`, or see `rouse adopt`"}}
	}
	err := printTable(rows)
	for _, r := range s.Sources {
		if r.Problems != nil {
			r.Detail = "has a problem"
		}
		fmt.Println(text.Line("source " + r.Name + ": " + r.Detail))
	}
	if s.Unread > 0 {
		fmt.Printf("%d message(s) for you; `rouse list person` shows them\n", s.Unread)
	}
	if s.Daemon.PID == 0 && len(s.Agents)+len(s.Sources) > 0 {
		fmt.Println("the daemon is not running; `rouse daemon start` starts it, as does sending mail")
	}
	for _, line := range s.Brakes {
		fmt.Println(text.Line(line))
	}
	for _, problem := range s.Problems {
		fmt.Println("problem:", text.Line(problem))
	}
	return err
}
