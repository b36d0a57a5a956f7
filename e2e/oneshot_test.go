package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/proc"
	"rouse/internal/standin"
)

// reviewer configures an agent of that name which needs no pane.
func (w world) reviewer(cli, more string) {
	w.Config(fmt.Sprintf("[agents.reviewer]\ncli = %q\ndir = %q\nwake = \"oneshot\"\n%s", cli, w.Project, more))
}

func TestPaneThenOneShotThenPane(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Config("[agents.backend]\nkeep_alive = false")
		w.Model.Script(func(q mock.Request) mock.Reply {
			if strings.Contains(q.Text, "token-two") {
				return mock.Run(standin.ReplyCommand(q.Text, "answered with no pane"))
			}
			return mock.Text("all is well")
		})
		pane := w.Up("backend", cli)
		w.remembers("backend", "token-one")
		pane.Tmux("kill-pane")
		id := w.Send("backend", "token-two")
		if !w.modelGets(id).Saw("token-one") || w.Agent("backend").Pane != "" {
			t.Error("it did not go by one-shot in the same conversation")
		}
		if out := w.Rouse("show", id); !strings.Contains(out, "all is well") || w.WaitMail("answered with no pane").From != "backend" {
			t.Errorf("show gave\n%s", out)
		}
		w.Rouse("up", "backend")
		w.remembers("backend", "token-three", "token-one", "token-two")
	})
}

func TestAReviewerNeedsNoPaneAndNeverBypassesPermissions(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		bypass := map[string]string{"claude": "--dangerously-skip-permissions", "codex": "--yolo"}[cli]
		w.reviewer(cli, fmt.Sprintf("args = [%q]", bypass))
		outside := filepath.Join(w.Home, "outside")
		w.replies(map[string]mock.Reply{"token-write": mock.Run("touch " + outside)})
		w.CLI(cli)
		held := w.Send("reviewer", "token-one", "--from", "ci")
		w.stays(held, "held", watch)
		w.Rouse("approve", held)
		w.modelGets(held)
		id := w.Send("reviewer", "TASK t-1 token-write")
		m := w.WaitMessage(id, "done", "failed")
		if exists(outside) || !w.WaitPrompt("token-write").Saw("token-one") {
			t.Error("it wrote outside its folder, or lost its conversation")
		}
		if cli == "claude" && (m.State != "failed" || w.WaitMail("BLOCKED t-1 by a denied tool").To != "person") {
			t.Errorf("a denied tool gave %+v", m)
		}
	})
}

func TestAFailedOneShotIsNotRunAgain(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.reviewer(cli, "[limits]\nbackoff = \"50ms\"")
		w.CLI(cli)
		w.replies(map[string]mock.Reply{"token-bad": mock.Error(400)})
		id := w.Send("reviewer", "TASK t-1 token-bad")
		w.WaitMessage(id, "failed")
		w.WaitMail("BLOCKED t-1 by a failed one-shot")
		if log := w.Rouse("log", id); strings.Count(log, "typing") != 1 {
			t.Errorf("the log is\n%s", log)
		}
	})
}

// slowOneShot sends a message whose one-shot starts a child and waits, and returns it with that child's pid.
func (w world) slowOneShot(more string) (s *rig.Standin, id string, child int) {
	file := filepath.Join(w.Dir, "child")
	s = w.Standin("reviewer", standin.Script{Turns: []standin.Turn{{Run: "sleep 600 & echo $! >" + file + "; wait"}, {}}})
	w.reviewer("standin", more)
	id = w.Send("reviewer", "TASK t-1 take your time")
	w.Until("its child to start", func() bool {
		child, _ = strconv.Atoi(strings.TrimSpace(w.read(file)))
		return child > 0
	})
	return s, id, child
}

func (w world) waitGone(pid int) {
	w.t.Helper()
	w.Until("the process to end", func() bool { p, err := proc.Get(pid); return err != nil || p.Zombie })
}

func TestTheTimeLimitEndsAOneShotsWholeGroup(t *testing.T) {
	w := newWorld(t)
	_, id, child := w.slowOneShot("[limits]\nrun_time = \"3s\"")
	w.WaitMessage(id, "failed")
	w.WaitMail("BLOCKED t-1 by a time-out")
	w.waitGone(child)
}

func TestPauseNowEndsAOneShotAndResumeContinuesIt(t *testing.T) {
	w := newWorld(t)
	s, id, child := w.slowOneShot("")
	w.Rouse("pause", "--now")
	w.waitGone(child)
	w.stays(id, "interrupted", watch)
	w.Rouse("resume")
	w.WaitMessage(id, "done")
	if len(s.Prompts("take your time")) != 1 || len(s.Prompts("continue with "+id)) != 1 {
		t.Errorf("got %q", s.Prompts(""))
	}
}

func TestAOneShotThatOutlivesTheDaemonIsNotStartedAgain(t *testing.T) {
	w := newWorld(t)
	s, id, child := w.slowOneShot("")
	w.killDaemon()
	w.Never("it was started again", 2*watch, func() bool { return len(s.Prompts("")) > 1 })
	w.kill(child)
	w.standinGets(s, id)
}

func TestOneShotsTakeTurnsInAWorktreeAndRunInTheirTasks(t *testing.T) {
	w := newWorld(t)
	linked := w.linkedWorktree("feature")
	other := w.Standin("other", standin.Script{Turns: []standin.Turn{{Run: "pwd"}}})
	_, slow, child := w.slowOneShot(fmt.Sprintf("[agents.other]\ncli = \"standin\"\ndir = %q\nwake = \"oneshot\"", w.Project))
	w.standinGets(other, w.Send("other", "TASK t-2 worktree="+linked))
	if dir := other.Wait(standin.Ran, 1).Text; strings.TrimSpace(dir) != linked {
		t.Errorf("it ran in %q", dir)
	}
	same := w.Send("other", "in the same worktree")
	w.stays(same, "queued", watch)
	w.kill(child)
	w.WaitMessage(slow, "done")
	w.standinGets(other, same)
}

func TestAnUnreadablePaneFallsBackToOneShots(t *testing.T) {
	onEach(t, map[string]bool{"when asked": false, "by itself": true}, func(t *testing.T, w world, auto bool) {
		w.Config(fmt.Sprintf("[agents.backend]\nauto_fallback = %t\n[limits]\nunknown_notice = \"1s\"\nfallback_after = \"6s\"", auto))
		s := w.UpStandin("backend", standin.Script{})
		w.standinGets(s, w.Send("backend", "before"))
		s.Cue(standin.Script{Glyph: "$"})
		w.WaitAgent("backend", "unknown")
		id := w.Send("backend", "after")
		if w.told("rouse fallback ledger/backend"); !auto {
			w.stays(id, "queued", 6*watch)
			w.Rouse("fallback", "backend")
		}
		w.standinGets(s, id)
		saved, _ := filepath.Glob(w.RouseHome() + "/state/screens/*")
		if e := s.Wait(standin.Submitted, 2); !e.OneShot || e.Earlier != 1 || len(saved) != 1 || !strings.Contains(w.read(saved[0]), "before") {
			t.Errorf("got %+v, and the screens %v", e, saved)
		}
	})
}
