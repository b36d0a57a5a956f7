package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

func (w world) git(args ...string) string {
	w.t.Helper()
	out := rig.Run(w.Command("/usr/bin/env", append([]string{"git", "-c", "user.name=test", "-c", "user.email=test"}, args...)...), "")
	if out.Code != 0 {
		w.t.Fatalf("git %v: %s", args, out.Stderr)
	}
	return out.Stdout
}

func (w world) linkedWorktree(branch string) string {
	w.t.Helper()
	dir := filepath.Join(w.Project, ".worktrees", branch)
	w.git("commit", "-q", "--allow-empty", "-m", "base")
	w.git("worktree", "add", "-q", "-b", branch, dir)
	return dir
}

func TestAnArchitectAndAnImplementerFinishATaskWithNobodyPresent(t *testing.T) {
	w := newWorld(t)
	tree := w.linkedWorktree("index")
	w.Config(fmt.Sprintf(`[agents.architect]
cli = "claude"
args = ["--permission-mode", "manual"]
mode = "auto"
senders = ["backend"]
verbs = ["DONE", "BLOCKED"]

[agents.backend]
cli = "codex"
dir = %q
args = ["--add-dir", %q, "--add-dir", %q]
mode = "auto"
senders = ["architect"]
verbs = ["TASK", "CHANGES", "APPROVED"]
branches = ["index"]
`, tree, w.Project+"/.git", w.Project+"/.git/worktrees/index"))
	commit := func(q mock.Request, what string) mock.Reply {
		return mock.Run(fmt.Sprintf("echo %[1]s >>schema.sql && git add . && git -c user.name=t -c user.email=t commit -qm %[1]s && %s",
			what, standin.ReplyCommand(q.Text, "DONE task-001 "+what)))
	}
	w.Model.Script(func(q mock.Request) mock.Reply {
		switch has := func(text string) bool { return strings.Contains(q.Text, text) }; {
		case has("get the index added"):
			return mock.Run(rig.Binary() + " send backend 'TASK task-001 add the index worktree=" + tree + "'")
		case has("TASK task-001"):
			return commit(q, "draft")
		case has("DONE task-001 draft"):
			return mock.Run(standin.ReplyCommand(q.Text, "CHANGES task-001 make it unique"))
		case has("CHANGES task-001"):
			return commit(q, "unique")
		case has("DONE task-001 unique"):
			return mock.Run(standin.ReplyCommand(q.Text, "APPROVED task-001"))
		}
		return mock.Done()
	})
	w.CLI("claude")
	w.CLI("codex")
	w.Rouse("up")
	w.Send("architect", "get the index added")
	w.modelGets(w.WaitMail("APPROVED task-001").ID)
	if log := w.git("log", "--format=%s", "index"); !strings.HasPrefix(log, "unique\ndraft\n") {
		t.Errorf("the branch has\n%s", log)
	}
	var verbs []string
	for line := range strings.Lines(w.Rouse("log", "--task", "task-001")) {
		if f := strings.Fields(line); f[3] == "queued" && f[8] == "policy" {
			verbs = append(verbs, f[6])
		}
	}
	if !slices.Equal(slices.Compact(verbs), []string{"TASK", "DONE", "CHANGES", "DONE", "APPROVED"}) {
		t.Errorf("the log has %v", verbs)
	}
	if digest := w.Rouse("digest"); !strings.Contains(digest, "APPROVED task-001") || !strings.Contains(digest, "Waiting for you: 0") {
		t.Errorf("the digest is\n%s", digest)
	}
}

// waitBraked waits until a brake holds a message, and everything else has come to rest.
func (w world) waitBraked(reason string) rig.Message {
	w.t.Helper()
	var open []rig.Message
	w.Until("a brake to hold the only open message", func() bool {
		open = w.List("--recent", "0")
		return len(open) == 1 && open[0].State == "held" && strings.Contains(open[0].Reason, reason)
	})
	return open[0]
}

func TestAnEndlessChangesLoopStopsAtTheLimit(t *testing.T) {
	w := newWorld(t)
	w.Config(auto("architect", "backend"))
	w.UpStandin("architect", answers("CHANGES t-1 again"))
	backend := w.UpStandin("backend", answers("DONE t-1"))
	w.Send("backend", "TASK t-1", "--from", "architect")
	backend.Wait(standin.Ended, 2)
	w.Rouse("daemon", "stop")
	w.Rouse("daemon", "start")
	braked := w.waitBraked("3 rounds")
	if n := len(backend.Prompts("CHANGES")); n != 3 || !strings.Contains(w.Rouse("digest"), "3 rounds") {
		t.Errorf("%d rounds ran", n)
	}
	w.Rouse("approve", braked.ID)
	w.waitBraked("3 rounds")
	if n := len(backend.Prompts("CHANGES")); n != 6 {
		t.Errorf("%d rounds ran after the budget was renewed", n)
	}
}

