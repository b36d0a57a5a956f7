package e2e

import (
	"strings"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// sendAs has a launched stand-in send a message, so that its name is proved, and returns the message.
func (w world) sendAs(name string, s *rig.Standin, to, body string) rig.Message {
	w.t.Helper()
	s.Cue(standin.Script{Turns: []standin.Turn{{Run: rig.Binary() + " send " + to + " '" + body + "'"}}})
	w.standinGets(s, w.Send(name, "write to "+to))
	s.Cue(standin.Script{})
	return w.WaitMail(body)
}

func TestRejectedMailIsNeverTyped(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	id := w.Send("backend", "from a script", "--from", "ci")
	if m := w.WaitMessage(id, "held"); m.Reason == "" {
		t.Error("no reason is given for holding it")
	}
	w.standinGets(s, w.Send("backend", "the person's goes past it"))
	w.Rouse("reject", id)
	w.stays(id, "rejected", watch)
	if strings.Contains(s.Input(), id) {
		t.Error("it was typed")
	}
}

func TestAutoModeReleasesOnlyListedSenders(t *testing.T) {
	w := newWorld(t)
	w.Config("[agents.backend]\nmode = \"auto\"\nsenders = [\"architect\"]\n")
	backend := w.UpStandin("backend", standin.Script{})
	architect, stranger := w.UpStandin("architect", standin.Script{}), w.UpStandin("stranger", standin.Script{})

	unlisted := w.sendAs("stranger", stranger, "backend", "from a stranger")
	w.standinGets(backend, w.sendAs("architect", architect, "backend", "from the architect").ID)
	back := w.sendAs("backend", backend, "architect", "to an agent in approve mode")
	w.stays(unlisted.ID, "held", watch/2)
	w.stays(back.ID, "held", watch/2)
}

func TestTheWakeLimitStopsALoopAndSurvivesARestart(t *testing.T) {
	w := newWorld(t)
	w.Config(`
[agents.ping]
mode = "auto"
senders = ["pong"]

[agents.pong]
mode = "auto"
senders = ["ping"]

[limits]
wakes_per_hour = 3
`)
	pong := w.UpStandin("pong", standin.Script{Turns: []standin.Turn{{Answer: "pong one"}, {Answer: "pong two"}, {Answer: "pong again"}}})
	ping := w.UpStandin("ping", standin.Script{Turns: []standin.Turn{
		{Run: rig.Binary() + " send pong start"}, {Answer: "ping one"}, {Answer: "ping two"}, {Answer: "one too many"},
	}})
	w.Send("ping", "serve") // the person's mail is no automatic wake
	id := w.WaitMail("one too many").ID
	if m := w.WaitMessage(id, "held"); !strings.Contains(m.Reason, "hour") {
		t.Errorf("held because %q, which does not name the hourly limit", m.Reason)
	}

	w.Rouse("daemon", "stop")
	another := w.sendAs("ping", ping, "pong", "after the restart")
	w.WaitMessage(another.ID, "held")
	w.stays(id, "held", watch)
	if n := len(pong.Prompts("")); n != 3 {
		t.Errorf("pong was woken %d times, want 3", n)
	}

	pong.Cue(standin.Script{})
	w.Rouse("approve", id)
	w.standinGets(pong, id)
}

func TestPauseStopsAllTypingUntilResume(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Hold: true})
	w.WaitMessage(w.Send("backend", "a long turn"), "delivered")
	before, input := w.Send("backend", "queued before the pause"), s.Input()
	w.Rouse("pause")
	s.Cue(standin.Script{})
	w.stays(before, "queued", watch)

	w.Rouse("daemon", "stop")
	during := w.Send("backend", "queued in the pause")
	w.stays(during, "queued", watch)
	w.untouched(s, input)
	if !w.Status().Daemon.Paused {
		t.Error("status does not show the pause")
	}

	w.Rouse("resume")
	w.standinGets(s, before)
	w.standinGets(s, during)
}
