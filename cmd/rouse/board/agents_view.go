package board

import (
	"fmt"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/profiles"
)

// From this width, the preview goes beside the list.
const sideBySide = 160

func (b *agents) view(width, height int) []string {
	lines := []string{b.title(width)}
	if problems := b.daemon.Problems; len(problems) > 0 {
		lines = append(lines, alarm.of(fmt.Sprintf("%d problem(s), see `rouse doctor`: ", len(problems)))+text.Line(problems[0]))
	}
	r := b.selected()
	if r == nil {
		return append(lines, wrap("\nNo agents yet. `rouse up NAME --cli CLI` starts one, and a CLI that you start in a pane shows here, to be adopted.", width)...)
	}
	height -= len(lines)
	if width < sideBySide {
		lines = append(lines, b.list(width, height/2)...)
		height -= b.listRows
		detail := b.detail(*r, width, max(2, height/2))
		return append(append(lines, detail...), b.pane(*r, width, height-len(detail))...)
	}
	half := width / 2
	left := b.list(half, height*2/3)
	left = fill(append(left, b.detail(*r, half, height-len(left))...), height)
	for i, line := range fill(b.pane(*r, width-half-3, height), height) {
		lines = append(lines, pad(left[i], half)+faint.of(" │ ")+line)
	}
	return lines
}

func (b *agents) title(width int) string {
	needy := 0
	for _, r := range b.rows {
		if r.NeedsPerson() {
			needy++
		}
	}
	left := bold.of("rouse") + fmt.Sprintf("  %d agent(s)", len(b.reports))
	if needy > 0 {
		left += ", " + attention.of(fmt.Sprintf("%d waiting for you", needy))
	}
	var warnings []string
	if b.pausedFor(inbox.Everything) {
		warnings = append(warnings, "all paused")
	}
	if b.daemon.Process.PID == 0 && len(b.reports) > 0 {
		warnings = append(warnings, "daemon stopped")
	}
	return spread(left, alarm.of(strings.Join(warnings, ", ")), width)
}

// list draws the rows around the selection, under their projects, in at most height lines.
func (b *agents) list(width, height int) []string {
	const heading = -1
	var order []int // of each line, its row or else heading
	at, nameWidth, modeWidth := 0, 6, 0
	for i, r := range b.rows {
		if r.Project != "" && (i == 0 || r.Project != b.rows[i-1].Project) {
			order = append(order, heading)
		}
		if i == b.at {
			at = len(order)
		}
		order = append(order, i)
		nameWidth, modeWidth = max(nameWidth, columns(r.Name)), max(modeWidth, columns(r.Permissions))
	}
	b.listRows = max(1, min(height, len(order)))
	top := window(at, b.listRows, len(order))
	lines := make([]string, b.listRows)
	for n := range lines {
		if i := order[top+n]; i == heading {
			lines[n] = bold.of(text.Line(b.rows[order[top+n+1]].Project))
		} else {
			lines[n] = b.line(i, min(nameWidth, width/4), min(modeWidth, width/6), width)
		}
	}
	return lines
}

func (b *agents) line(i, nameWidth, modeWidth, width int) string {
	r := b.rows[i]
	name, state, lasted := r.Name, string(r.State), ""
	if r.kind == candidateRow {
		name = r.Pane
	}
	if !r.Since.IsZero() {
		lasted = text.Age(time.Since(r.Since))
	}
	mark := " "
	if r.NeedsPerson() {
		mark = attention.of("!")
	}
	name = pad(text.Line(name), nameWidth)
	left := " " + mark + name
	if i == b.at {
		left = ">" + mark + selection(!b.inQueue).of(name)
	}
	left += " " + faint.of(pad(text.Line(r.CLI), 8)) + " " + stateStyle(r.State).of(pad(state, 8)) + fmt.Sprintf(" %3s ", lasted)
	if modeWidth > 0 {
		left += faint.of(pad(text.Line(r.Permissions), modeWidth)) + " "
	}
	return cut(left+summary(r), width)
}

func selection(focused bool) style {
	if focused {
		return reverse
	}
	return bold
}

func stateStyle(state profiles.State) style {
	switch state {
	case profiles.Idle:
		return good
	case profiles.Busy, profiles.Starting:
		return working
	case profiles.Dialog, profiles.Limited, profiles.Unknown:
		return attention
	}
	return plain
}

// summary is a row's mail, and then its reason.
func summary(r row) string {
	if r.kind == candidateRow {
		return faint.of("not adopted")
	}
	var parts []string
	if r.Paused {
		parts = append(parts, alarm.of("paused"))
	}
	if r.Held > 0 {
		parts = append(parts, attention.of(fmt.Sprintf("%d held", r.Held)))
	}
	if r.Queued > 0 {
		parts = append(parts, fmt.Sprintf("%d queued", r.Queued))
	}
	if r.Reason != "" {
		parts = append(parts, text.Line(r.Reason))
	}
	return strings.Join(parts, ", ")
}

// detail is the selected row's whole reason, and as much of its queue as fits.
func (b *agents) detail(r row, width, height int) []string {
	title := bold.of(text.Line(r.id()))
	if len(r.queue) > 0 {
		title += fmt.Sprintf(", %d in its queue", len(r.queue))
	}
	lines := []string{rule(title+faint.of(strings.TrimRight("  "+text.Line(tilde(r.Dir)), " ")), width)}
	if r.Reason != "" && height > 2 {
		reason := few(text.Line(r.Reason), width)
		lines = append(lines, reason[:min(len(reason), height-2)]...)
	}
	rows := max(0, min(height-len(lines), len(r.queue)))
	top := window(b.mailAt, rows, len(r.queue))
	for i, m := range r.queue[top : top+rows] {
		id, s := "  "+m.ID, plain
		if b.inQueue && top+i == b.mailAt {
			id = "> " + reverse.of(m.ID)
		}
		if m.State.NeedsPerson() {
			s = attention
		}
		lines = append(lines, cut(fmt.Sprintf("%s %s %3s %s %s", id, s.of(pad(string(m.State), 11)), text.Age(time.Since(m.Created)),
			faint.of(text.Brief(m.Sender().From(m.ToProject), width/4)+":"), m.Summary(width)), width))
	}
	return lines
}

func (b *agents) pane(r row, width, height int) []string {
	if r.Pane == "" || height < 2 {
		return nil
	}
	lines := []string{rule(faint.of("pane "+r.Pane), width)}
	if b.preview != nil && b.previewOf == r.id() {
		lines = append(lines, lastRows(b.preview, width, height-1)...)
	}
	return lines
}
