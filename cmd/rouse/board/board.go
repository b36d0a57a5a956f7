// Package board is rouse's two screens: the review of what waits for a person, and the board of all agents.
//
//	board.go, desk.go          the terminal, and what the screens read and change
//	ui.go, gate.go             the event loop, and which keys were meant for what is shown
//	review.go, review_view.go  one message or unreadable pane at a time
//	agents.go, agents_view.go  the board, with rows.go and preview.go
//	prompt.go, editor.go       text that the person writes
//	layout.go                  widths and styles
package board

import (
	"context"
	"os"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"rouse/inbox"
)

// Review shows what waits for the person, oldest first, and returns when that is dealt with.
func Review(ctx context.Context, desk Desk) error {
	return run(ctx, desk, func(u *ui) { u.review = &review{ui: u} })
}

// Board shows every agent.
func Board(ctx context.Context, desk Desk) error {
	return run(ctx, desk, func(u *ui) { u.agents = &agents{ui: u} })
}

func run(ctx context.Context, desk Desk, open func(*ui)) error {
	// From here on, keys are not echoed, and those typed so far can be seen waiting.
	stdin := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(stdin)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	u := newUI(ctx, desk)
	u.width, u.height, _ = term.GetSize(stdin) // for the first frame; the library reports an error
	open(u)
	// Without a watch, each refresh reads the files instead.
	_ = desk.Store.Watch(ctx, func(*inbox.Message) {
		select {
		case u.mailChanged <- struct{}{}:
		default:
		}
	})
	u.take(u.read())
	u.gate.typedAhead = hasInput(stdin)
	if err := term.Restore(stdin, cooked); err != nil {
		return err
	}

	// Detecting the colours would start another tmux client, and these are all that the screens use.
	colours := colorprofile.ANSI256
	if os.Getenv("NO_COLOR") != "" {
		colours = colorprofile.ASCII
	}
	out := &terminal{File: os.Stdout}
	u.writes = out.writes.Load
	_, err = tea.NewProgram(u, tea.WithContext(ctx), tea.WithOutput(out), tea.WithColorProfile(colours), tea.WithFPS(120)).Run()
	u.ownKeys()
	return err
}

func hasInput(fd int) bool {
	var ready unix.FdSet
	ready.Set(fd)
	n, _ := unix.Select(fd+1, &ready, nil, nil, &unix.Timeval{})
	return n > 0
}

// terminal counts what is written to it, since frames are drawn some time after they are made.
type terminal struct {
	*os.File
	writes atomic.Int64
}

func (t *terminal) Write(p []byte) (int, error) {
	t.writes.Add(1) // first, as the answer to a frame can come before the write returns
	return t.File.Write(p)
}

func (t *terminal) WriteString(s string) (int, error) { return t.Write([]byte(s)) }
