package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// glance is a little longer than the screens ignore keys for, after one that decided something.
const glance = 450 * time.Millisecond

// afterAGlance presses a key as a person who has read the screen would.
func afterAGlance(terminal rig.Pane, key string) {
	time.Sleep(glance)
	terminal.Keys(key)
}

// atPopup has a stand-in backend with one held message per body, and the popup open on the first.
func (w world) atPopup(bodies ...string) (s *rig.Standin, terminal rig.Pane, ids []string) {
	w.t.Helper()
	s = w.UpStandin("backend", standin.Script{})
	for _, body := range bodies {
		ids = append(ids, w.Send("backend", body, "--from", "ci"))
	}
	terminal = w.sitAt(s.Pane, 80, 24)
	open(terminal, "a", "ci → backend, "+ids[0])
	return s, terminal, ids
}

func TestOneKeyDeliversAnAgentsMailWithNoQuietWait(t *testing.T) {
	onEveryTmux(t, func(t *testing.T, w world) {
		w.UpStandin("architect", standin.Script{Turns: []standin.Turn{{
			Run: rig.Binary() + " send claude 'for claude' && " + rig.Binary() + " send codex 'for codex'",
		}}})
		panes := map[string]rig.Pane{}
		for _, cli := range rig.RealCLIs() {
			panes[cli] = w.Up(cli, cli)
		}
		w.Send("architect", "go")
		terminal := w.sitAt(panes["claude"], 80, 24)
		for _, cli := range rig.RealCLIs() {
			panes[cli].Tmux("select-window")
			id := w.WaitMail("for " + cli).ID
			w.WaitAgent(cli, "idle")
			open(terminal, "a", "│ for "+cli)
			for _, want := range []string{"ledger/architect (proved)", "ledger/" + cli, "src/ledger", "needs approval"} {
				terminal.WaitText(want)
			}
			terminal.Keys("y")
			w.WaitMessage(id, "queued", "typing", "delivered", "done")
			if time.Sleep(watch); strings.Contains(w.Agent(cli).Reason, "you are typing") && w.Show(id).State == "queued" {
				t.Errorf("%s's mail waits for the keyboard to be quiet", cli)
			}
			w.modelGets(id)
			if cli == "claude" {
				terminal.Keys("q")
			}
			w.waitClosed(terminal)
		}
	})
}

func TestAKeyActsOnlyOnWhatWasSeen(t *testing.T) {
	onEach(t, map[string]func(rig.Pane){
		"pressed twice": func(p rig.Pane) { p.Keys("y", "y") },
		"held down": func(p rig.Pane) {
			p.Keys("y")
			p.WaitText("│ second")
			time.Sleep(glance)
			p.Keys(strings.Fields(strings.Repeat("y ", 20))...)
		},
	}, func(_ *testing.T, w world, press func(rig.Pane)) {
		s, terminal, ids := w.atPopup("first", "second")
		press(terminal)
		w.standinGets(s, ids[0])
		w.stays(ids[1], "held", 2*watch)
		terminal.Keys("y")
		w.standinGets(s, ids[1])
	})
}

func TestTypedAndPastedTextDecidesNothing(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		s, terminal, ids := w.atPopup("first")
		terminal.Tmux("set-buffer", "y")
		terminal.Tmux("paste-buffer", "-p")
		terminal.Type("yes, try it\r")
		w.stays(ids[0], "held", 2*watch)
		terminal.Keys("q")
		w.waitClosed(terminal)

		// The keys are in the popup's terminal before rouse has started.
		shell := w.Shell("$ ")
		shell.Type("sleep 1; " + rig.Binary() + " popup\ny")
		shell.WaitText("│ first")
		w.stays(ids[0], "held", 2*watch)
		w.untouched(s, "")
	})
}

func TestThePopupKeepsToTheMessageThatItShows(t *testing.T) {
	w := newWorld(t)
	s, terminal, ids := w.atPopup("first", "second")
	third := w.Send("backend", "third", "--from", "ci", "--urgent")
	terminal.WaitText("1 of 3")
	w.Rouse("reject", ids[0])
	terminal.WaitText("dealt with elsewhere")
	terminal.Keys("y")
	w.stays(ids[1], "held", 2*watch)
	terminal.Keys("s")
	terminal.WaitText("│ second")
	terminal.Keys("s")
	terminal.WaitText("│ third")
	terminal.Keys("y")
	w.standinGets(s, third)
	terminal.WaitText("│ second")
}

func TestThePopupShowsAllOfALongMessage(t *testing.T) {
	w := newWorld(t)
	_, terminal, _ := w.atPopup(strings.Repeat("長い行 ", 30) + strings.Repeat("\n", 200) + strings.Repeat("x", 300) + " the hidden end")
	terminal.WaitText("more line(s)")
	if n := strings.Count(terminal.Screen(), "長い行"); n != 30 {
		t.Errorf("%d of 30 wide words are shown", n)
	}
	terminal.Keys("G")
	terminal.WaitText("the hidden end")

	w.Send("backend", strings.Repeat("語", 340_000)+"the far end", "--from", "ci")
	terminal.WaitText("1 of 2")
	terminal.Keys("s")
	terminal.WaitText("語語語")
	terminal.Keys("G")
	terminal.WaitText("far end")
	w.waitHidden(terminal, "more line(s)")
}

