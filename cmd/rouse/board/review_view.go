package board

import (
	"fmt"
	"os"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
)

func (r *review) view(width, height int) []string {
	if r.shown == nil {
		return []string{bold.of("rouse"), rule("", width), "Nothing waits for you."}
	}
	if r.doc == nil || r.docWidth != width {
		r.doc, r.docWidth = r.document(width), width
	}
	lines := []string{r.title(width), rule("", width)}
	if r.stale {
		lines[1] = rule(alarm.of("this has changed, or was dealt with elsewhere"), width)
	}
	if r.rows = height - len(lines); len(r.doc) <= r.rows {
		r.top = 0
		return append(lines, r.doc...)
	}
	r.rows--
	r.top = min(r.top, len(r.doc)-r.rows)
	more := faint.of("the end; k scrolls back")
	if below := len(r.doc) - r.top - r.rows; below > 0 {
		more = attention.of(fmt.Sprintf("↓ %d more line(s)", below)) + faint.of("; j and space scroll")
	}
	return append(append(lines, r.doc[r.top:r.top+r.rows]...), more)
}

func (r *review) title(width int) string {
	kind, who, since := "Unreadable pane", r.shown.agent.Address().String(), r.shown.agent.Since
	if m := r.shown.mail; m != nil {
		kind, who, since = "Mail "+string(m.State), m.Sender().From(m.ToProject)+" → "+m.To, m.Created
		if m.State == inbox.Held && m.ForPerson() {
			kind = "Mail for you"
		}
		who += ", " + m.ID
	}
	place := text.Age(time.Since(since)) + " ago"
	if at := r.position(); at >= 0 {
		place += fmt.Sprintf(" · %d of %d", at+1, len(r.items))
	}
	return spread(attention.of(kind)+"  "+bold.of(text.Line(who)), faint.of(place), width)
}

// document is all there is to know of the item. Every part of a message that gets typed is here in full.
func (r *review) document(width int) (doc []string) {
	const labelWidth = 9
	field := func(label, value string, s style) {
		if value = text.Line(value); value == "" {
			return
		}
		for _, line := range wrap(value, width-labelWidth) {
			doc, label = append(doc, faint.of(pad(label, labelWidth))+s.of(line)), ""
		}
	}
	m, agent := r.shown.mail, r.shown.agent
	if m == nil {
		field("Agent", fmt.Sprintf("%s (%s, pane %s)", agent.Address(), agent.CLI, agent.Pane), plain)
		field("Folder", tilde(r.dir), plain)
		field("Why", agent.Reason, plain)
		return append(doc, wrap("\nNo rule knows this screen, so its mail waits. Learning it mends the profile. "+
			"Falling back saves the screen, closes the pane, and goes on by one-shot in the same conversation.", width)...)
	}
	proof, s := describeOrigin(m.Origin)
	field("From", m.Sender().String()+" ("+proof+")", s)
	field("To", m.Recipient().String(), plain)
	field("Folder", tilde(r.dir), plain)
	field("Why", m.Reason, plain)
	if m.Judged.Verdict != "" {
		field("Judge", strings.TrimSuffix(m.Judged.Verdict+": "+m.Judged.Reason, ": "), plain)
	}
	field("Answers", m.ReplyTo, plain)
	field("Subject", m.Subject, bold)
	doc = append(doc, "")
	// The bar keeps a body from passing for the fields above, or for the keys below.
	bar := working.of("│") + " "
	for _, line := range wrap(strings.TrimRight(m.Body, "\r\n"), width-columns(bar)) {
		doc = append(doc, bar+line)
	}
	return doc
}

func describeOrigin(origin inbox.Origin) (string, style) {
	switch origin {
	case inbox.Proved:
		return "proved", good
	case inbox.FromPerson:
		return "you", good
	case inbox.FromRouse:
		return "a notice", plain
	case inbox.Forged:
		return "forged: it cannot have come from there", alarm
	}
	return "claimed, not proved", attention
}

func tilde(dir string) string {
	if rest, ok := strings.CutPrefix(dir, os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
		return "~/" + rest
	}
	return dir
}
