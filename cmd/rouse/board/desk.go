package board

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/inbox"
	"rouse/internal/daemon"
	"rouse/session"
	"rouse/session/tmux"
)

// Desk is what the screens work with. Its functions are those of the commands that do the same.
type Desk struct {
	*session.Host
	Client      int // the pid of the tmux client whose popup this is; 0 in a terminal of its own
	CatchUp     func() error
	Send        func(inbox.Slip) (*inbox.Message, error)
	TogglePause func(ctx context.Context, scope string) (string, error)
}

// snapshot is how everything stood at one moment.
type snapshot struct {
	began   time.Time
	mail    []*inbox.Message // unfinished, oldest first
	reports []session.Report
	brakes  *inbox.Brakes
	daemon  daemon.Status
	err     error
}

func (u *ui) read() snapshot {
	caught := u.CatchUp()
	s := snapshot{began: time.Now(), daemon: daemon.Published(u.Dirs)}
	if s.mail, s.err = u.Store.Unfinished(); s.err != nil {
		return s
	}
	if s.brakes, s.err = u.Store.Brakes(); s.err != nil {
		return s
	}
	// The review needs only what the daemon has timed, so it never waits for a look at the panes.
	if s.reports, s.err = s.daemon.Agents, caught; u.agents != nil {
		s.reports = u.Reports(u.ctx, s.daemon.Agents, s.mail, s.brakes)
	}
	return s
}

// ownKeys keeps the keys that were pressed here from counting as typing in the pane behind the popup.
func (u *ui) ownKeys() {
	if u.Client == 0 {
		return
	}
	if server, err := u.server(); err == nil {
		_ = server.OwnKeys(u.ctx, u.Client) // at worst, mail waits for the keyboard to be quiet
	}
}

// change makes a change that the daemon must act on, and then says done.
func (u *ui) change(done string, do func() error) tea.Cmd {
	return u.work(func() outcome {
		if err := do(); err != nil {
			return outcome{err: err}
		}
		return outcome{said: done, settled: true, err: daemon.Ensure(u.Host)}
	})
}

// send posts the person's own mail.
func (u *ui) send(slip inbox.Slip) tea.Cmd {
	return u.work(func() outcome {
		m, err := u.Send(slip)
		if err != nil {
			return outcome{err: err}
		}
		if m.State == inbox.Rejected {
			return outcome{err: fmt.Errorf("it was refused: %s", m.Reason)}
		}
		return outcome{said: fmt.Sprintf("%s to %s is %s", m.ID, m.To, m.State), settled: true}
	})
}

func (u *ui) reject(m *inbox.Message, verb string) tea.Cmd {
	return u.ask(verb+" "+m.ID+"; reason for its sender", "", func(reason string) tea.Cmd {
		return u.change("rejected "+m.ID, func() error { return u.Reject(m, reason) })
	})
}

func (u *ui) jumpToAgent(address inbox.Address) tea.Cmd {
	return u.jump(func() (tmux.Server, string, error) {
		agent, err := u.Roster.Get(address)
		if err != nil {
			return tmux.Server{}, "", err
		}
		if !agent.Process.Alive() {
			err = fmt.Errorf("%s has no pane", agent.Name)
		}
		return agent.Server, agent.Pane, err
	})
}

// jump shows a pane, and closes the popup that would hide it.
func (u *ui) jump(find func() (tmux.Server, string, error)) tea.Cmd {
	return u.work(func() outcome {
		server, pane, err := find()
		if err != nil {
			return outcome{err: err}
		}
		if here, err := u.server(); err == nil && !here.Same(server) {
			return outcome{err: errors.New("its pane is on another tmux server, at " + server.Socket)}
		}
		err = server.Jump(u.ctx, u.Client, pane)
		return outcome{err: err, leave: err == nil && u.Client != 0}
	})
}

// learn hands the terminal to `rouse profile learn`, and keeps what it printed in view until Enter.
func (u *ui) learn(agent inbox.Address) tea.Cmd {
	const script = `trap : INT; "$@"; printf '\nPress Enter to go back. '; read -r _; exit 0`
	cmd := exec.Command("/bin/sh", "-c", script, "sh", u.Rouse, "profile", "learn", agent.String(), "--home", u.Dirs.State)
	return u.handOver(cmd, func(err error) tea.Cmd { return u.finish(outcome{err: err}) })
}