func TestEditRejectAndTrustFromThePopup(t *testing.T) {
	w := newWorld(t)
	editor := filepath.Join(w.Dir, "an editor")
	w.Write(editor, `[ -t 1 ] && case $(cat "$1") in keep*) ;; *) printf 'edited\r\n' >>"$1" ;; esac`)
	w.Env["EDITOR"] = "sh '" + editor + "'"
	architect := w.UpStandin("architect", standin.Script{})
	s, terminal, ids := w.atPopup("first", "keep it", "third")
	refused := w.Send("backend", "fourth", "--from", "architect")

	terminal.Keys("e")
	if got := w.standinGets(s, ids[0]); !strings.Contains(got, "first\nedited\n") {
		t.Errorf("the edit did not arrive:\n%s", got)
	}
	terminal.WaitText("│ keep it")
	afterAGlance(terminal, "e")
	terminal.WaitText("unchanged, so still held")
	afterAGlance(terminal, "t")
	w.standinGets(s, ids[1])
	w.standinGets(s, ids[2])

	terminal.WaitText("│ fourth")
	afterAGlance(terminal, "r")
	terminal.WaitText("reason for its sender")
	terminal.Type("not quite yet 今\r")
	w.WaitMessage(refused, "rejected")
	w.Until("the sender to be told", func() bool { return len(architect.Prompts("not quite yet 今")) == 1 })
	w.waitClosed(terminal)
	if drafts, _ := filepath.Glob(filepath.Join(w.RouseHome(), "state", "draft-*")); len(drafts) > 0 {
		t.Errorf("left behind: %v", drafts)
	}
}

func TestMailForThePersonIsAnsweredOrPassedOn(t *testing.T) {
	w := newWorld(t)
	w.Config("[judge]\ncommand = \"echo reject too vague\"\n")
	architect, backend := w.UpStandin("architect", standin.Script{}), w.UpStandin("backend", standin.Script{})
	var ids []string
	for _, body := range []string{"which index?", "for the backend", "all done"} {
		ids = append(ids, w.Send("person", body, "--from", "architect"))
	}
	w.Send("backend", "do things", "--from", "architect")
	terminal := w.sitAt(backend.Pane, 80, 24)
	open(terminal, "a", "│ which index?")
	terminal.Keys("r")
	terminal.WaitText("Reply to ledger/architect")
	terminal.Type("the first\r")
	w.Until("the reply", func() bool { return len(architect.Prompts("the first")) == 1 })

	terminal.WaitText("│ for the backend")
	afterAGlance(terminal, "p")
	terminal.Type("bakend\r")
	terminal.WaitText(`did you mean`)
	terminal.Keys("C-u")
	terminal.Type("backend\r")
	w.standinGets(backend, ids[1])

	terminal.WaitText("│ all done")
	afterAGlance(terminal, "y")
	w.WaitMessage(ids[2], "done")
	terminal.WaitText("Judge    reject: too vague")
}

func TestThePopupSettlesUncertainMail(t *testing.T) {
	type choice struct {
		key     string
		arrives int
	}
	onEach(t, map[string]choice{"submit": {"u", 1}, "send again": {"m", 1}, "mark delivered": {"d", 0}}, func(t *testing.T, w world, c choice) {
		s := w.UpStandin("backend", standin.Script{DropEnters: 1000})
		id := w.Send("backend", "hello")
		w.WaitMessage(id, "uncertain")
		s.Cue(standin.Script{})
		if c.key == "m" {
			s.Keys("C-u")
		}
		terminal := w.sitAt(s.Pane, 160, 49)
		open(terminal, "a", "Mail uncertain")
		terminal.Keys(c.key)
		if w.WaitMessage(id, "done"); len(s.Prompts(header(id))) != c.arrives {
			t.Errorf("it arrived %d times, want %d", len(s.Prompts(header(id))), c.arrives)
		}
	})
}

func TestThePopupOffersTheFallbackForAnUnreadablePane(t *testing.T) {
	w := newWorld(t)
	w.Config("[limits]\nunknown_notice = \"1s\"\n")
	s := w.UpStandin("backend", standin.Script{})
	w.standinGets(s, w.Send("backend", "first"))
	s.Cue(standin.Script{Glyph: "§"})
	w.WaitAgent("backend", "unknown")
	id := w.Send("backend", "second")
	terminal := w.sitAt(w.Shell("$ "), 80, 24)
	open(terminal, "a", "Unreadable pane")
	afterAGlance(terminal, "f")
	w.standinGets(s, id)
	if e := s.Wait(standin.Submitted, 2); !e.OneShot || e.Earlier != 1 {
		t.Errorf("it did not go on by one-shot in the same conversation: %+v", e)
	}
}

func TestThePopupJumpsToAPaneInAnotherSession(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		s := w.UpStandin("backend", standin.Script{})
		id := w.Send("backend", "hello", "--from", "ci")
		shell := w.Shell("$ ")
		terminal := w.sitAt(shell, 80, 24)
		w.Attach(shell, 80, 24) // somebody else, who must stay
		open(terminal, "a", "│ hello")
		terminal.Keys("o")
		w.waitClosed(terminal)
		w.Until("one client, and only that one, to be at the agent", func() bool {
			clients := w.Tmux("list-clients", "-F", "#{client_tty} #{pane_id}") + "\n"
			return strings.Contains(clients, fmt.Sprintln(terminal.Format("#{pane_tty}"), s.ID)) && strings.Contains(clients, " "+shell.ID+"\n")
		})
		w.stays(id, "held", 0)
	})
}

func TestThePopupShowsWhyItCannotStart(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		terminal := w.sitAt(w.Shell("$ "), 80, 24)
		open(terminal, "a", "Nothing waits for you")
		terminal.Keys("Escape")
		w.waitClosed(terminal)
		w.Config("[limits]\nretrys = 1\n")
		open(terminal, "a", "rouse: ")
		w.Never("the error is gone", watch, func() bool { return !strings.Contains(terminal.Screen(), "config.toml") })
	})
}
