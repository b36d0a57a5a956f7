package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// selectText scrolls back and selects, and returns a check that both are still so.
func (w world) selectText(p rig.Pane) (unchanged func()) {
	const format = "#{pane_in_mode} #{scroll_position} #{selection_present} #{copy_cursor_x},#{copy_cursor_y}"
	p.Tmux("copy-mode")
	for _, command := range []string{"scroll-up", "begin-selection", "cursor-up"} {
		p.Keys("-X", command)
	}
	want := p.Format(format)
	if !strings.HasPrefix(want, "1 1 1 ") {
		w.t.Fatalf("copy mode is at %q, want it scrolled with a selection", want)
	}
	return func() {
		w.t.Helper()
		w.Never("copy mode is disturbed", watch, func() bool { return p.Format(format) != want })
	}
}

func TestCopyModeIsLeftAlone(t *testing.T) {
	t.Parallel()
	t.Run("before the check", func(t *testing.T) {
		w := newWorld(t)
		s := w.UpStandin("backend", standin.Script{})
		w.WaitAgent("backend", "idle")
		unchanged := w.selectText(s.Pane)
		id := w.Send("backend", threeLines)
		unchanged()
		w.untouched(s, "")
		if a := w.Agent("backend"); !strings.Contains(a.Reason, "mode") {
			t.Errorf("status does not name copy mode: %+v", a)
		}
		s.Keys("-X", "cancel")
		w.standinGets(s, id)
	})
	t.Run("between the check and the paste", func(t *testing.T) {
		w := newWorld(t)
		atPaste := w.gateAtPaste()
		s := w.UpStandin("backend", standin.Script{})
		id := w.Send("backend", threeLines)
		var unchanged func()
		atPaste(func() { unchanged = w.selectText(s.Pane) })
		unchanged()
		w.untouched(s, "")
		s.Keys("-X", "cancel")
		w.standinGets(s, id)
	})
	t.Run("after the paste", func(t *testing.T) {
		w := newWorld(t)
		s, id := w.stalled(threeLines)
		unchanged := w.selectText(s.Pane)
		s.Cue(standin.Script{})
		unchanged()
		s.Keys("-X", "cancel")
		w.standinGets(s, id)
	})
}

func TestSynchronizedPanesGetNothing(t *testing.T) {
	w := newWorld(t)
	target := w.UpStandin("backend", standin.Script{})
	target.Resize(200, 90)
	others := []*rig.Standin{w.Standin("recorder", standin.Script{}), w.Standin("asker", standin.Script{Dialog: permission})}
	for _, s := range others {
		target.Tmux("split-window", append([]string{"-d", "-l", "20"}, s.Argv()...)...)
		s.Wait(standin.Started, 1)
	}
	target.Tmux("set-option", "-w", "synchronize-panes", "on")

	w.standinGets(target, w.Send("backend", threeLines))
	for _, s := range others {
		w.untouched(s, "")
	}
	if got := target.Tmux("show-options", "-wv", "synchronize-panes"); got != "on" {
		t.Errorf("synchronize-panes is now %q", got)
	}
}

func TestAPaneWithInputOffIsNotDeliveredTo(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	s.Tmux("select-pane", "-d")
	id := w.Send("backend", "hello")
	w.stays(id, "queued", watch)
	w.Until("status to say why", func() bool { return strings.Contains(w.Agent("backend").Reason, "input") })
	s.Tmux("select-pane", "-e")
	w.standinGets(s, id)
}

// throughSizes shrinks a pane step by step, then gives it room again.
func throughSizes(p rig.Pane, at func(size string)) {
	for _, size := range [][2]int{{200, 50}, {80, 24}, {40, 10}, {1, 1}} {
		p.Resize(size[0], size[1])
		at(fmt.Sprintf("%dx%d", size[0], size[1]))
	}
	p.Resize(120, 40)
}

func (w world) neverIdleAtAnySize(p rig.Pane, id string) {
	w.t.Helper()
	throughSizes(p, func(size string) {
		w.Never("idle or typing at "+size, watch/2, func() bool {
			return w.Agent("backend").State == "idle" || w.Show(id).State != "queued"
		})
	})
}

func TestAClippedScreenIsNeverIdle(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		release := make(chan struct{})
		w.replies(map[string]mock.Reply{
			"stream slowly":      mock.Stream(100*time.Millisecond, release),
			"do something risky": mock.Ask("touch marker"),
		})
		pane := w.Up("backend", cli, asking(cli)...)
		w.Send("backend", "stream slowly")
		pane.WaitText("of a slow answer")
		w.neverIdleAtAnySize(pane, w.Send("backend", "do something risky"))
		close(release)

		w.WaitAgent("backend", "dialog")
		id := w.Send("backend", "afterwards")
		w.Attach(pane, 80, 24)
		w.neverIdleAtAnySize(pane, id)
		pane.Keys("Escape")
		w.modelGets(id)
	})
}

