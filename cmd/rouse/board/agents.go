package board

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/inbox"
	"rouse/screen"
	"rouse/session"
	"rouse/session/tmux"
)

// surveyEvery is how often the panes are searched for CLIs to adopt, which reads their process trees.
const surveyEvery = 3 * time.Second

// agents is the board. The selection follows its agent and its message, however the rows move.
type agents struct {
	*ui
	rows       []row
	candidates []session.Candidate
	at         int
	inQueue    bool
	mailAt     int
	listRows   int

	preview   *screen.Screen
	previewOf string // the id of the row that preview shows
	looking   bool
}

func (b *agents) start() tea.Cmd { return tea.Batch(b.survey, b.watch()) }

func (b *agents) survey() tea.Msg {
	found, _ := b.Candidates(b.ctx) // with no tmux server there are none
	return step(func() tea.Cmd {
		b.candidates = found
		b.arrange()
		return after(surveyEvery, func() tea.Cmd { return b.survey })
	})
}

func (b *agents) arrange() {
	was, mail := b.selected(), b.selectedMail()
	b.rows = arrange(b.snapshot, b.candidates)
	b.at = max(0, min(b.at, len(b.rows)-1))
	if was == nil {
		if len(b.rows) > 0 {
			b.show(b.gate.shown.IsZero())
		}
		return
	}
	// A pane that has just been adopted has a new id.
	at := slices.IndexFunc(b.rows, func(r row) bool { return r.id() == was.id() || was.kind == candidateRow && r.Pane == was.Pane })
	if at < 0 {
		if b.inQueue = false; b.review == nil {
			b.show(false)
		}
		return
	}
	b.at = at
	queue := b.rows[at].queue
	if at := slices.IndexFunc(queue, func(m *inbox.Message) bool { return mail != nil && m.ID == mail.ID }); at >= 0 {
		b.mailAt = at
	}
	b.mailAt, b.inQueue = max(0, min(b.mailAt, len(queue)-1)), b.inQueue && len(queue) > 0
}

func (b *agents) selected() *row {
	if b.at < len(b.rows) {
		return &b.rows[b.at]
	}
	return nil
}

func (b *agents) selectedMail() *inbox.Message {
	if b.inQueue {
		return b.selected().queue[b.mailAt]
	}
	return nil
}

func (b *agents) move(key string) (_ tea.Cmd, moved bool) {
	if b.inQueue {
		b.mailAt, moved = scroll(key, b.mailAt, b.listRows, len(b.selected().queue))
		return nil, moved
	}
	if b.at, moved = scroll(key, b.at, b.listRows, len(b.rows)); !moved {
		return nil, false
	}
	b.mailAt = 0
	return b.look(), true
}

func (b *agents) actions() (all []action) {
	r := b.selected()
	switch {
	case r == nil:
	case b.inQueue:
		return b.queueActions(b.selectedMail())
	case r.kind == candidateRow:
		all = b.candidateActions(r.candidate)
	default:
		all = b.agentActions(*r)
	}
	label := "pause all"
	if b.pausedFor(inbox.Everything) {
		label = "resume all"
	}
	return append(all, b.pause("P", label, inbox.Everything))
}

func (b *agents) pausedFor(scope string) bool {
	return b.brakes != nil && slices.Contains(b.brakes.Paused, scope)
}

func (b *agents) pause(key, label, scope string) action {
	return action{key, label, decides, func() tea.Cmd {
		return b.work(func() outcome {
			said, err := b.TogglePause(b.ctx, scope)
			return outcome{said: said, err: err}
		})
	}}
}

func (b *agents) focus(label string) action {
	return action{"tab", label, harmless, func() tea.Cmd {
		b.inQueue = !b.inQueue
		return nil
	}}
}

func (b *agents) openReview(only func(item) bool) tea.Cmd {
	b.review = &review{ui: b.ui, only: only}
	b.review.refresh()
	return nil
}

func (b *agents) agentActions(r row) (all []action) {
	agent := r.Address()
	if r.Pane != "" {
		all = append(all, action{"enter", "jump", opens, func() tea.Cmd { return b.jumpToAgent(agent) }})
	}
	if r.Held > 0 {
		all = append(all, action{"a", "review", harmless, func() tea.Cmd {
			return b.openReview(func(i item) bool {
				m := i.mail
				return m != nil && m.State.NeedsPerson() && (m.Recipient() == agent || r.kind == personRow && !b.hasRow(m.Recipient()))
			})
		}})
	}
	if len(r.queue) > 0 {
		all = append(all, b.focus("queue"))
	}
	if r.kind == personRow {
		return all
	}
	all = append(all, action{"c", "compose", opens, func() tea.Cmd {
		return b.ask("To "+agent.String(), "", func(body string) tea.Cmd { return b.send(inbox.Slip{To: agent, Body: body}) })
	}})
	if r.Unreadable {
		all = append(all, action{"l", "learn its screen", decides, func() tea.Cmd { return b.learn(agent) }})
	}
	label := "pause"
	if b.pausedFor(agent.String()) {
		label = "resume"
	}
	return append(all, b.pause("p", label, agent.String()))
}

func (b *agents) hasRow(agent inbox.Address) bool {
	return slices.ContainsFunc(b.reports, func(r session.Report) bool { return r.Address() == agent })
}

func (b *agents) candidateActions(c session.Candidate) []action {
	return []action{
		{"enter", "jump", opens, func() tea.Cmd {
			return b.jump(func() (tmux.Server, string, error) {
				server, err := b.server()
				return server, c.Pane, err
			})
		}},
		{"n", "adopt", opens, func() tea.Cmd {
			return b.ask("Adopt pane "+c.Pane+" as", b.FreeName(c), func(name string) tea.Cmd {
				return b.change("adopted "+name, func() error {
					_, err := b.Adopt(b.ctx, c, session.Request{Name: name})
					return err
				})
			})
		}},
	}
}

func (b *agents) queueActions(m *inbox.Message) []action {
	all := []action{{"enter", "read", harmless, func() tea.Cmd {
		return b.openReview(func(i item) bool { return i.mail != nil && i.mail.ID == m.ID && i.mail.State == m.State })
	}}}
	if m.State == inbox.Held || m.State == inbox.Queued {
		all = append(all, action{"f", "to the front", opens, func() tea.Cmd {
			return b.change("moved "+m.ID+" to the front", func() error { return b.Promote(m) })
		}})
	}
	if !m.State.Running() {
		all = append(all, action{"x", "cancel", opens, func() tea.Cmd { return b.reject(m, "Cancel") }})
	}
	return append(all, b.focus("agents"))
}
