package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/internal/standin"
)

func TestAChangedLookWaitsForACorrectedProfile(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.standinGets(s, w.Send("backend", "in the old look"))
	input, daemon := s.Input(), w.Status().Daemon.PID

	s.Cue(standin.Script{Glyph: "λ"})
	id := w.Send("backend", "in the new look")
	w.heldUp(id, "unknown")
	w.untouched(s, input)
	if got := w.Rouse("explain", "backend"); !strings.Contains(got, "unknown") || !strings.Contains(got, "idle") || !strings.Contains(got, "λ") {
		t.Errorf("explain does not give the state, the failed idle rule and the row that it read:\n%s", got)
	}

	w.Write(w.StandinProfile(), strings.ReplaceAll(standin.Profile, standin.Glyph, "λ"))
	w.standinGets(s, id)

	w.Write(w.StandinProfile(), "this is [not a profile")
	w.Until("the bad profile to be reported", func() bool {
		status := w.Try("status")
		return strings.Contains(status.Stdout+status.Stderr, "standin.toml")
	})
	w.standinGets(s, w.Send("backend", "by the last good profile"))
	if now := w.Status().Daemon.PID; now != daemon {
		t.Errorf("the daemon restarted: pid %d, then %d", daemon, now)
	}
}

func TestAnEmptyInputWithAnUnknownSpinnerIsNotIdle(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.WaitAgent("backend", "idle")
	s.Cue(standin.Script{Status: "pondering ◐"})
	id := w.Send("backend", "hello")
	w.heldUp(id, "unknown")
	w.untouched(s, "")
	s.Cue(standin.Script{})
	w.standinGets(s, id)
}

func TestAnimationDoesNotBlock(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Animate: true})
	w.standinGets(s, w.Send("backend", "first"))
	w.standinGets(s, w.Send("backend", "second"))
}

func TestTextThatKeepsChangingAboveAnIdleInputIsWork(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	n := 0
	w.Until("the changes to count as work", func() bool {
		n++
		s.Cue(standin.Script{Banner: fmt.Sprint("step ", n)})
		return w.Agent("backend").State == "busy"
	})
	w.WaitAgent("backend", "idle") // with no mail to make rouse look again
}
