package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// Each CLI writes to the other and answers it, with no permission prompt and from Codex's default sandbox.
func TestAgentsExchangeMail(t *testing.T) {
	onEach(t, map[string][2]string{
		"claude asks codex": {"claude", "codex"},
		"codex asks claude": {"codex", "claude"},
	}, func(t *testing.T, w world, clis [2]string) {
		const task, answer = "CHANGES task-001 add the missing index", "DONE task-001 it's `idx_ledger`, at $(no) cost\n# 日本語"
		w.Model.Script(func(q mock.Request) mock.Reply {
			switch {
			case strings.Contains(q.Text, "review the schema"):
				return mock.Run(fmt.Sprintf("%s send backend %q", rig.Binary(), task))
			case q.CLI == clis[1] && strings.Contains(q.Text, task):
				return mock.Run(standin.ReplyCommand(q.Text, answer))
			}
			return mock.Done()
		})
		w.Launch("architect", clis[0], asking(clis[0])...)
		w.Launch("backend", clis[1], asking(clis[1])...)

		first := w.modelGets(w.Send("architect", "review the schema"))
		if !first.Saw("rouse send") {
			t.Error("the agent was not told how to send mail")
		}
		release := func(body, from, to string) mock.Request {
			t.Helper()
			m := w.WaitMail(body)
			if !strings.HasSuffix(m.From, from) || !strings.HasSuffix(m.To, to) || strings.TrimSpace(m.Body) != body {
				t.Fatalf("got %+v, want %q from %s to %s", m, body, from, to)
			}
			w.WaitMessage(m.ID, "held")
			w.stays(m.ID, "held", watch)
			if n := w.Agent(to).Held; n != 1 {
				t.Errorf("status counts %d held messages for %s, want 1", n, to)
			}
			w.Rouse("approve", m.ID)
			return w.modelGets(m.ID)
		}
		if got := release(task, "architect", "backend"); got.CLI != clis[1] || !strings.Contains(got.Text, task) {
			t.Errorf("%s got %q", got.CLI, got.Text)
		}
		got := release(answer, "backend", "architect")
		if !strings.Contains(got.Text, "it's `idx_ledger`") || !strings.Contains(got.Text, "日本語") {
			t.Errorf("the answer arrived as %q", got.Text)
		}
		if got.Conversation != first.Conversation || !got.Saw("review the schema") {
			t.Errorf("the answer went to conversation %q, want %q with its history", got.Conversation, first.Conversation)
		}
	})
}

// numbered returns a body of exactly size bytes in which no line is like another.
func numbered(size int, filler string) string {
	var b strings.Builder
	for i := 0; b.Len()+len(filler)+20 < size; i++ {
		fmt.Fprintf(&b, "%06d %s\n", i, filler)
	}
	return b.String() + strings.Repeat("z", size-b.Len())
}

type letter struct{ to, body, id string }

// sendAtOnce runs one process at a time for each sender, all senders together, and fills in the ids.
func (w world) sendAtOnce(senders [][]letter) {
	w.t.Helper()
	var wg sync.WaitGroup
	for _, letters := range senders {
		wg.Go(func() {
			for i, l := range letters {
				result := rig.Run(w.Command(rig.Binary(), "send", l.to, "-"), l.body)
				if result.Code != 0 {
					w.t.Errorf("send: %+v", result)
				}
				letters[i].id = strings.TrimSpace(result.Stdout)
			}
		})
	}
	wg.Wait()
	if w.t.Failed() {
		w.t.FailNow()
	}
}

func TestTwoHundredMessagesFromTenSenders(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Up("backend", cli)
		shapes := []string{"one line", "first line\n\n  indented line\nlast line", "索引を追加してください。全角ＡＢＣ、半角ｶﾅ", "🎉 ✅ 👨‍👩‍👧 🇯🇵 é"}
		senders := make([][]letter, 10)
		for s := range senders {
			for n := range 20 {
				body := shapes[(s+n)%len(shapes)]
				if n == 19 && s < 2 { // late, since every later request repeats them
					body = numbered(100_000, shapes[s*2])
				}
				senders[s] = append(senders[s], letter{to: "backend", body: fmt.Sprintf("sender %d, number %d\n%s", s, n, body)})
			}
		}
		w.sendAtOnce(senders)
		for n := 1; n <= 200; n++ {
			w.Until(fmt.Sprint("prompt ", n), func() bool { return len(w.Model.Prompts("")) >= n })
		}

		for _, letters := range senders {
			var previous mock.Request
			for _, l := range letters {
				got := w.modelGets(l.id)
				if !strings.Contains(got.Text, "\n"+l.body+"\n") {
					t.Errorf("%.40q arrived as %.400q", l.body, got.Text)
				}
				if got.Aborted || got.Arrived.Before(previous.Ended) {
					t.Errorf("%.40q was cut off, or overtook its sender's previous message", l.body)
				}
				previous = got
			}
		}
		if n := len(w.Model.Prompts("")); n != 200 {
			t.Errorf("the model got %d prompts, want 200", n)
		}
	})
}

