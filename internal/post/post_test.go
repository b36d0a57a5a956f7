package post

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/session/roster"
)

var (
	architect = inbox.Address{Project: "ledger", Name: "architect"}
	backend   = inbox.Address{Project: "ledger", Name: "backend"}
	adopted   = inbox.Address{Project: "ledger", Name: "helper"}
)

const auto = "[agents.backend]\nmode = \"auto\"\nsenders = [\"*\"]\n[agents.architect]\nmode = \"auto\"\nsenders = [\"*\"]\n"

type bench struct {
	*Office
	t    *testing.T
	repo string
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func newBench(t *testing.T, toml string) bench {
	home := roster.RealPath(t.TempDir())
	b := bench{t: t, repo: filepath.Join(home, "workspace")}
	var err error
	b.Office, err = Open(config.Dirs{Config: home, State: filepath.Join(home, "state")})
	b.must(errors.Join(err, b.Make(), os.Mkdir(b.repo, 0o700), os.WriteFile(b.Dirs.File(), []byte(toml), 0o600)))
	for _, address := range []inbox.Address{architect, backend, adopted} {
		_, err := b.Roster.Update(address, func(a *roster.Agent) error {
			a.Life, a.Dir, a.Root, a.Provider, a.Adopted = roster.Live, b.repo, b.repo, "of-"+a.Name, address == adopted
			return nil
		})
		b.must(errors.Join(err, os.Mkdir(string(b.Outbox(address).Drop), 0o700)))
	}
	shared, err := b.SharedBox()
	b.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(string(shared.Drop)) })
	return b
}

func (b bench) get(id string) *inbox.Message {
	b.t.Helper()
	m, err := b.Store.Get(id)
	b.must(err)
	return m
}

func (b bench) drop(box Box, slip inbox.Slip) *inbox.Message {
	b.t.Helper()
	slip.ID = inbox.NewID()
	b.must(errors.Join(box.Put(slip), b.Collect(box)))
	return b.get(slip.ID)
}

func (b bench) send(from, to inbox.Address, body string) *inbox.Message {
	b.t.Helper()
	return b.drop(b.Outbox(from), inbox.Slip{To: to, Body: body})
}

func (b bench) mail(to inbox.Address) []*inbox.Message {
	mail, err := b.Mail(to)
	b.must(err)
	return mail
}

func (b bench) next(to inbox.Address) (id, why string) {
	m, why, err := b.Next(to, b.mail(to))
	if b.must(err); m == nil {
		return "", why
	}
	return m.ID, why
}

func (b bench) claim(m *inbox.Message) *inbox.Message {
	b.t.Helper()
	m, err := b.Claim(b.get(m.ID), inbox.Attempt{Via: inbox.ViaPane})
	b.must(err)
	return m
}

func TestTheFolderDecidesWhoSentASlip(t *testing.T) {
	b := newBench(t, auto)
	shared, _ := b.SharedBox()
	for _, c := range []struct {
		box    Box
		claims inbox.Address
		from   string
		origin inbox.Origin
		state  inbox.State
	}{
		{b.Outbox(architect), inbox.Person, "architect", inbox.Proved, inbox.Queued},
		{shared, adopted, "helper", inbox.Claimed, inbox.Queued},
		{shared, inbox.Person, "not-person", inbox.Forged, inbox.Held},
		{shared, inbox.Rouse, "not-rouse", inbox.Forged, inbox.Held},
		{shared, architect, "not-architect", inbox.Forged, inbox.Held},
		{shared, inbox.Address{Name: "architect"}, "not-architect", inbox.Forged, inbox.Held},
		{shared, inbox.Address{Name: "Person"}, "not-person", inbox.Forged, inbox.Held},
	} {
		if m := b.drop(c.box, inbox.Slip{From: c.claims, To: backend, Body: "hi"}); m.From != c.from || m.Origin != c.origin || m.State != c.state {
			t.Errorf("a claim of %s gave %s, %s, %s", c.claims, m.From, m.Origin, m.State)
		}
	}
}

