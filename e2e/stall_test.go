package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

func TestMailNeverStallsInSilence(t *testing.T) {
	type stall struct {
		block func(world, *rig.Standin)
		says  string
	}
	onEach(t, map[string]stall{
		"draft":     {func(w world, s *rig.Standin) { s.Type("mine"); w.WaitAgent("backend", "draft") }, "behind your draft"},
		"copy mode": {func(_ world, s *rig.Standin) { s.Tmux("copy-mode") }, "copy mode"},
		"down":      {func(w world, _ *rig.Standin) { w.Rouse("down", "backend") }, "rouse up backend"},
	}, func(t *testing.T, w world, c stall) {
		w.Config("[limits]\ndraft_notice = \"1s\"")
		s := w.UpStandin("backend", standin.Script{})
		w.WaitAgent("backend", "idle")
		c.block(w, s)
		w.Send("backend", "hello")
		if w.told(c.says) != 1 || !strings.Contains(w.Rouse("digest"), "Waiting for you: 1") {
			t.Errorf("the digest is\n%s", w.Rouse("digest"))
		}
	})
}

func TestAnAnswerThatOutlastsCodexsTurnIsTyped(t *testing.T) {
	w := newWorld(t)
	w.replies(map[string]mock.Reply{"token-go": mock.Run(rig.Binary() + " ask person 'which index?'")})
	w.Up("backend", "codex")
	id := w.Send("backend", "token-go")
	question := w.WaitMail("which index?")
	w.WaitMessage(id, "done") // Codex leaves a long command running in the background
	w.WaitAgent("backend", "idle")
	w.modelGets(w.Rouse("reply", question.ID, "the unique one"))
}

func TestATurnThatThePersonEndedIsNotReportedAsDone(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.replies(map[string]mock.Reply{"token-long": mock.Hold(make(chan struct{}))})
		pane := w.Up("backend", cli)
		wait := w.background("send", "backend", "TASK t-1 token-long", "--wait")
		w.WaitPrompt("token-long")
		w.WaitMessage(w.WaitMail("token-long").ID, "delivered")
		pane.Keys("Escape")
		if out, digest := wait(), w.Rouse("digest"); out.Code != 6 || !strings.Contains(digest, "Done: 0") || !strings.Contains(digest, "you interrupted") {
			t.Errorf("got %+v, and the digest\n%s", out, digest)
		}
	})
}

func TestAnAdoptedAgentThatWasQuitIsNotRestored(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.byHand(cli, map[string][]string{"codex": {"--no-daemon"}}[cli]...)
		w.Rouse("adopt", "backend")
		w.remembers("backend", "token-one")
		w.WaitAgent("backend", "idle")
		pane.Submit(map[string]string{"claude": "/exit", "codex": "/quit"}[cli])
		w.waitClosedAgent("backend")
		w.KillServer()
		if w.Rouse("restore"); w.detail("backend").Life != "closed" {
			t.Error("it was reopened")
		}
		w.remembers("backend", "token-two", "token-one")
	})
}

func TestArgumentsThatTheCLIRefusesNeverBecomeAOneShot(t *testing.T) {
	w := newWorld(t)
	w.reviewer("codex", "args = [\"--sandbx\", \"read-only\"]\n[limits]\nretries = 0")
	w.Launch("backend", "codex", "--sandbx", "read-only")
	waiting := w.Send("backend", "write a file")
	w.told("status 2 as it started")
	w.WaitMessage(w.Send("reviewer", "write a file"), "failed")
	if w.stays(waiting, "queued", watch); len(w.Model.Requests()) > 0 {
		t.Error("it ran without them")
	}
}

func TestTheLastGoodConfigOutlivesTheDaemon(t *testing.T) {
	w := newWorld(t)
	w.Config("[agents.backend]\nwake = \"none\"")
	s := w.UpStandin("backend", standin.Script{})
	w.Send("backend", "never typed")
	w.told("not to be woken")
	pid := w.Status().Daemon.PID
	w.Config("[agents.backend]\nwake = \"none\"\nsendres = []")
	w.Must(syscall.Kill(pid, syscall.SIGTERM))
	w.Until("another daemon", func() bool { return strings.Count(w.read(w.RouseHome()+"/state/daemon.log"), `"started"`) == 2 })
	w.Never("it was typed", 2*watch, func() bool { return s.Input() != "" })
}

func TestAnOldLimitNoticeDoesNotHoldMailUntilTomorrow(t *testing.T) {
	w := newWorld(t)
	w.Config("[limits]\nbackoff = \"100ms\"")
	other := w.UpStandin("other", standin.Script{})
	written := time.Now().Add(-9 * time.Hour)
	old := w.Standin("old", standin.Script{Fail: standin.UsageLimit + " Try again at " + written.Add(2*time.Hour).UTC().Format("3:04 PM")})
	old.StartIn(w.Shell("$ "))
	old.WaitText("ready")
	old.Submit("hi")
	transcript := filepath.Join(w.Home, ".standin/conversations", old.Wait(standin.Ended, 1).Conversation+".jsonl")
	w.Must(os.Chtimes(transcript, written, written))
	w.Rouse("adopt", "old")
	w.told("usage limit")
	w.standinGets(other, w.Send("other", "goes after a back-off"))
}

func TestAPanelessAgentFollowsItsConfigAndIsAnnounced(t *testing.T) {
	w := newWorld(t)
	shell := w.Shell("$ ")
	s := w.Standin("reviewer", standin.Script{Turns: []standin.Turn{{Run: "pwd"}}})
	w.reviewer("standin", "")
	w.standinGets(s, w.Send("reviewer", "does WORKTREE=~ break it?"))
	first := w.Project
	w.Project = w.linkedWorktree("next")
	w.reviewer("standin", "")
	w.Until("the edit to apply", func() bool { return strings.Contains(w.Rouse("status", "--json"), w.Project) })
	w.standinGets(s, w.Send("reviewer", "again"))
	if ran := s.Events(standin.Ran); strings.TrimSpace(ran[0].Text) != first || strings.TrimSpace(ran[1].Text) != w.Project {
		t.Errorf("it ran in %+v", ran)
	}
	w.Send("reviewer", "held", "--from", "ci")
	w.Until("the status line to say so", func() bool { return shell.Format("#{@rouse-held}") == "1" })
}

func TestDownEndsAOneShotForGood(t *testing.T) {
	w := newWorld(t)
	s, id, child := w.slowOneShot("")
	w.Rouse("down", "reviewer")
	w.waitGone(child)
	if w.stays(id, "interrupted", watch); len(s.Prompts("")) != 1 {
		t.Error("it was continued")
	}
}