func TestLongBodiesArriveWhole(t *testing.T) {
	bodies := []string{
		numbered(1021, "plain"), numbered(1023, "日本語"), numbered(6000, "plain"),
		numbered(17_000, "é🎉日本語"), numbered(100_000, "plain and 日本語"), strings.Repeat("one long line ", 500) + "end",
	}
	deliver := func(t *testing.T, w world, gets func(id string) string) {
		for _, body := range bodies {
			if got := gets(w.Send("backend", body)); !strings.Contains(got, "\n"+body+"\n") {
				t.Errorf("a body of %d bytes arrived changed, in a prompt of %d", len(body), len(got))
			}
		}
		huge := numbered(1<<20, "as long as may be")
		id := w.Send("backend", huge)
		if got := gets(id); !strings.Contains(got, huge) && !strings.Contains(got, " show "+id) {
			t.Errorf("1 MiB arrived neither whole nor with a way to read it: …%q", got[max(0, len(got)-600):])
		}
		if w.Show(id).Body != huge {
			t.Error("show does not give the exact body")
		}
	}
	t.Run("small reads", func(t *testing.T) {
		w := newWorld(t)
		s := w.UpStandin("backend", standin.Script{ReadSize: 61})
		deliver(t, w, func(id string) string { return w.standinGets(s, id) })
	})
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Up("backend", cli)
		deliver(t, w, func(id string) string { return w.modelGets(id).Text })
	})
}

func TestMailSentWhileTheDaemonIsAwayArrivesInOrder(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	ids := []string{w.Send("backend", "same words")}
	w.standinGets(s, ids[0])

	w.Rouse("daemon", "stop")
	ids = append(ids, w.Send("backend", "same words"))
	w.standinGets(s, ids[1])

	daemon := w.Status().Daemon.PID
	if daemon <= 0 {
		t.Fatal("send did not start the daemon")
	}
	resume := w.suspend(daemon)
	t.Cleanup(func() { _ = syscall.Kill(daemon, syscall.SIGCONT) }) // in case a send fails
	for range 3 {
		ids = append(ids, w.Send("backend", "same words"))
	}
	resume()
	w.standinGets(s, ids[4])

	w.stays(ids[4], "done", watch) // the pane falls silent
	ids = append(ids, w.Send("backend", "same words"))
	for i, id := range ids {
		if got := w.standinGets(s, id); got != s.Prompts("")[i] {
			t.Errorf("message %d arrived out of order", i)
		}
	}
}

func TestAnEarlierDeliveryIsNoEvidence(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.standinGets(s, w.Send("backend", "same words"))

	s.Cue(standin.Script{OnPaste: &standin.Script{DropEnters: 1000}})
	id := w.Send("backend", "same words")
	w.Until("an Enter after the second paste", func() bool {
		return len(s.Events(standin.Pasted)) == 2 && strings.HasSuffix(s.Input(), "\r")
	})
	s.Keys("C-u") // the input clears as after a submission, below the first message's echo
	if m := w.WaitMessage(id, "uncertain", "delivered", "done"); m.State != "uncertain" || m.Reason == "" {
		t.Fatalf("a message that was never submitted is %s (%q)", m.State, m.Reason)
	}

	s.Cue(standin.Script{})
	w.Rouse("retry", id)
	w.standinGets(s, id)
}

func TestConcurrentSendersReachTheirOwnPanes(t *testing.T) {
	w := newWorld(t)
	names := []string{"left", "right"}
	agents := map[string]*rig.Standin{}
	for _, name := range names {
		agents[name] = w.UpStandin(name, standin.Script{})
	}
	w.Tmux("set-buffer", "the person's own")
	w.Rouse("daemon", "stop") // the senders race to start it, too

	// This sender dies with half of its message read.
	doomed := w.Command(rig.Binary(), "send", "left", "-")
	stdin, err := doomed.StdinPipe()
	w.Must(err)
	w.Must(doomed.Start())
	_, err = stdin.Write([]byte(numbered(100_000, "half a message")))
	w.Must(err)

	senders := make([][]letter, 10)
	for s := range senders {
		for n := range 4 {
			senders[s] = append(senders[s], letter{to: names[(s+n)%2], body: numbered(100+900*n, "sender "+strconv.Itoa(s))})
		}
	}
	w.sendAtOnce(senders)
	w.Must(doomed.Process.Kill())
	_ = doomed.Wait() // it reports the kill

	for _, letters := range senders {
		for _, l := range letters {
			if got := w.standinGets(agents[l.to], l.id); !strings.Contains(got, l.body) {
				t.Errorf("message %s arrived as %.200q", l.id, got)
			}
		}
	}
	for name, s := range agents {
		if n := len(s.Events(standin.Pasted)); n != 20 {
			t.Errorf("%s got %d pastes, want 20", name, n)
		}
	}
	if got := w.Tmux("list-buffers", "-F", "#{buffer_sample}"); got != "the person's own" {
		t.Errorf("the paste buffers are now %q", got)
	}
}

func TestAPanesLockDiesWithItsHolder(t *testing.T) {
	w := newWorld(t)
	s, first := w.stalled("first")
	second := w.Send("backend", "second")
	w.stays(second, "queued", watch/2) // the screen still looks idle, but the first delivery is not over

	daemon := w.Status().Daemon.PID
	if daemon <= 0 {
		t.Fatal("no daemon runs")
	}
	w.Must(syscall.Kill(daemon, syscall.SIGKILL))
	s.Keys("C-u")
	s.Cue(standin.Script{})
	third := w.Send("backend", "third")
	w.standinGets(s, second)
	w.standinGets(s, third)
	if m, n := w.Show(first), len(s.Prompts(header(first))); n > 1 || (n == 0) != (m.State == "uncertain") {
		t.Errorf("the first message arrived %d times and is %s", n, m.State)
	}
}