func TestABadSlipIsKeptAndTheNextOneGoes(t *testing.T) {
	b := newBench(t, "")
	box := b.Outbox(architect)
	b.must(os.WriteFile(filepath.Join(string(box.Drop), "0.json"), []byte("{"), 0o600))
	b.must(box.Put(inbox.Slip{ID: "no id", To: backend, Body: "hi"}))
	b.send(architect, backend, "hi")
	kept, _ := filepath.Glob(string(box.Drop) + "/*.bad")
	if reports, _ := os.ReadDir(b.Dirs.Corrupt()); len(kept) != 2 || len(reports) != 2 {
		t.Errorf("kept %v, and reported %v", kept, reports)
	}
}

func TestWorktreesAreComparedAsResolvedPaths(t *testing.T) {
	b := newBench(t, auto)
	linked := b.repo + "-linked"
	git := exec.Command("sh", "-c", `git init -q && git -c user.name=t -c user.email=t commit -q --allow-empty -m t && git worktree add -q "$0"`, linked)
	git.Dir = b.repo
	b.must(errors.Join(git.Run(), os.MkdirAll(b.repo+"-evil/deep", 0o700), os.Mkdir(b.repo+"/sub", 0o700), os.Symlink(b.repo+"-evil/deep", b.repo+"/link")))
	for path, want := range map[string]inbox.State{
		b.repo: inbox.Queued, "sub": inbox.Queued, linked: inbox.Queued, b.repo + "/sub/..": inbox.Queued,
		b.repo + "-evil": inbox.Rejected, b.repo + "/../workspace-evil": inbox.Rejected, "..": inbox.Rejected,
		b.repo + "/link": inbox.Rejected, "link/..": inbox.Rejected, b.repo + "/missing": inbox.Rejected,
	} {
		if m := b.send(architect, backend, `TASKJSON {"type":"TASK","task_id":"t`+inbox.NewID()+`","worktree":"`+path+`"}`); m.State != want {
			t.Errorf("%s: %s, because %s", path, m.State, m.Reason)
		}
	}
}

func TestARefusalGoesBackOnceAndNoticesDoNotLoop(t *testing.T) {
	b := newBench(t, "[limits]\nretries = 0")
	b.send(architect, backend, `TASKJSON {"type":"TASK","task_id":"t-1","from":"boss"}`)
	back := b.mail(architect)
	if len(back) != 1 || back[0].State != inbox.Queued || !strings.HasPrefix(back[0].Body, "BLOCKED t-1 by ") {
		t.Fatalf("architect has %+v", back)
	}
	b.must(b.Interrupt(b.claim(back[0]), "an API error"))
	if all, _ := b.Store.Unfinished(); len(all) != 0 || b.get(back[0].ID).State != inbox.Failed {
		t.Errorf("a failed notice left %+v", all)
	}
}

func TestHeldMailBlocksOnlyItsOwnTask(t *testing.T) {
	b := newBench(t, auto)
	held := b.send(architect, backend, `TASKJSON {"type":"TASK","task_id":"t-1","requires_human_approval":true}`)
	b.send(architect, backend, "START t-1")
	if id, why := b.next(backend); id != "" || !strings.Contains(why, "t-1") {
		t.Errorf("got %q, %q", id, why)
	}
	other := b.send(architect, backend, "TASK t-2")
	if id, _ := b.next(backend); id != other.ID {
		t.Errorf("got %q, want the other task", id)
	}
	b.must(b.Approve(held))
	if id, _ := b.next(backend); id != held.ID {
		t.Errorf("got %q, want the oldest", id)
	}
	b.must(b.Promote(other))
	if id, _ := b.next(backend); id != other.ID {
		t.Errorf("got %q, want the one moved to the front", id)
	}
}

