package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/internal/standin"
)

// K20: two agents in one folder, through every way of losing a process.
func TestConversationsSurviveWhateverDies(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Env["DEPLOY_TOKEN"] = "s3cr3t-value"
		pane := w.Up("older", cli, "--model", "pinned-model")
		w.Up("newer", cli)
		first := w.remembers("older", "token-one")
		other := w.remembers("newer", "token-other")

		w.crash("older")
		if got := w.Agent("older").Pane; got != pane.ID {
			t.Errorf("respawned in %s, want %s", got, pane.ID)
		}
		w.remembers("older", "token-two", "token-one")
		if !strings.Contains(pane.Format("#{pane_start_command}"), "pinned-model") {
			t.Error("its arguments were not repeated")
		}

		pane.Tmux("kill-pane")
		w.waitClosedAgent("older")
		w.Never("a closed agent came back with no mail", watch, func() bool { return w.detail("older").Life != "closed" })
		w.remembers("older", "token-three", "token-one", "token-two")
		w.Pane(w.Agent("older").Pane).WaitText("token-three")

		w.KillServer()
		waiting := w.Send("older", "token-four")
		w.WaitAgent("older", "exited")
		w.stays(waiting, "queued", watch)
		if w.TmuxCommand("list-sessions").Run() == nil {
			t.Fatal("rouse started a tmux server by itself")
		}
		delete(w.Env, "DEPLOY_TOKEN")
		if out := w.Try("restore"); out.Code != 0 || !strings.Contains(out.Stderr, "DEPLOY_TOKEN") {
			t.Errorf("restore gave %+v", out)
		}
		last := w.modelGets(waiting)
		if !last.Saw("token-one") || !last.Saw("token-three") || last.Saw("token-other") || last.Conversation != first.Conversation {
			t.Errorf("older is in conversation %s, want %s with its own turns only", last.Conversation, first.Conversation)
		}
		if q := w.remembers("newer", "token-five", "token-other"); q.Saw("token-one") || q.Conversation != other.Conversation {
			t.Error("newer has lost its own conversation")
		}
		w.Must(filepath.WalkDir(w.RouseHome(), func(path string, entry fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(path); entry != nil && entry.Type().IsRegular() && strings.Contains(string(data), "s3cr3t") {
				t.Errorf("%s holds a secret", path)
			}
			return nil
		}))
	})
}

func TestANewConversationIsTheOneThatIsResumed(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		old := w.remembers("backend", "token-old")
		pane.Submit("/clear")
		w.Until("the new conversation to be known", func() bool { return w.detail("backend").Conversation != old.Conversation })
		w.remembers("backend", "token-new")
		w.crash("backend")
		if w.remembers("backend", "token-later", "token-new").Saw("token-old") {
			t.Error("the cleared conversation came back")
		}
	})
}

func TestAnAgentWithNoTurnRestartsFreshAndAMissingTranscriptIsReported(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Up("backend", cli)
		w.crash("backend")
		id := w.remembers("backend", "token-one").Conversation
		w.Must(filepath.WalkDir(w.Home, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, id+".jsonl") {
				return os.Remove(path)
			}
			return nil
		}))
		w.kill(w.detail("backend").PID)
		waiting := w.Send("backend", "token-two")
		w.told("is missing")
		w.heldUp(waiting, "exited")
		w.Rouse("up", "backend", "--fresh")
		if w.modelGets(waiting).Conversation == id {
			t.Error("--fresh kept the conversation")
		}
	})
}

func TestAnAgentThatWasQuitStaysDownUntilMailIsReleased(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		w.remembers("backend", "token-one")
		pane.Submit(map[string]string{"claude": "/exit", "codex": "/quit"}[cli])
		w.waitClosedAgent("backend")
		held := w.Send("backend", "token-two", "--from", "ci")
		w.Never("held mail woke it", 2*watch, func() bool { return w.detail("backend").Life != "closed" })
		w.Rouse("approve", held)
		w.modelGets(held)
		w.remembers("backend", "token-three", "token-one", "token-two")
	})
}

// K18: no hook is installed, and the turn's end is still known.
func TestATurnThatDiesIsToldToContinue(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Config("[limits]\nbackoff = \"200ms\"\nretries = 2")
		never := make(chan struct{})
		w.Up("backend", cli)
		continued := func(id, body string, times int) {
			t.Helper()
			if bodies, nudges := w.Model.Prompts(body), w.Model.Prompts("continue with "+id); len(nudges) < times || !nudges[0].Saw(body) {
				t.Errorf("%s: %d bodies and %d continues", body, len(bodies), len(nudges))
			}
			for _, q := range w.Model.Prompts("continue with " + id) {
				if n := strings.Count(q.Text, body); n > 1 {
					t.Errorf("%s was sent again", body)
				}
			}
		}
		// A CLI sends a prompt that got no answer again, in front of the next one.
		w.Model.Script(func(q mock.Request) mock.Reply {
			switch nudged := strings.Contains(q.Text, "continue with"); {
			case q.Saw("token-hopeless"), strings.Contains(q.Text, "token-error") && !nudged:
				return mock.Error(400)
			case strings.Contains(q.Text, "token-crash") && !nudged:
				return mock.Hold(never)
			}
			return mock.Done()
		})
		id := w.Send("backend", "token-error")
		w.WaitMessage(id, "done")
		continued(id, "token-error", 1)

		id = w.Send("backend", "token-crash")
		w.WaitPrompt("token-crash")
		w.WaitMessage(id, "delivered")
		w.Until("the prompt to be on disk", func() bool {
			return w.Command("/bin/grep", "-rq", "--include=*-*.jsonl", "token-crash", w.Home+"/."+cli).Run() == nil
		})
		w.crash("backend")
		w.WaitMessage(id, "done")
		continued(id, "token-crash", 1)

		id = w.Send("backend", "TASK t-9 token-hopeless")
		w.WaitMessage(id, "failed")
		continued(id, "token-hopeless", 2)
		w.WaitMail("BLOCKED t-9 by ")
	})
}

func TestATurnThatThePersonInterruptedIsLeftAlone(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		w.Config("[limits]\nbackoff = \"100ms\"")
		w.replies(map[string]mock.Reply{"token-long": mock.Stream(watch/10, make(chan struct{}))})
		pane := w.Up("backend", cli)
		id := w.Send("backend", "token-long")
		w.WaitMessage(id, "delivered")
		w.WaitPrompt("token-long")
		w.stays(id, "delivered", watch)
		pane.Keys("Escape")
		w.WaitMessage(id, "done")
		w.Never("it was told to continue", watch, func() bool { return len(w.Model.Prompts("continue with")) > 0 })
	})
}

func TestRespawningGivesUpAndMailGoesByOneShot(t *testing.T) {
	w := newWorld(t)
	w.Config("[limits]\nbackoff = \"50ms\"")
	s := w.UpStandin("backend", standin.Script{})
	w.standinGets(s, w.Send("backend", "before"))
	w.Until("respawning to give up", func() bool {
		if d := w.detail("backend"); d.State == "idle" {
			w.kill(d.PID)
			w.Until("the crash to be seen", func() bool { return w.detail("backend").PID != d.PID })
		}
		return w.detail("backend").Life == "oneshot"
	})
	if n := len(s.Events(standin.Started)); n != 6 {
		t.Errorf("it was started %d times, want once and five respawns", n)
	}
	w.standinGets(s, w.Send("backend", "after"))
	if e := s.Wait(standin.Submitted, 2); !e.OneShot || e.Earlier != 1 {
		t.Errorf("got %+v, want a one-shot on the same conversation", e)
	}
}
