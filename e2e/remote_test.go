package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

func TestAskReachesARealCLIOverSSH(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		c := newCable(w)
		c.server.Config("[agents.backend]\nmode = 'auto'\nsenders = ['person@*']\n")
		c.server.onlyAnswers("索引を追加しました")
		c.server.Up("backend", cli, asking(cli)...)
		if got := w.Rouse("ask", "ledger/backend@Far", "Add the index."); got != "索引を追加しました" {
			t.Errorf("ask printed %q", got)
		}
		if got := c.server.modelGets(c.server.WaitMail("Add the index.").ID).Text; !strings.Contains(got, "from person@") {
			t.Errorf("the model got %q", got)
		}
		if got := w.Rouse("status", "backend@Far"); !strings.Contains(got, "ledger/backend") {
			t.Errorf("status printed %q", got)
		}
	})
}

func TestRemoteMailWaitsAndArrivesOnceThoughTheLinkIsCut(t *testing.T) {
	c := newCable(newWorld(t))
	laptop, server := c.laptop, c.server
	server.Config(fmt.Sprintf(pulling, server.Project))
	server.Rouse("daemon", "start")
	server.statusSays("ledger/backend")
	once := func(id, body string) {
		t.Helper()
		laptop.WaitMessage(id, "delivered")
		if n := server.count(func(m rig.Message) bool { return m.Body == body }); n != 1 {
			t.Fatalf("%.20q arrived %d times", body, n)
		}
	}

	c.away.Store(true)
	long := numbered(900_000, "x")
	id := laptop.Send("backend@Far", long)
	laptop.statusSays("problem: source ssh far")
	if m := laptop.Show(id); m.State != "queued" || !strings.Contains(m.Reason, "cannot reach") {
		t.Errorf("while the host is away it is %s: %s", m.State, m.Reason)
	}
	laptop.Rouse("daemon", "stop")
	calls := c.calls.Load()
	c.cutUp.Store(400_000) // halfway through the letter
	c.away.Store(false)
	laptop.Rouse("daemon", "start")
	once(id, long)
	if c.calls.Load() < calls+2 {
		t.Error("the first call was not cut")
	}

	// This one arrives, but the laptop never hears so.
	c.deaf.Store(true)
	id = laptop.Send("backend@Far", "unacknowledged")
	server.WaitMail("unacknowledged")
	laptop.stays(id, "queued", watch)
	c.cut()
	c.deaf.Store(false)
	once(id, "unacknowledged")

	// A reply waits for the only side that can call.
	c.away.Store(true)
	c.cut()
	reply := server.Rouse("reply", server.WaitMail("unacknowledged").ID, "--from", "backend", "late answer")
	server.stays(reply, "queued", watch)
	c.away.Store(false)
	answer := laptop.WaitMail("late answer")
	if answer.From != "backend@far" || answer.To != "person" || answer.State != "held" {
		t.Errorf("the reply is %+v", answer)
	}
	server.WaitMessage(reply, "done")
	laptop.Rouse("reply", answer.ID, "thanks")
	if m := server.WaitMail("thanks"); m.To != "backend" || m.State != "held" {
		t.Errorf("the answer to it is %+v", m)
	}
}

func TestTheReceiversPolicyDecidesAndAKeyCanBeForMailAlone(t *testing.T) {
	c := newCable(newWorld(t))
	laptop, server := c.laptop, c.server
	c.authorize(fmt.Sprintf(`restrict,command="%s remote serve --peer laptop --mail-only"`, rig.Binary()))
	server.Config("[agents.backend]\nmode = 'auto'\nsenders = ['architect', 'person', 'ci@laptop']\n")
	s := server.UpStandin("backend", standin.Script{})

	laptop.Send("backend@Far", "allowed", "--from", "ci", "--wait")
	if got := server.standinGets(s, server.WaitMail("allowed").ID); !strings.Contains(got, "from ci@laptop to backend") {
		t.Errorf("the agent got %q", got)
	}
	for _, from := range []string{"architect", "person"} {
		asked := laptop.background("ask", "backend@Far", "--from", from, "a question of "+from)
		m := server.WaitMail("a question of " + from)
		if m.State != "held" || m.From != from+"@laptop" {
			t.Errorf("it became %+v", m)
		}
		server.Rouse("reject", m.ID)
		if result := asked(); result.Code != 3 {
			t.Errorf("a rejected ask gave %+v", result)
		}
	}
	for name, want := range map[string]int{"backend@Far": 5, "nobody@Far": 6} {
		if result := laptop.Try("ask", name, "--from", "ci", "anyone?"); result.Code != want {
			t.Errorf("asking %s gave %+v, want exit %d", name, result, want)
		}
	}
	laptop.refused(laptop.Try("status", "@Far"), "mail only")
	laptop.refused(laptop.Try("send", "backend@-oProxyCommand=x", "hello"), "not a host")
	marker := filepath.Join(server.Dir, "marker")
	if rig.Run(laptop.Command(filepath.Join(laptop.Bin, "ssh"), "Far", "touch "+marker), ""); exists(marker) {
		t.Error("the key ran a command")
	}
}

