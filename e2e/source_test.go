package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// sourcesRun starts the daemon, and waits until status lists that many sources as being read.
func (w world) sourcesRun(n int) {
	w.t.Helper()
	w.Rouse("daemon", "start")
	w.Until("the sources to attach", func() bool { return strings.Count("\n"+w.Rouse("status"), "\nsource ") == n })
}

func (w world) appendTo(path, text string) {
	w.t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	w.Must(err)
	_, err = f.WriteString(text)
	w.Must(err)
	w.Must(f.Close())
}

// onlyAnswers has the model run each envelope's reply command and nothing else, so that no CLI asks first.
func (w world) onlyAnswers(answer string) {
	w.Model.Script(func(q mock.Request) mock.Reply {
		if command := standin.ReplyCommand(q.Text, answer); command != "" {
			return mock.Run(command)
		}
		return mock.Done()
	})
}

func (w world) statusSays(words string) {
	w.t.Helper()
	w.Until("status to say "+words, func() bool { return strings.Contains(w.Rouse("status"), words) })
}

func TestEachSourceWakesARealCLIAndItsReplyReturnsTheWayItCame(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		const answer = "索引を追加しました"
		log, agents, agmsg := filepath.Join(w.Home, "inbox", "backend.md"), filepath.Join(w.Home, ".kiro", "agents"), filepath.Join(w.Home, ".agents", "skills", "agmsg")
		w.Write(log, "## 【architectから】\nhistory\n")
		w.Must(os.MkdirAll(agents, 0o700))
		w.Must(os.CopyFS(agmsg, os.DirFS(filepath.Join(rig.Repo(), "inbox", "source", "testdata", "agmsg"))))
		config := `
[agents.backend]
mode = "auto"
senders = ["architect", "watch", "tail"]
[[sources]]
kind = "markdown"
path = "~/inbox/*.md"
own = "【{name}"
[[sources]]
kind = "agent-loop"
[[sources]]
kind = "agmsg"
`
		w.Config(config)
		w.onlyAnswers(answer)
		w.Up("backend", cli, asking(cli)...)
		w.sourcesRun(3)
		arrives := func(from, body string) {
			t.Helper()
			if got := w.modelGets(w.WaitMail(body).ID).Text; !strings.Contains(got, "from "+from+" to backend") {
				t.Errorf("the model got %q", got)
			}
		}
		returns := func(pattern, want string) {
			t.Helper()
			w.Until("a reply in "+pattern, func() bool {
				found, _ := filepath.Glob(pattern)
				return len(found) == 1 && strings.Contains(w.read(found[0]), want)
			})
		}

		w.appendTo(log, "\n## 【architectから】\n索引を追加して\n")
		arrives("architect", "索引を追加して")
		returns(log, "\n\n"+answer+"\n")

		w.Write(filepath.Join(agents, "backend", "inbox", "1_a.json"), `{"id": "a", "from": "architect", "body": "by agent-loop"}`)
		arrives("architect", "by agent-loop")
		returns(filepath.Join(agents, "architect", "inbox", "*.json"), answer)

		w.appendTo(filepath.Join(agmsg, "db", "messages.jsonl"), `{"id":"5","team":"ledger","from":"architect","to":"backend","body":"by agmsg"}`+"\n")
		arrives("architect", "by agmsg")
		returns(filepath.Join(agmsg, "db", "sent"), "ledger|backend|architect|"+answer)

		// These have no way back, so their replies are the person's.
		for from, table := range map[string]string{
			"schedule": "kind = 'schedule'\nevery = '1s'\nprompt = 'by schedule'",
			"watch":    "kind = 'command'\nevery = '1s'\nname = 'watch'\ncommand = 'mkdir once 2>/dev/null && echo by watch'",
			"tail":     "kind = 'command'\nfollow = true\nname = 'tail'\ncommand = 'echo by tail; exec sleep 600'",
		} {
			w.Config(config + "[[sources]]\nto = 'backend'\n" + table)
			w.WaitMail("by " + from)
			w.Config(config)
			arrives(from, "by "+from)
			w.Until("its reply to be held", func() bool { return w.count(func(m rig.Message) bool { return m.To == from && m.State == "held" }) > 0 })
		}
		if n := w.count(func(m rig.Message) bool {
			return m.To == "backend" && (m.Body == "history" || strings.Contains(m.Body, answer))
		}); n > 0 {
			t.Errorf("%d old entries or replies were read as mail", n)
		}
	})
}

func (w world) count(is func(rig.Message) bool) (n int) {
	for _, m := range w.List() {
		if is(m) {
			n++
		}
	}
	return n
}

func TestAnEntryWrittenJustAfterTheDaemonStartsIsMail(t *testing.T) {
	w := newWorld(t)
	w.Config(`sources = [{kind = "markdown", path = "~/backend.md"}]` + "\n" + fmt.Sprintf(pulling, w.Project))
	w.Rouse("daemon", "start")
	w.appendTo(filepath.Join(w.Home, "backend.md"), "## from: architect\nat once\n")
	w.WaitMail("at once")
}

