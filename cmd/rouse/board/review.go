package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/inbox"
	"rouse/internal/post"
	"rouse/internal/text"
	"rouse/session"
)

// item is one thing that waits for the person: a message, or else an agent whose pane no rule can read.
type item struct {
	mail  *inbox.Message
	agent session.Report
}

func (i item) same(other item) bool {
	if i.mail != nil && other.mail != nil {
		return i.mail.ID == other.mail.ID
	}
	return i.mail == other.mail && i.agent.Address() == other.agent.Address()
}

// review shows one item at a time. Only the person's key replaces it, so a key acts on what they were reading.
type review struct {
	*ui
	only  func(item) bool // nil for all
	items []item
	shown *item
	stale bool // it has been dealt with elsewhere, or has changed

	dir       string   // of the agent that it is for
	doc       []string // it, wrapped to docWidth
	docWidth  int
	top, rows int
}

func (r *review) refresh() {
	first := r.items == nil
	r.items = []item{}
	for _, m := range r.mail {
		if m.State.NeedsPerson() || r.only != nil {
			r.items = append(r.items, item{mail: m})
		}
	}
	patience := r.Settings().Limits.UnknownNotice.Duration
	for _, agent := range r.reports {
		if agent.Unreadable && !agent.Since.IsZero() && time.Since(agent.Since) > patience {
			r.items = append(r.items, item{agent: agent})
		}
	}
	if r.only != nil {
		r.items = slices.DeleteFunc(r.items, func(i item) bool { return !r.only(i) })
	}
	if r.shown == nil {
		if len(r.items) > 0 {
			r.turnTo(r.items[0], first)
		}
		return
	}
	at, was := r.position(), r.shown.mail
	if r.stale = at < 0; r.stale || was == nil {
		return
	}
	now := r.items[at].mail
	if r.stale = now.State != was.State || now.Body != was.Body || now.Recipient() != was.Recipient(); !r.stale && now.Judged != was.Judged {
		r.shown.mail, r.doc = now, nil
	}
}

func (r *review) position() int { return slices.IndexFunc(r.items, r.shown.same) }

func (r *review) turnTo(i item, asked bool) {
	r.shown, r.stale, r.doc, r.top, r.dir = &i, false, nil, 0, i.agent.Dir
	if i.mail != nil {
		if agent, err := r.Roster.Get(i.mail.Recipient()); err == nil {
			r.dir = agent.Dir
		}
	}
	r.show(asked)
}

// next turns to what comes after the item that is shown, or to the first after the last.
func (r *review) next(asked bool) bool {
	if len(r.items) == 0 {
		r.shown = nil
		return false
	}
	at := r.position() + 1
	if was := r.shown.mail; at == 0 && was != nil {
		at = max(0, slices.IndexFunc(r.items, func(i item) bool { return i.mail == nil || inbox.Oldest(i.mail, was) > 0 }))
	}
	r.turnTo(r.items[at%len(r.items)], asked)
	return true
}

// settled goes on after a decision, and closes after the last.
func (r *review) settled() tea.Cmd {
	if r.shown != nil {
		r.items = slices.DeleteFunc(r.items, r.shown.same)
		if r.next(false) {
			return nil
		}
	}
	return after(glanceTime, r.closeIfQuiet)
}

// closeIfQuiet waits for the keys to stop, since a repeated one would land in the pane behind the popup.
func (r *review) closeIfQuiet() tea.Cmd {
	switch {
	case r.review != r || r.shown != nil || r.note.err != nil:
		return nil
	case time.Since(r.lastKey) < glanceTime:
		return after(glanceTime, r.closeIfQuiet)
	}
	return r.back()
}

func (r *review) move(key string) (_ tea.Cmd, moved bool) {
	r.top, moved = scroll(key, r.top, r.rows-1, len(r.doc)-r.rows+1)
	return nil, moved
}

