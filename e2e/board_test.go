package e2e

import (
	"regexp"
	"strings"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

func TestTheBoardPutsThoseThatNeedAPersonFirstAndJumps(t *testing.T) {
	onEveryTmux(t, func(t *testing.T, w world) {
		w.UpStandin("aaa", standin.Script{})
		w.Project = w.NewProject("帳簿")
		w.UpStandin("calm", standin.Script{})
		stuck := w.UpStandin("設計", standin.Script{})
		w.WaitAgent("設計", "idle")
		stuck.Cue(standin.Script{Dialog: "Run rm -rf build?\n» 1. Yes\n  2. No"})
		w.WaitAgent("設計", "dialog")
		terminal := w.sitAt(w.Shell("$ "), 80, 24)
		open(terminal, "A", "Run rm -rf build?")
		if !regexp.MustCompile(`(?s)1 waiting for you.*帳簿.*>!設計 +standin +dialog +\d+s.*calm.*ledger.*aaa`).MatchString(terminal.Screen()) {
			t.Errorf("the board shows:\n%s", terminal.Screen())
		}
		stuck.Cue(standin.Script{Banner: "the preview is live"})
		terminal.WaitText("the preview is live")
		terminal.Keys("Enter")
		w.waitClosed(terminal)
		if at := w.Tmux("list-clients", "-F", "#{pane_id}"); at != stuck.ID {
			t.Errorf("the selection did not follow its agent: the client is at %s, want %s", at, stuck.ID)
		}
	})
}

func TestTheBoardComposesReordersCancelsAndPauses(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	terminal := w.sitAt(s.Pane, 80, 24)
	open(terminal, "A", "backend")
	terminal.Keys("p")
	terminal.WaitText("paused ledger/backend")
	first, second := w.Send("backend", "first"), w.Send("backend", "second")
	afterAGlance(terminal, "c")
	terminal.Type("third, by hand\r")
	third := w.WaitMail("third, by hand").ID
	terminal.WaitText(third + " to backend is queued")
	terminal.WaitText("3 queued")

	terminal.Keys("Tab", "j", "j", "f")
	terminal.WaitText("moved " + third + " to the front")
	terminal.Keys("j", "x")
	terminal.WaitText("Cancel " + first)
	terminal.Keys("Enter")
	terminal.WaitText("rejected " + first)
	terminal.Keys("Tab", "p")
	w.standinGets(s, second)
	if got := s.Prompts(""); len(got) != 2 || !strings.Contains(got[0], header(third)+" from person") {
		t.Errorf("it got %q", got)
	}
}

func TestAnEmptyBoardStillPauses(t *testing.T) {
	w := newWorld(t)
	terminal := w.sitAt(w.Shell("$ "), 80, 24)
	open(terminal, "A", "No agents yet")
	afterAGlance(terminal, "P")
	terminal.WaitText("all paused")
}

func TestTheBoardAdoptsAPane(t *testing.T) {
	w := newWorld(t)
	s := w.Standin("backend", standin.Script{})
	s.StartIn(w.Shell("$ "))
	terminal := w.sitAt(s.Pane, 200, 50)
	open(terminal, "A", "not adopted")
	afterAGlance(terminal, "n")
	terminal.WaitText("> standin")
	terminal.Keys("C-w")
	terminal.Type("backend\r")
	terminal.WaitText("adopted backend")
	w.standinGets(s, w.Send("backend", "hello"))
	w.waitHidden(terminal, "not adopted")
}

func TestTheBoardOffersToLearnAnUnknownPane(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.WaitAgent("backend", "idle")
	s.Cue(standin.Script{Glyph: "§"})
	w.WaitAgent("backend", "unknown")
	terminal := w.sitAt(s.Pane, 80, 24)
	open(terminal, "A", "l learn its screen")
	terminal.Keys("l")
	terminal.WaitText("Learning standin from pane " + s.ID)
	terminal.Keys("C-c")
	terminal.WaitText("Press Enter to go back")
	terminal.Keys("Enter")
	terminal.WaitText("l learn its screen")
}

func TestTheBoardHasNoColourUnderNoColorAndSurvivesAnySize(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("backend", standin.Script{})
	w.Send("backend", "日本語の本文", "--from", "ci")
	pane := w.Window("NO_COLOR=yes", "sh", "-c", `"$0" board; echo ended $?; exec cat`, rig.Binary())
	for _, key := range []string{"Tab", "Enter"} {
		pane.WaitText("日本語の本文")
		pane.Keys(key)
		for _, size := range [][2]int{{1, 1}, {32, 9}, {33, 12}, {161, 8}, {80, 24}} {
			pane.Resize(size[0], size[1])
			pane.Keys("j")
		}
		pane.WaitText("q close")
		if styled := pane.Tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[[\d;]*\b(3[0-8]|4[0-8]|9\d)\b`).MatchString(styled) {
			t.Errorf("there is colour:\n%q", styled)
		}
	}
	pane.Keys("C-c")
	pane.WaitText("ended 0")
}