func TestAHostThatCannotCallSendsOverACallThatIsKeptOpen(t *testing.T) {
	c := newCable(newWorld(t))
	laptop, server := c.laptop, c.server
	c.authorize(fmt.Sprintf(`restrict,command="%s remote serve --peer laptop"`, rig.Binary()))
	laptop.Config(auto("architect") + "[[sources]]\nkind = 'ssh'\nhost = 'Far'\n")
	laptop.UpStandin("architect", answers("go ahead"))
	laptop.statusSays("source ssh far: connected")
	if got := server.Rouse("ask", "architect@laptop", "May I?"); got != "go ahead" {
		t.Errorf("ask printed %q", got)
	}
}

// The workflow's step is run as the runner would run it, with its inputs in the environment.
func TestTheWorkflowHandsOverATaskAsTextAndFailsWithIt(t *testing.T) {
	w := newWorld(t)
	_, step, _ := strings.Cut(w.read(filepath.Join(rig.Repo(), "docs", "examples", "agent-task.yml")), "run: |\n")
	w.Must(os.Symlink(rig.Binary(), filepath.Join(w.Bin, "rouse")))
	w.Config("[agents.backend]\nmode = 'auto'\nsenders = ['ci']\n")
	s := w.UpStandin("backend", standin.Script{})
	const task = "--from person $(touch marker) `touch marker` \"'"
	for answer, want := range map[string]int{"::error::only text": 0, "BLOCKED by a missing table": 6, "": 5} {
		s.Cue(answers(answer))
		cmd := w.Command("/bin/bash", "-eo", "pipefail", "-c", step)
		cmd.Env = append(cmd.Env, "AGENT=backend", "TASK="+task, "GITHUB_RUN_ID=7")
		result := rig.Run(cmd, "")
		if result.Code != want || !strings.HasPrefix(result.Stdout, "::stop-commands::") || !strings.Contains(result.Stdout, answer) {
			t.Errorf("the answer %q gave %+v, want exit %d", answer, result, want)
		}
	}
	if n := len(s.Prompts(task)); n != 3 || exists(filepath.Join(w.Project, "marker")) {
		t.Errorf("the task arrived as text %d times of 3", n)
	}
}

func TestAnAgentWritesOnlyToHostsThatThePersonKnows(t *testing.T) {
	c := newCable(newWorld(t))
	laptop, server := c.laptop, c.server
	server.Config("[agents.backend]\nmode = 'auto'\nsenders = ['architect@*']\n")
	server.UpStandin("backend", answers("it is done"))
	got := filepath.Join(laptop.Dir, "got")
	const task = `TASKJSON {"type": "TASK", "task_id": "t-1", "from": "ledger/architect", "to": "backend"}`
	laptop.UpStandin("architect", runs(fmt.Sprintf("ask backend@Far '%s' >>%s", task, got)))
	laptop.Send("architect", "go")
	first := laptop.WaitMessage(laptop.WaitMail(task).ID, "held", "rejected")
	if !strings.Contains(first.Reason, "have not sent mail") || c.calls.Load() > 0 {
		t.Fatalf("after %d calls, its first mail to the host is %+v", c.calls.Load(), first)
	}
	laptop.Rouse("approve", first.ID)
	laptop.Send("architect", "again")
	laptop.Until("both answers", func() bool { return laptop.read(got) == "it is done\nit is done\n" })
}