func (r *review) actions() []action {
	if r.shown == nil {
		return nil
	}
	skip := action{"s", "skip", harmless, func() tea.Cmd {
		r.next(true)
		return nil
	}}
	m, about := r.shown.mail, r.shown.agent.Address()
	var all []action
	switch {
	case r.stale:
		skip.label = "next"
		return []action{skip}
	case m == nil:
		all = r.paneActions(about)
	case m.State == inbox.Uncertain:
		all, about = r.uncertainActions(m), m.Recipient()
	case m.State != inbox.Held:
		about = m.Recipient()
	case m.ForPerson():
		all, about = r.personalActions(m), m.Sender()
	default:
		all, about = r.heldActions(m), m.Recipient()
	}
	if all = append(all, skip); about.Project != "" {
		all = append(all, action{"o", "open pane", decides, func() tea.Cmd { return r.jumpToAgent(about) }})
	}
	return all
}

// decision is a key that does one thing to a message.
func (r *review) decision(key, label, done string, m *inbox.Message, do func(*inbox.Message) error) action {
	return action{key, label, decides, func() tea.Cmd {
		return r.change(fmt.Sprintf(done, m.ID), func() error { return do(m) })
	}}
}

func (r *review) rejection(m *inbox.Message) action {
	return action{"r", "reject", opens, func() tea.Cmd { return r.reject(m, "Reject") }}
}

func (r *review) heldActions(m *inbox.Message) []action {
	all := []action{
		r.decision("y", "approve", "approved %s", m, r.Approve),
		{"e", "edit", decides, func() tea.Cmd { return r.editAndApprove(m) }},
		r.rejection(m),
	}
	if m.Origin != inbox.Forged {
		all = append(all, r.decision("t", "trust 1h", "approved %s, and its sender for an hour", m, r.Trust))
	}
	return all
}

func (r *review) editAndApprove(m *inbox.Message) tea.Cmd {
	body := strings.TrimRight(text.Clean(m.Body), "\n")
	return r.edit(body+"\n", func(edited string, keep func(error) error) tea.Cmd {
		// Quitting without saving is how people back out of an editor.
		if edited = strings.TrimRight(edited, "\r\n"); edited == body {
			return r.finish(outcome{said: "unchanged, so still held; y approves it"})
		}
		return r.change("approved "+m.ID+" as edited", func() error { return keep(r.ApproveEdited(m, edited)) })
	})
}

func (r *review) uncertainActions(m *inbox.Message) []action {
	return []action{
		r.decision("u", "submit", "submitting %s", m, func(m *inbox.Message) error { return r.Submit(r.ctx, m) }),
		r.decision("m", "send again", "%s will be sent again", m, r.Retry),
		r.decision("d", "mark delivered", "marked %s as delivered", m, r.Settle),
		r.rejection(m),
	}
}

func (r *review) personalActions(m *inbox.Message) []action {
	all := []action{r.decision("y", "mark read", "read %s", m, r.Approve)}
	if post.Reply(m, "").To != inbox.Person {
		all = append(all, action{"r", "reply", opens, func() tea.Cmd {
			return r.ask("Reply to "+m.Sender().String(), "", func(body string) tea.Cmd { return r.send(post.Reply(m, body)) })
		}})
	}
	return append(all, action{"p", "pass on", opens, func() tea.Cmd {
		return r.ask("Pass it on to the agent named", "", func(name string) tea.Cmd {
			return r.change("passed on "+m.ID, func() error {
				to, err := r.Resolve(name, func() string { return m.FromProject })
				if err != nil {
					return err
				}
				if to == inbox.Person {
					return fmt.Errorf("%s is with you already; name an agent", m.ID)
				}
				return r.Forward(m, to)
			})
		})
	}})
}

func (r *review) paneActions(agent inbox.Address) []action {
	return []action{
		{"f", "fall back to one-shots", decides, func() tea.Cmd {
			return r.change("mail to "+agent.Name+" now goes by one-shot", func() error {
				_, err := r.FallBack(r.ctx, agent)
				return err
			})
		}},
		{"l", "learn its screen", decides, func() tea.Cmd { return r.learn(agent) }},
	}
}