func TestLowQuotaStopsQueuedMailUntilResume(t *testing.T) {
	b := newBench(t, auto)
	m := b.send(architect, backend, "hi")
	if report := b.send(backend, architect, "LOWQUOTA backend 4%"); report.State != inbox.Queued {
		t.Errorf("the report to another provider is %s", report.State)
	}
	if _, err := b.Claim(m, inbox.Attempt{Via: inbox.ViaPane}); !errors.Is(err, ErrMoved) || b.get(m.ID).State != inbox.Held {
		t.Fatalf("got %v, and it is %s", err, b.get(m.ID).State)
	}
	b.must(b.Resume(inbox.Everything))
	b.claim(m)
}

func TestNothingIsClaimedAfterAPause(t *testing.T) {
	b := newBench(t, auto)
	m := b.send(architect, backend, "hi")
	b.must(b.Pause("ledger/backend"))
	if _, err := b.Claim(m, inbox.Attempt{Via: inbox.ViaPane}); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v", err)
	}
	b.must(b.Resume("ledger/*"))
	b.claim(m)
}

func TestAClaimThatCameToNothingSpendsNoWake(t *testing.T) {
	b := newBench(t, auto+"[limits]\nwakes_per_hour = 1")
	m := b.send(architect, backend, "hi")
	b.must(b.Requeue(b.claim(m), "the pane changed"))
	b.claim(m)
	if second := b.send(architect, backend, "again"); second.Brake != inbox.WakeBrake {
		t.Errorf("the second is %s", second.State)
	}
}

func TestAnAgentsBlockedReachesThePerson(t *testing.T) {
	b := newBench(t, auto)
	b.send(backend, architect, "BLOCKED t-1 by a missing key")
	if copies := b.mail(inbox.Person); len(copies) != 1 || copies[0].From != "backend" || copies[0].State != inbox.Held {
		t.Errorf("the person has %+v", copies)
	}
}

func TestADecisionAppliesOnlyToWhatWasShown(t *testing.T) {
	b := newBench(t, "")
	shown := b.send(architect, backend, "hi")
	b.must(b.ApproveEdited(shown, "TASK t-9 instead"))
	if err := b.Reject(shown, ""); err == nil {
		t.Error("a stale decision was applied")
	}
	if m := b.get(shown.ID); m.State != inbox.Queued || m.Task != "t-9" || m.Original != "hi" {
		t.Errorf("got %+v", m)
	}
}

func TestTrustReleasesThatRouteOnly(t *testing.T) {
	b := newBench(t, "")
	first, waiting, other := b.send(architect, backend, "1"), b.send(architect, backend, "2"), b.send(architect, adopted, "3")
	b.must(b.Trust(first))
	if later := b.send(architect, backend, "4"); later.State != inbox.Queued || b.get(waiting.ID).State != inbox.Queued || b.get(other.ID).State != inbox.Held {
		t.Errorf("got %s, %s and %s", later.State, b.get(waiting.ID).State, b.get(other.ID).State)
	}
}

func TestTheJudgeOnlyGivesOpinions(t *testing.T) {
	b := newBench(t, "[judge]\ncommand = 'if grep -q \"rm -rf\"; then echo Reject: it deletes; else echo approve; fi'")
	fine, bad, sly := b.send(architect, backend, "fine"), b.send(architect, backend, "rm -rf"), b.send(architect, backend, "sly")
	for more := true; more; {
		var err error
		more, err = b.JudgeNext(t.Context(), os.Environ())
		b.must(err)
	}
	if m := b.get(fine.ID); m.State != inbox.Held || b.get(bad.ID).Judged != (inbox.Opinion{Verdict: "reject", Reason: "it deletes"}) {
		t.Fatalf("got %+v and %+v", m, b.get(bad.ID))
	}
	b.must(errors.Join(b.Approve(fine), b.Reject(bad, ""), b.Reject(sly, "")))
	if a := Agree([]*inbox.Message{b.get(fine.ID), b.get(bad.ID), b.get(sly.ID)}); a.Compared != 3 || a.Agreed != 2 || a.TooLenient[0] != sly.ID {
		t.Errorf("got %+v", a)
	}
}
