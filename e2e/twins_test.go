package e2e

import (
	"strings"
	"testing"

	"rouse/internal/standin"
)

// K20: however it comes about, one conversation never has two processes that get mail.

func TestUpTakesBackAPaneThatDownLeftRunning(t *testing.T) {
	w := newWorld(t)
	s := w.Standin("backend", standin.Script{})
	s.StartIn(w.Shell("$ "))
	w.Rouse("adopt", "backend")
	w.standinGets(s, w.Send("backend", "one"))
	w.Rouse("down", "backend")
	w.Rouse("up", "backend")
	if w.standinGets(s, w.Send("backend", "two")); len(s.Events(standin.Started)) != 1 {
		t.Error("a second process was started")
	}
}

func TestAConversationThatAnotherAgentHasOpenIsNotResumed(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.standinGets(s, w.Send("backend", "one"))
	resume := "--resume=" + w.detail("backend").Conversation

	second := w.Standin("second", standin.Script{})
	w.Window(append(second.Argv(), resume)...)
	second.Wait(standin.Started, 1)
	w.Rouse("adopt", "second")
	waiting := w.Send("second", "would fork it")
	w.told("has opened ledger/backend's conversation")
	w.stays(waiting, "queued", watch)

	s.Tmux("kill-pane")
	w.standinGets(second, waiting)
	w.Send("backend", "two")
	w.told("is open in ledger/second")
	if out := w.Try("up", "backend"); out.Code == 0 || !strings.Contains(out.Stderr, "--fresh") || len(s.Events(standin.Started)) != 1 {
		t.Errorf("got %+v", out)
	}
}
