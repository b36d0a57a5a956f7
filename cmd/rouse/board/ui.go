package board

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/internal/text"
	"rouse/session/tmux"
)

const (
	refreshEvery = 250 * time.Millisecond
	refreshAfter = 20 * time.Millisecond // a change of mail, which come in bursts
)

// ui is the model of both screens. The review is shown if there is one, and otherwise the board.
type ui struct {
	Desk
	ctx         context.Context
	server      func() (tmux.Server, error) // the one that this terminal is in
	mailChanged chan struct{}

	snapshot
	review *review
	agents *agents
	prompt *prompt
	note   outcome

	width, height int
	gate          gate
	writes        func() int64 // to the terminal, so far
	framedAt      int64        // writes when the present subject was first put in a frame; negative until then
	pending       *decision
	busy, leaving bool
	lastKey       time.Time
}

func newUI(ctx context.Context, desk Desk) *ui {
	return &ui{
		Desk: desk, ctx: ctx, mailChanged: make(chan struct{}, 1), framedAt: -1,
		server: sync.OnceValues(func() (tmux.Server, error) { return tmux.Find(ctx) }),
	}
}

// page is a screen, less its footer.
type page interface {
	actions() []action
	move(key string) (tea.Cmd, bool) // for keys that only change the view
	view(width, height int) []string
}

func (u *ui) page() page {
	if u.review != nil {
		return u.review
	}
	return u.agents
}

// action is a key in the footer.
type action struct {
	key, label string
	weight     weight
	do         func() tea.Cmd
}

// weight is how much harm a key could do if it was not meant.
type weight int

const (
	harmless weight = iota
	opens           // a prompt, which still needs Enter
	decides
)

// decision is a key that acts shortly, unless another key shows that it was not meant.
type decision struct {
	action
	again bool
}

// outcome is how a piece of work ended.
type outcome struct {
	said    string
	err     error
	settled bool // what was shown is dealt with
	leave   bool
}

// step is a message that runs in the event loop.
type step func() tea.Cmd

func after(d time.Duration, s step) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return s })
}

func (u *ui) Init() tea.Cmd {
	opened := tea.Batch(u.refresh, after(refreshAfter, u.touch)) // the key that opened this, once the first frame is out
	if u.agents != nil {
		return tea.Batch(opened, after(refreshAfter, u.agents.start))
	}
	return opened
}

// refresh waits until there may be something new, and reads it.
func (u *ui) refresh() tea.Msg {
	select {
	case <-u.mailChanged:
		time.Sleep(refreshAfter)
	case <-time.After(refreshEvery):
	}
	s := u.read()
	return step(func() tea.Cmd {
		u.take(s)
		return u.refresh
	})
}

func (u *ui) take(s snapshot) {
	if s.began.Before(u.began) {
		return // it would bring back what has just been decided
	}
	if s.brakes == nil {
		u.err = s.err // what is shown stays
		return
	}
	if u.snapshot = s; u.agents != nil {
		u.agents.arrange()
	}
	if u.review != nil {
		u.review.refresh()
	}
}

// show notes that the screen has a new subject.
func (u *ui) show(asked bool) {
	u.framedAt, u.pending = -1, nil
	u.gate.show(time.Now(), asked)
}

func (u *ui) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case step:
		return u, msg()
	case tea.WindowSizeMsg:
		u.width, u.height = msg.Width, msg.Height
	case tea.PasteMsg:
		if u.prompt != nil && !u.busy {
			u.prompt.insert(msg.Content)
		}
		return u, u.touch()
	case tea.KeyPressMsg:
		return u, tea.Batch(u.touch(), u.press(msg))
	}
	return u, nil
}

// touch tells tmux that a key was ours. It keeps such times to the second.
func (u *ui) touch() tea.Cmd {
	last := u.lastKey
	if u.lastKey = time.Now(); last.Unix() == u.lastKey.Unix() {
		return nil
	}
	return func() tea.Msg {
		u.ownKeys()
		return nil
	}
}