func TestAnIdlePaneOfAnySizeGetsItsMailOrSaysWhyNot(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		var cols, rows int
		if _, err := fmt.Sscan(pane.Format("#{pane_width} #{pane_height}"), &cols, &rows); err != nil || cols <= 80 || rows <= 24 {
			t.Errorf("a launched pane is %dx%d, no more than tmux's default", cols, rows)
		}
		var waiting []string
		throughSizes(pane, func(size string) {
			id := w.Send("backend", threeLines)
			if size == "200x50" || size == "80x24" {
				w.modelGets(id)
				return
			}
			waiting = append(waiting, id)
			w.Until("delivery, or a reason, at "+size, func() bool {
				return w.Show(id).State == "done" || strings.Contains(w.Agent("backend").Reason, "small")
			})
		})
		for _, id := range waiting {
			w.modelGets(id)
		}
	})
}

func TestAResizeDuringTheCheckLosesNothing(t *testing.T) {
	w := newWorld(t)
	atPaste := w.gateAtPaste()
	s := w.UpStandin("backend", standin.Script{})
	s.Resize(200, 100) // tall, and blank at the bottom
	id := w.Send("backend", threeLines)
	atPaste(func() { s.Resize(80, 24) })
	w.standinGets(s, id)
}

func TestAReusedPaneIDIsNotTheAgent(t *testing.T) {
	w := newWorld(t)
	old := w.UpStandin("backend", standin.Script{})
	w.WaitAgent("backend", "idle")
	window := old.Format("#{window_name}")
	w.KillServer()

	newcomer := w.Standin("newcomer", standin.Script{})
	number, err := strconv.Atoi(old.ID[1:])
	w.Must(err)
	for range number {
		w.Window("cat")
	}
	newcomer.Pane = w.Window(newcomer.Argv()...)
	newcomer.Tmux("rename-window", window)
	newcomer.WaitText("ready")
	if newcomer.ID != old.ID {
		t.Fatalf("the newcomer has pane %s, want %s again", newcomer.ID, old.ID)
	}

	id := w.Send("backend", "hello")
	w.heldUp(id, "exited")
	w.Rouse("down", "backend")
	w.stays(id, "queued", watch/2)
	w.untouched(newcomer, "")
	newcomer.Cue(standin.Script{}) // it is still alive
}

func TestAShellNeverGetsMail(t *testing.T) {
	type ending struct {
		script standin.Script
		late   bool // between rouse's check and its paste
	}
	onEach(t, map[string]ending{
		"exited":              {script: standin.Script{Exit: true}},
		"suspended":           {script: standin.Script{Suspend: true}},
		"exited at the paste": {script: standin.Script{Exit: true}, late: true},
	}, func(t *testing.T, w world, c ending) {
		var atPaste func(func())
		if c.late {
			atPaste = w.gateAtPaste()
		}
		s := w.Standin("backend", standin.Script{})
		// The shell draws its prompt over the agent's own, so the screen does not change.
		s.StartIn(w.Shell(standin.Glyph + "\u00a0"))
		w.Rouse("adopt", "backend", "--pane", s.ID)
		w.WaitAgent("backend", "idle")
		end := func() {
			s.Cue(c.script)
			w.Until("the shell to be back", func() bool { return s.Format("#{pane_current_command}") == "bash" })
		}

		marker := filepath.Join(w.Project, "marker")
		body := "true\ntouch " + marker + "\ntrue"
		var id string
		if c.late {
			id = w.Send("backend", body)
			atPaste(end)
		} else {
			end()
			w.WaitAgent("backend", "exited")
			id = w.Send("backend", body)
		}
		w.Never("the shell gets the message", 2*watch, func() bool { return exists(marker) || strings.Contains(s.Screen(), id) })
		w.Until("the message to be waiting, or with the agent", func() bool {
			return w.Show(id).State == "queued" || len(s.Prompts(header(id))) == 1
		})
		if w.Show(id).Body != body {
			t.Error("the message was not kept")
		}
	})
}

func TestAKilledCLIsLastFrameGetsNoMail(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		shell := w.Shell(map[string]string{"claude": "❯\u00a0", "codex": "› "}[cli])
		pidFile := filepath.Join(w.Dir, "pid")
		shell.Type(fmt.Sprintf("sh -c 'echo $$ >%s; exec %s %s'\n", pidFile, w.CLI(cli), map[string]string{"codex": "--no-daemon"}[cli]))
		w.Until("the CLI to be adopted", func() bool { return w.Try("adopt", "backend", "--pane", shell.ID).Code == 0 })
		w.modelGets(w.Send("backend", "hello"))

		text, err := os.ReadFile(pidFile)
		w.Must(err)
		group, err := strconv.Atoi(strings.TrimSpace(string(text)))
		w.Must(err)
		w.Must(syscall.Kill(-group, syscall.SIGKILL))
		w.WaitAgent("backend", "exited")
		marker := filepath.Join(w.Project, "marker")
		id := w.Send("backend", "true\ntouch "+marker+"\ntrue")
		w.Never("the shell gets the message", 2*watch, func() bool {
			return exists(marker) || shell.Format("#{pane_current_command}") == "bash" && strings.Contains(shell.Screen(), id)
		})
		if m := w.Show(id); m.State == "failed" || m.State == "uncertain" {
			t.Errorf("the message is %s: %s", m.State, m.Reason)
		}
	})
}
