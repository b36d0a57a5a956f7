package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/internal/standin"
)

const threeLines = "first line\nsecond line\nthird line"

func TestASwallowedEnterNeverRetypesTheBody(t *testing.T) {
	onEach(t, map[string]standin.Script{
		"an early Enter is a line break": {EnterGuard: 150 * time.Millisecond},
		"the first Enter is dropped":     {DropEnters: 1},
		"every Enter is dropped":         {DropEnters: 1000},
	}, func(t *testing.T, w world, script standin.Script) {
		s := w.UpStandin("backend", script)
		id := w.Send("backend", threeLines)
		if m := w.WaitMessage(id, "done", "uncertain"); m.State == "done" {
			w.standinGets(s, id)
		} else if m.Reason == "" || len(s.Prompts("")) > 0 {
			t.Errorf("uncertain because %q, after %d submissions", m.Reason, len(s.Prompts("")))
		}
		input := s.Input()
		w.Never("more keys", watch, func() bool { return s.Input() != input })
		if n := len(s.Events(standin.Pasted)); n != 1 {
			t.Errorf("the body was typed %d times", n)
		}
		if _, keys, _ := strings.Cut(input, "\x1b[201~"); len(keys) > 5 || strings.Trim(keys, "\r") != "" {
			t.Errorf("after the paste came %q, want a few Enters at most", keys)
		}
	})
}

func TestEnterIsNotRepeatedOverAPersonsText(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{DropEnters: 1, OnPaste: &standin.Script{DropEnters: 1000}})
	id := w.Send("backend", threeLines)
	w.Until("the first Enter", func() bool { return strings.HasSuffix(s.Input(), "\x1b[201~\r") })
	s.Type("mine")
	s.WaitText("mine")
	w.WaitMessage(id, "uncertain")
	if _, keys, _ := strings.Cut(s.Input(), "mine"); keys != "" {
		t.Errorf("after the person's text came %q", keys)
	}
}

func TestMailWaitsForASlowStart(t *testing.T) {
	t.Run("standin", func(t *testing.T) {
		w := newWorld(t)
		s := w.UpStandin("backend", standin.Script{StartDelay: 2 * time.Second})
		w.standinGets(s, w.Send("backend", threeLines))
	})
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		w.Launch("backend", cli)
		w.modelGets(w.Send("backend", threeLines))
	})
}

func TestMailArrivesInVimsNormalMode(t *testing.T) {
	w := newWorld(t)
	w.Write(filepath.Join(w.Home, ".claude", "settings.json"), `{"editorMode":"vim"}`)
	pane := w.Up("backend", "claude")
	pane.WaitText("INSERT")
	pane.Keys("Escape")
	w.Until("normal mode", func() bool { return !strings.Contains(pane.Screen(), "INSERT") })
	if got := w.modelGets(w.Send("backend", threeLines)).Text; !strings.Contains(got, threeLines) {
		t.Errorf("got %q", got)
	}
}
