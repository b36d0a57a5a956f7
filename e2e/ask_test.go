package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// auto is the config of agents that take each other's mail unapproved.
func auto(names ...string) string {
	var toml strings.Builder
	for _, name := range names {
		fmt.Fprintf(&toml, "[agents.%s]\nmode = \"auto\"\nsenders = [\"*\"]\n", name)
	}
	return toml.String()
}

func runs(command string) standin.Script {
	return standin.Script{Turns: []standin.Turn{{Run: rig.Binary() + " " + command + "; echo exit=$?"}}}
}

func answers(text string) standin.Script {
	return standin.Script{Turns: []standin.Turn{{Answer: text}}}
}

func TestAnAgentAsksAndTheAnswerIsPrintedNotTyped(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.replies(map[string]mock.Reply{"token-go": mock.Run(rig.Binary() + " ask oracle 'what is it?'")})
		w.UpStandin("oracle", answers("it is forty-two"))
		w.Up("asker", cli, asking(cli)...)
		id := w.Send("asker", "token-go")
		w.Rouse("approve", w.WaitMail("what is it?").ID)
		w.WaitToolResult("it is forty-two")
		w.WaitMessage(id, "done")
		w.WaitMessage(w.WaitMail("it is forty-two").ID, "done")
		w.remembers("asker", "token-next")
		if n := len(w.Model.Prompts("forty-two")); n > 0 {
			t.Errorf("the answer was also typed %d times", n)
		}
	})
}

func TestAsksExitCodes(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("oracle", answers("yes"))
	w.UpStandin("mute", standin.Script{})
	w.UpStandin("stuck", answers("BLOCKED t-1 by a missing key"))
	rejected := w.background("ask", "oracle", "may I?", "--from", "ci")
	w.Rouse("reject", w.WaitMail("may I?").ID, "not today")
	for name, c := range map[string]struct {
		got  rig.Result
		code int
		says string
	}{
		"answered":  {w.Try("ask", "oracle", "well?"), 0, "yes\n"},
		"rejected":  {rejected(), 3, "not today"},
		"timed out": {w.Try("ask", "oracle", "held", "--from", "ci", "--timeout", "300ms"), 4, "still held"},
		"no reply":  {w.Try("ask", "mute", "well?"), 5, "did not reply"},
		"blocked":   {w.Try("ask", "stuck", "TASK t-1"), 6, "a missing key"},
		"waited":    {w.Try("send", "mute", "go", "--wait"), 0, ""},
	} {
		if c.got.Code != c.code || !strings.Contains(c.got.Stdout+c.got.Stderr, c.says) {
			t.Errorf("%s: got %+v", name, c.got)
		}
	}
	if open := w.List("--recent", "0"); len(open) != 1 {
		t.Errorf("besides the held question there is %+v", open)
	}
}

func TestACycleOfAsksFailsAtOnceAndAskersHoldNoTurn(t *testing.T) {
	w := newWorld(t)
	w.Config(auto("a", "b", "c") + "[limits]\nturns = 1\nturns_per_provider = 1")
	w.UpStandin("a", runs("ask b 'TASK t-1 from a'"))
	w.UpStandin("b", runs("ask c 'TASK t-1 from b'"))
	c := w.UpStandin("c", runs("ask a 'from c'"))
	id := w.Send("a", "TASK t-1 go", "--from", "ci")
	if out := c.Wait(standin.Ran, 1).Text; !strings.Contains(out, "exit=7") || !strings.Contains(out, "c waits for a waits for b waits for c") {
		t.Errorf("got %q", out)
	}
	w.WaitMessage(id, "done")
}

func TestAPatternReachesEveryAgentOfOneProject(t *testing.T) {
	w := newWorld(t)
	a, b := w.UpStandin("a", standin.Script{}), w.UpStandin("b", standin.Script{})
	w.Rouse("up", "a", "--cli", "standin", "--dir", w.NewProject("shop"), "--", "--name", "elsewhere")
	ids := strings.Fields(w.Rouse("send", "ledger/*", "all hands", "--wait"))
	if len(ids) != 2 || len(w.List()) != 2 {
		t.Fatalf("got %v", ids)
	}
	w.standinGets(a, ids[0])
	w.standinGets(b, ids[1])
	w.standinGets(a, w.Send("a", "a bare name means this project"))
	outside := w.Command(rig.Binary(), "send", "a", "which one?")
	outside.Dir = w.Home
	if out := rig.Run(outside, ""); out.Code == 0 || !strings.Contains(out.Stderr, "ledger/a or shop/a") {
		t.Errorf("got %+v", out)
	}
	if out := w.Rouse("__complete", "send", ""); !strings.Contains(out, "shop/a\n") {
		t.Errorf("completion gave %q", out)
	}
}

func TestAReplyToThePersonCanBePassedOn(t *testing.T) {
	w := newWorld(t)
	architect := w.UpStandin("architect", standin.Script{})
	w.UpStandin("backend", answers("DONE task-001"))
	w.Send("backend", "CHANGES task-001 add the missing index")
	reply := w.WaitMail("DONE task-001")
	if w.told("mail for you from"); reply.To != "person" || reply.State != "held" {
		t.Errorf("got %+v", reply)
	}
	w.Rouse("approve", reply.ID, "--to", "architect")
	w.standinGets(architect, reply.ID)
}

func TestAnAgentThatPullsIsNeverWokenAndGetsNoHeldMail(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Config("[agents.puller]\nwake = \"none\"")
		w.replies(map[string]mock.Reply{"check your mail": mock.Run(rig.Binary() + " recv --wait 15m")})
		pane := w.Up("puller", cli, asking(cli)...)
		held, early := w.Send("puller", "token-held", "--from", "ci"), w.Send("puller", "token-early")
		w.told("not to be woken")
		pane.Submit("check your mail")
		if out := w.WaitToolResult("token-early"); strings.Contains(out, "token-held") || !strings.Contains(out, "reply "+early) {
			t.Errorf("recv printed %q", out)
		}
		w.WaitMessage(early, "done")
		w.WaitAgent("puller", "idle")
		pane.Submit("check your mail again")
		w.WaitPrompt("mail again")
		w.stays(held, "held", watch)
		w.Rouse("approve", held)
		w.WaitToolResult("token-held")
		if n := len(w.Model.Prompts("token-")); n > 0 {
			t.Errorf("%d messages were typed", n)
		}
	})
}

func TestRecvFollowPrintsALinePerMessage(t *testing.T) {
	w := newWorld(t)
	w.Config("[agents.puller]\nwake = \"none\"")
	if out := w.Try("recv", "puller"); out.Code != 0 || out.Stdout != "" {
		t.Errorf("with no mail: %+v", out)
	}
	if out := w.Try("recv", "puller", "--wait", "200ms"); out.Code != 4 {
		t.Errorf("with no mail in time: %+v", out)
	}
	follow := w.background("recv", "puller", "--follow", "--wait", "5s")
	first, second := w.Send("puller", "two\nlines"), w.Send("puller", "more")
	lines := strings.Split(strings.TrimSpace(follow().Stdout), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], header(first)) || !strings.HasPrefix(lines[1], header(second)) {
		t.Errorf("got %q", lines)
	}
}