// K14
func TestAMarkdownInboxReplaysNothingAcrossCrashes(t *testing.T) {
	w := newWorld(t)
	log := filepath.Join(w.Home, "inbox.md")
	w.Write(log, strings.Repeat("## from: architect\nhandled\n", 20))
	w.Config(auto("backend") + "[[sources]]\nkind = 'markdown'\npath = '~/inbox.md'\nto = 'backend'\n[[sources]]\nkind = 'agmsg'\n")
	s := w.UpStandin("backend", standin.Script{})
	w.sourcesRun(2)
	w.statusSays("problem: source agmsg")
	if result := w.Try("doctor"); !strings.Contains(result.Stdout, "source agmsg") {
		t.Errorf("doctor does not mention the broken source: %+v", result)
	}
	w.appendTo(log, "## from: architect\nfirst\n")
	w.killDaemon()
	w.standinGets(s, w.WaitMail("first").ID)

	w.Rouse("daemon", "stop")
	w.statusSays("not read, as the daemon is not running")
	cursors, _ := filepath.Glob(filepath.Join(w.RouseHome(), "state", "sources", "markdown-*"))
	w.Write(cursors[0], "{\"since")
	w.Write(log, strings.ReplaceAll(w.read(log), "\n", "\r\n"))
	w.sourcesRun(2)
	w.statusSays("corrupt")
	w.appendTo(log, "## from: architect\nsecond\n")
	w.standinGets(s, w.WaitMail("second").ID)
	if n := len(s.Prompts("")); n != 2 {
		t.Errorf("the agent got %d prompts, want 2", n)
	}
}

// pulling is the config of an agent that needs no pane, so that a benchmark times only the source.
const pulling = "[agents.backend]\nwake = 'none'\ndir = '%s'\n"

// BenchmarkSource times the way from a finished write to the message's file in the store.
func BenchmarkSource(b *testing.B) {
	markdown := func(w world, i int) {
		w.appendTo(filepath.Join(w.Home, "inbox.md"), fmt.Sprintf("\n## 【architectから】\nPlease add index %d.\n", i))
	}
	for _, c := range []struct {
		name    string
		history int
		target  time.Duration
		write   func(w world, i int)
	}{
		{"json", 0, 20 * time.Millisecond, func(w world, i int) {
			w.Write(filepath.Join(w.Home, "backend", "inbox", fmt.Sprint(i, ".json")), fmt.Sprintf(`{"from": "architect", "body": "Please add index %d."}`, i))
		}},
		{"markdown", 0, time.Second, markdown},
		{"markdown-10000", 10000, time.Second, markdown},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newBench(b)
			var history strings.Builder
			for i := range c.history {
				fmt.Fprintf(&history, "## 【architectから】\nEntry %d.\n%s\n\n", i, strings.Repeat("索引を追加してください。", 6))
			}
			w.Write(filepath.Join(w.Home, "inbox.md"), history.String())
			w.Must(os.MkdirAll(filepath.Join(w.Home, "backend", "inbox"), 0o700))
			w.Config(fmt.Sprintf(`sources = [{kind = "markdown", path = "~/inbox.md", to = "backend"}, {kind = "agent-loop", path = "~/backend/inbox"}]`+"\n"+pulling, w.Project))
			w.sourcesRun(2)
			w.statusSays("ledger/backend")
			var took timings
			for i := 0; b.Loop(); i++ {
				time.Sleep(50 * time.Millisecond)
				c.write(w.world, i)
				start := time.Now()
				for stored := 0; stored <= i && time.Since(start) < rig.Patience; time.Sleep(200 * time.Microsecond) {
					files, _ := filepath.Glob(filepath.Join(w.RouseHome(), "state", "mail", "open", "[^.]*.json"))
					stored = len(files)
				}
				took = append(took, time.Since(start))
			}
			b.ReportMetric(0, "ns/op")
			w.figure(took.ms(.5) <= c.target.Seconds()*1000, fmt.Sprintf("median %.1f ms, p99 %.1f ms (target %s)", took.ms(.5), took.ms(.99), c.target))
		})
	}
}

// BenchmarkQuietSources compares a daemon that has 50 quiet sources with one that has none, over the same minute.
func BenchmarkQuietSources(b *testing.B) {
	const period, target = time.Minute, 0.2 // percent of a core
	once(b)
	with, without := newBench(b), newBench(b)
	var config strings.Builder
	for i := range 50 {
		table := fmt.Sprintf("kind = 'schedule'\nprompt = 'Look at %d.'\ncron = '0 0 29 2 *'", i)
		switch i % 5 {
		case 0, 1:
			with.Write(filepath.Join(with.Home, "vault", fmt.Sprint(i, ".md")), strings.Repeat("## from: architect\nPlease add an index.\n", 100))
			table = fmt.Sprintf("kind = 'markdown'\npath = '~/vault/%d.md'", i)
		case 2, 3:
			with.Must(os.MkdirAll(filepath.Join(with.Home, fmt.Sprint(i), "inbox"), 0o700))
			table = fmt.Sprintf("kind = 'agent-loop'\npath = '~/%d/inbox'", i)
		}
		fmt.Fprintf(&config, "[[sources]]\nto = 'backend'\n%s\n", table)
	}
	with.Config(config.String())
	with.sourcesRun(50)
	without.sourcesRun(0)
	time.Sleep(time.Second)
	a, z := with.Status().Daemon.PID, without.Status().Daemon.PID
	busy, idle := with.cpu(a), without.cpu(z)
	time.Sleep(period)
	busy, idle = with.cpu(a)-busy, without.cpu(z)-idle
	extra := 100 * (busy - idle).Seconds() / period.Seconds()
	b.ReportMetric(0, "ns/op")
	with.figure(extra <= target, fmt.Sprintf("%s of CPU, and %s with no source: %.2f%% of a core more (target %g%%)", busy, idle, extra, target))
}