func (u *ui) press(msg tea.KeyPressMsg) tea.Cmd {
	key, now := msg.String(), time.Now()
	closes := key == "ctrl+c" || u.prompt == nil && (key == "q" || key == "esc")
	switch {
	case closes && (u.busy || u.pending != nil && key != "ctrl+c"):
		u.leaving = true
		return nil
	case closes && key != "ctrl+c":
		return u.back()
	case closes:
		return tea.Quit
	case u.pending != nil && key == u.pending.key && !u.pending.again, u.busy:
		u.gate.closeFor(now, glanceTime)
		return nil
	case u.pending != nil:
		u.pending, u.leaving = nil, false
		u.gate.stray(now)
		return u.ignored()
	case u.prompt != nil:
		return u.prompt.press(msg)
	}
	return u.act(key, now)
}

func (u *ui) act(key string, now time.Time) tea.Cmd {
	actions := u.page().actions()
	i := slices.IndexFunc(actions, func(a action) bool { return a.key == key })
	if i < 0 {
		cmd, moved := u.page().move(key)
		if !moved {
			u.gate.stray(now)
		}
		return cmd
	}
	a := actions[i]
	if a.weight != harmless && !u.gate.admits(now, u.framedAt >= 0 && u.writes() > u.framedAt) {
		return u.ignored()
	}
	if u.note = (outcome{}); a.weight != decides {
		return a.do()
	}
	wait, again := u.gate.decide(now, key)
	d := &decision{a, again}
	u.pending = d
	return after(wait, func() tea.Cmd {
		if u.pending != d {
			return nil
		}
		u.pending = nil
		return a.do()
	})
}

func (u *ui) ignored() tea.Cmd {
	u.note = outcome{said: "that key came too soon to be meant for this; look, then press it again"}
	return nil
}

// back leaves the review for the board, if it was opened from there, or else ends.
func (u *ui) back() tea.Cmd {
	if u.leaving = false; u.review == nil || u.agents == nil {
		return tea.Quit
	}
	u.review = nil
	u.show(true)
	return nil
}

// work runs do outside the event loop. No other key acts until it has ended.
func (u *ui) work(do func() outcome) tea.Cmd {
	u.busy = true
	return func() tea.Msg {
		u.ownKeys() // first, or the mail that do releases would wait for the keyboard to be quiet
		o, s := do(), u.read()
		return step(func() tea.Cmd {
			u.take(s)
			return u.finish(o)
		})
	}
}

func (u *ui) finish(o outcome) tea.Cmd {
	u.busy, u.note = false, o
	if o.err != nil && !o.settled {
		u.leaving = false // the person must see it, and a prompt keeps its text
		return nil
	}
	switch u.prompt = nil; {
	case o.leave:
		return tea.Quit
	case u.leaving:
		return u.back()
	case o.settled && u.review != nil:
		return u.review.settled()
	}
	return nil
}

// handOver gives the terminal to another program until it ends.
func (u *ui) handOver(cmd *exec.Cmd, then func(error) tea.Cmd) tea.Cmd {
	u.busy = true
	cmd.Stdout = os.Stdout // or it would get a pipe to the counting writer
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		return step(func() tea.Cmd {
			u.busy = false
			return then(err)
		})
	})
}

func (u *ui) View() tea.View {
	view := tea.View{AltScreen: true}
	width := u.width - 2*len(margin)
	footer := u.footer(width)
	height := u.height - len(footer)
	if width < minWidth || height < minHeight {
		u.framedAt = -1
		view.Content = strings.Join(wrap("rouse: too small; q closes", max(1, u.width)), "\n")
		return view
	}
	if u.framedAt < 0 {
		u.framedAt = u.writes()
		u.gate.show(time.Now(), true)
	}
	lines := append(fill(u.page().view(width, height), height), footer...)
	for i, line := range lines {
		lines[i] = margin + cut(line, width)
	}
	view.Content = strings.Join(lines, "\n")
	return view
}

// footer is what the last key did, and the prompt or the keys.
func (u *ui) footer(width int) []string {
	lines := []string{rule("", width)}
	switch {
	case u.note.err != nil:
		lines = append(lines, alarm.each(few(text.Line(u.note.err.Error()), width))...)
	case u.err != nil:
		lines = append(lines, alarm.each(few(text.Line(u.err.Error()), width))...)
	case u.note.said != "":
		lines[0] = rule(good.of(text.Line(u.note.said)), width)
	}
	if u.prompt != nil {
		return append(lines, u.prompt.view(width)...)
	}
	return append(lines, legend(append(u.page().actions(), action{key: "q", label: "close"}), width)...)
}
