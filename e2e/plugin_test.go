package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// onEveryTmux runs a test on the system's tmux, and on each that scripts/test has installed.
func onEveryTmux(t *testing.T, test func(t *testing.T, w world)) {
	t.Parallel()
	t.Run("system", func(t *testing.T) { test(t, newWorld(t)) })
	others, _ := filepath.Glob(filepath.Join(rig.Repo(), ".cache", "tmux-*", "bin", "tmux"))
	for _, tmux := range others {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(tmux))), func(t *testing.T) {
			t.Parallel()
			test(t, world{rig.NewOn(t, tmux), t})
		})
	}
}

// sitAt loads the plugin's keys, and attaches a person's terminal to a pane.
func (w world) sitAt(p rig.Pane, cols, rows int) rig.Pane {
	w.t.Helper()
	w.Rouse("plugin", "load")
	return w.Attach(p, cols, rows)
}

// open presses the prefix and a key, and waits for text.
func open(terminal rig.Pane, key, text string) {
	terminal.Keys("C-b")
	terminal.Keys(key)
	terminal.WaitText(text)
}

func (w world) waitHidden(terminal rig.Pane, text string) {
	w.t.Helper()
	w.Until("the terminal not to show "+text, func() bool { return !strings.Contains(terminal.Screen(), text) })
}

// waitClosed waits until a popup's frame is gone, which is a little after its text.
func (w world) waitClosed(terminal rig.Pane) {
	w.t.Helper()
	w.waitHidden(terminal, "┌")
}

// ourKeys lists the keys that are bound to rouse.
func (w world) ourKeys() (keys string) {
	w.t.Helper()
	for line := range strings.Lines(w.Tmux("list-keys", "-T", "prefix")) {
		if strings.Contains(line, "--rouse-client") {
			keys += strings.Fields(line)[3]
		}
	}
	return keys
}

// runShell runs a script as a line of tmux.conf would.
func (w world) runShell(path string) {
	w.t.Helper()
	w.Tmux("set", "-g", "@script", path, ";", "run-shell", "#{q:@script}")
}

func TestThePluginTakesOnlyFreeKeysAndLeavesTheRestAlone(t *testing.T) {
	onEveryTmux(t, func(t *testing.T, w world) {
		w.Shell("$ ")
		w.Tmux("bind-key", "a", "send-prefix")
		state := func() string { return w.Tmux("list-keys", ";", "show-options", "-g", ";", "show-hooks", "-g") }
		before := state()
		wantKeys := func(want string) {
			t.Helper()
			if w.Rouse("plugin", "load"); w.ourKeys() != want {
				t.Fatalf("rouse has the keys %q, want %q", w.ourKeys(), want)
			}
		}
		wantKeys("AP")
		wantKeys("AP")
		w.Tmux("set", "-g", "@rouse-approve-key", "y", ";", "set", "-g", "@rouse-board-key", "}", ";", "set", "-g", "@rouse-pause-key", "off")
		wantKeys("y")
		w.Tmux("unbind-key", "}")
		wantKeys(`y\}`)
		w.Tmux("set", "-g", "@rouse-board-key", "NoSuchKey")
		if got := w.Try("plugin", "load"); got.Code == 0 || !strings.Contains(got.Stderr, "NoSuchKey") {
			t.Errorf("a key that does not exist gave %+v", got)
		}

		w.Rouse("plugin", "unload")
		w.Tmux("bind-key", "-N", "x", "}", "swap-pane", "-D", ";",
			"set", "-gu", "@rouse-approve-key", ";", "set", "-gu", "@rouse-board-key", ";", "set", "-gu", "@rouse-pause-key")
		if after := state(); after != before {
			t.Errorf("tmux was left changed:\n%s\nwas:\n%s", after, before)
		}
		if w.Status().Daemon.PID != 0 {
			t.Error("a daemon was started with no agents")
		}
	})
}

func TestThePluginStartsTheDaemonWhenThereAreAgents(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("backend", standin.Script{})
	w.Rouse("daemon", "stop")
	if w.Rouse("plugin", "load"); w.Status().Daemon.PID == 0 {
		t.Error("no daemon runs")
	}
}

func TestThePauseKeyLiftsOnlyItsOwnPause(t *testing.T) {
	onEveryTmux(t, func(t *testing.T, w world) {
		s := w.UpStandin("backend", standin.Script{})
		w.UpStandin("other", standin.Script{})
		w.Rouse("pause", "other")
		terminal := w.sitAt(s.Pane, 100, 24)
		open(terminal, "P", "rouse: paused everything")
		id, kept := w.Send("backend", "hello"), w.Send("other", "hello")
		w.stays(id, "queued", watch)
		open(terminal, "P", "other pauses remain")
		w.standinGets(s, id)
		if w.stays(kept, "queued", watch/2); w.Status().Daemon.Paused {
			t.Error("still paused")
		}
	})
}

func TestOtherPeoplesTextIsHarmlessOnEveryScreen(t *testing.T) {
	onEveryTmux(t, func(t *testing.T, w world) {
		s := w.UpStandin("backend", standin.Script{})
		w.Tmux("set", "-g", "status-right", "#{@rouse-status} #{@rouse-agent}=#{@rouse-state}", ";", "set", "-g", "status-left", "")
		terminal := w.sitAt(s.Pane, 150, 30)
		terminal.WaitText("rouse: quiet backend=idle")
		title := terminal.Format("#{pane_title}")

		const formats = "#(touch ~/ran) #{pid} #[bg=red] %H ## $(touch ~/ran)"
		body := formats + "\nA\x1b]2;pwned\a\x1b[2J\u202eB\u009b2JC\n日本語 ok"
		const shown = "A]2;pwned[2JB2JC"
		id := w.Send("backend", body, "--from", "ci", "--subject", "\u202e"+formats+"\x1b")
		terminal.WaitText("is held: " + formats)
		terminal.Keys("C-b", "C-g") // ends the notice
		terminal.WaitText("rouse: 1 held")

		open(terminal, "A", "ci: "+formats)
		terminal.Keys("a")
		terminal.WaitText("│ " + formats)
		for _, want := range []string{"Subject  " + formats, "│ " + shown, "│ 日本語 ok"} {
			terminal.WaitText(want)
		}
		if strings.Contains(terminal.Screen(), "\u202e") {
			t.Error("a direction override reached the terminal")
		}
		terminal.Keys("y")
		if got := w.standinGets(s, id); !strings.Contains(got, formats+"\n"+shown+"\n日本語 ok\n") {
			t.Errorf("what was typed is not what was shown:\n%s", got)
		}
		if _, err := os.Stat(filepath.Join(w.Home, "ran")); err == nil || terminal.Format("#{pane_title}") != title {
			t.Error("something in the message ran")
		}
	})
}
