package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/text"
)

// digest is the morning report.
type digest struct {
	Since   time.Time `json:"since"`
	Waiting []item    `json:"waiting"` // for the person
	Blocked []item    `json:"blocked"`
	Done    []item    `json:"done"`
	Running []item    `json:"running"`
	Events  []item    `json:"events"`
	Turns   int       `json:"turns"`
}

type item struct {
	ID     string `json:"id,omitempty"`
	What   string `json:"what"`
	Detail string `json:"detail"`
}

func newDigest(a *app) *cobra.Command {
	var since time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "digest",
		Short: "The morning report: what waits for you, what is blocked and why, and what is done",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.status(cmd)
			if err != nil {
				return err
			}
			d := digest{Since: time.Now().Add(-since), Waiting: []item{}, Blocked: []item{}, Done: []item{}, Running: []item{}, Events: []item{}}
			mail, err := a.history(&d)
			if err != nil {
				return err
			}
			d.addStatus(s)
			d.addMail(a.present(mail...))
			if asJSON {
				return printJSON(d)
			}
			return d.print()
		},
	}
	cmd.Flags().DurationVar(&since, "since", 24*time.Hour, "how `long` back to look")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}

// history notes the period's events, and returns the mail that is unfinished or changed in it, oldest first.
func (a *app) history(d *digest) ([]*inbox.Message, error) {
	open, err := a.Store.Unfinished()
	if err != nil {
		return nil, err
	}
	mail := map[string]*inbox.Message{}
	for _, m := range open {
		mail[m.ID] = m
	}
	for e, err := range a.Store.Journal(d.Since) {
		switch {
		case err != nil:
			return nil, err
		case e.ID == "" && e.Release != inbox.ByPerson:
			d.Events = append(d.Events, item{What: e.At.Local().Format("15:04 ") + e.To, Detail: e.Event + ": " + e.Reason})
		case e.ID != "" && mail[e.ID] == nil:
			if m, err := a.Store.Get(e.ID); err == nil {
				mail[e.ID] = m
			}
		}
	}
	return slices.SortedFunc(maps.Values(mail), inbox.Oldest), nil
}

func (d *digest) addStatus(s status) {
	for _, line := range slices.Concat(s.Brakes, s.Problems) {
		d.Waiting = append(d.Waiting, item{What: "rouse", Detail: line})
	}
	for _, r := range s.Agents {
		if r.Held = 0; r.NeedsPerson() {
			d.Waiting = append(d.Waiting, item{What: r.Address().String(), Detail: fmt.Sprintf("%s: %s", r.State, r.Reason)})
		}
	}
}

// addMail files each task under its last word, and other mail by its state.
func (d *digest) addMail(mail []*inbox.Message) {
	last := map[string]*inbox.Message{}
	for _, m := range mail {
		if !m.ForPerson() || m.Origin == inbox.FromRouse || last[m.TaskKey()] == nil || m.Verb != inbox.VerbBlocked {
			last[m.TaskKey()] = m
		}
	}
	for _, m := range mail {
		if m.State == inbox.Done && m.Attempt.Number > 0 {
			d.Turns++
		}
		entry := item{ID: m.ID, What: route(m), Detail: m.Summary(70)}
		why := entry
		why.Detail = m.Summary(40) + " (" + m.Reason + ")"
		current := m.Task == "" || last[m.TaskKey()] == m
		if m.State.NeedsPerson() {
			d.Waiting = append(d.Waiting, why)
		}
		switch {
		case m.Verb == inbox.VerbBlocked && current:
			entry.Detail = text.Brief(m.Body, 200)
			d.Blocked = append(d.Blocked, entry)
		case m.State == inbox.Failed || m.Abandoned && current || m.State == inbox.Rejected && m.Decision == "":
			d.Blocked = append(d.Blocked, why)
		case !m.State.Finished() && !m.State.NeedsPerson():
			d.Running = append(d.Running, why)
		case m.State == inbox.Done && current && m.Task != "" && m.Reply == "" && policy.Opens(m.Verb):
			entry.Detail = text.Brief(m.Body, 40) + " (" + m.Reason + ", and nothing more was said of the task)"
			d.Blocked = append(d.Blocked, entry)
		case m.State == inbox.Done && current && m.Verb != inbox.VerbBlocked:
			if m.Task != "" {
				entry.Detail = text.Brief(m.Body, 70)
			}
			d.Done = append(d.Done, entry)
		}
	}
}

func (d *digest) print() error {
	const most = 30
	fmt.Printf("since %s: %d turn(s) ended\n", d.Since.Format("Mon 15:04"), d.Turns)
	for _, section := range []struct {
		title string
		items []item
	}{{"Waiting for you", d.Waiting}, {"Blocked", d.Blocked}, {"Under way", d.Running}, {"Done", d.Done}, {"Events", d.Events}} {
		fmt.Printf("\n%s: %d\n", section.title, len(section.items))
		var rows [][]string
		for _, it := range section.items[max(0, len(section.items)-most):] {
			rows = append(rows, []string{"", it.ID, it.What, it.Detail})
		}
		if err := printTable(rows); err != nil {
			return err
		}
		if len(section.items) > most {
			fmt.Printf("  and %d earlier; --json has them all\n", len(section.items)-most)
		}
	}
	return nil
}