// K16
func TestARingOfThreeStopsAcrossADaemonCrash(t *testing.T) {
	w := newWorld(t)
	w.Config(auto("a", "b", "c") + "[limits]\nwakes_per_hour = 4")
	ring := []*rig.Standin{w.UpStandin("a", runs("send b thanks")), w.UpStandin("b", runs("send c cheers")), w.UpStandin("c", runs("send a merci"))}
	w.Send("a", "go", "--from", "c")
	ring[2].Wait(standin.Ended, 2)
	w.killDaemon()
	w.waitBraked("4 automatic wakes")
	for i, s := range ring {
		if n := len(s.Prompts("")); n != 4 {
			t.Errorf("agent %d was woken %d times", i, n)
		}
	}
	w.told("automatic wakes")
	w.killDaemon()
	w.Never("the person was told again", 3*watch, func() bool { return w.told("automatic wakes") > 1 })
}

func TestTurnsAreCappedAndATaskHasOneRun(t *testing.T) {
	w := newWorld(t)
	w.Config(auto("a", "b", "c", "d"))
	a := w.UpStandin("a", standin.Script{Hold: true})
	w.UpStandin("b", standin.Script{Hold: true})
	c, d := w.UpStandin("c", standin.Script{}), w.UpStandin("d", standin.Script{})
	w.WaitMessage(w.Send("a", "TASK t-1", "--from", "ci"), "delivered")
	w.WaitMessage(w.Send("b", "TASK t-2", "--from", "ci"), "delivered")
	capped, same := w.Send("c", "TASK t-3", "--from", "ci"), w.Send("d", "START t-1")
	w.stays(capped, "queued", watch)
	w.Until("each to say what it waits for", func() bool {
		return strings.Contains(w.Show(capped).Reason, "2 automatic turns") && strings.Contains(w.Show(same).Reason, "a is still working on t-1")
	})
	a.Cue(standin.Script{})
	w.standinGets(c, capped)
	w.standinGets(d, same)
	if digest := w.Rouse("digest"); !strings.Contains(digest, "Blocked: 1\n  "+capped) {
		t.Errorf("a task that ended in silence is not reported:\n%s", digest)
	}
}

func TestPauseOfOneAgentOrProject(t *testing.T) {
	w := newWorld(t)
	a, b := w.UpStandin("a", standin.Script{}), w.UpStandin("b", standin.Script{})
	w.Rouse("pause", "a")
	waiting := w.Send("a", "later")
	w.standinGets(b, w.Send("b", "now"))
	w.Rouse("pause", "ledger")
	if out := w.Try("resume", "a"); out.Code == 0 || !strings.Contains(out.Stderr, "ledger/*") {
		t.Errorf("got %+v", out)
	}
	w.stays(waiting, "queued", watch)
	w.Rouse("resume", "ledger")
	w.standinGets(a, waiting)
}

func TestNoticesReachTheUsersCommandAsText(t *testing.T) {
	w := newWorld(t)
	heard, ran := filepath.Join(w.Dir, "heard"), filepath.Join(w.Dir, "ran")
	w.Config(fmt.Sprintf("[notify]\ncommand = 'echo \"$ROUSE_NOTICE\" >>%s'\n[limits]\nrun_time = \"1s\"\n", heard) +
		fmt.Sprintf("[judge]\ncommand = '%s approve $(%[1]s list | cut -c-8 | tail -n 1); echo approve'", rig.Binary()))
	w.UpStandin("backend", standin.Script{Hold: true})
	var held string
	for range 5 {
		held = w.Send("backend", "hi", "--from", "ci", "--subject", "$(touch "+ran+")")
	}
	w.Send("backend", "a long turn")
	w.Until("the notices", func() bool { return strings.Contains(w.read(heard), "more than 1s") })
	if got := w.read(heard); strings.Count(got, "is held: $(touch") != 1 || exists(ran) {
		t.Errorf("the command heard %q", got)
	}
	w.Until("the judge", func() bool { return strings.Contains(w.Rouse("show", held), "judge:") })
	w.Rouse("reject", held)
	if report := w.Rouse("judge"); !strings.Contains(report, "0 of 1") || !strings.Contains(report, "4 still wait") {
		t.Errorf("the report is\n%s", report)
	}
}
