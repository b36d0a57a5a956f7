package board

import (
	"cmp"
	"slices"

	"rouse/inbox"
	"rouse/session"
)

// row is an agent, a pane that could become one, or the mail that has no agent.
type row struct {
	session.Report
	kind      rowKind
	candidate session.Candidate
	queue     []*inbox.Message // in the order that it will be delivered
}

type rowKind int

const (
	personRow rowKind = iota
	agentRow
	candidateRow
)

// id stays the same while rows move.
func (r row) id() string {
	if r.kind == candidateRow {
		return r.Pane
	}
	return r.Address().String()
}

// arrange groups rows by project. Projects, and agents within them, that need a person come first.
func arrange(s snapshot, candidates []session.Candidate) []row {
	rows := []row{{kind: personRow, Report: session.Report{Name: "you"}}}
	at, adopted := map[inbox.Address]int{}, map[string]bool{}
	for _, r := range s.reports {
		at[r.Address()], adopted[r.Pane] = len(rows), adopted[r.Pane] || r.PID != 0 && r.Adopted
		rows = append(rows, row{kind: agentRow, Report: r})
	}
	for _, m := range s.mail {
		r := &rows[at[m.Recipient()]]
		if r.queue = append(r.queue, m); r.kind == personRow && m.State.NeedsPerson() {
			r.Held++
		}
	}
	if len(rows[0].queue) == 0 {
		rows = rows[1:]
	}
	for _, c := range candidates {
		if !adopted[c.Pane] {
			rows = append(rows, row{kind: candidateRow, candidate: c, Report: session.Report{Project: c.Project, CLI: c.CLI, Pane: c.Pane, Dir: c.Dir}})
		}
	}
	needy := map[string]bool{}
	for _, r := range rows {
		slices.SortFunc(r.queue, func(a, b *inbox.Message) int {
			return cmp.Or(trueFirst(a.State.Running(), b.State.Running()), inbox.Order(a, b))
		})
		needy[r.Project] = needy[r.Project] || r.NeedsPerson()
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(trueFirst(needy[a.Project], needy[b.Project]), cmp.Compare(a.Project, b.Project),
			trueFirst(a.NeedsPerson(), b.NeedsPerson()), cmp.Compare(a.kind, b.kind), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
