package e2e

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
	"rouse/profiles"
)

// lesson is a run of `rouse profile learn`, with the test as the person.
type lesson struct {
	world
	stdin io.WriteCloser
	ended chan struct{}
	code  int

	mu  sync.Mutex
	out bytes.Buffer
}

func (l *lesson) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}

func (l *lesson) said() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.String()
}

func (w world) learn(args ...string) *lesson {
	w.t.Helper()
	l := &lesson{world: w, ended: make(chan struct{})}
	cmd := w.Command(rig.Binary(), append([]string{"profile", "learn"}, args...)...)
	cmd.Stdout, cmd.Stderr = l, l
	var err error
	l.stdin, err = cmd.StdinPipe()
	w.Must(err)
	w.Must(cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code says it all
		l.code = cmd.ProcessState.ExitCode()
		close(l.ended)
	}()
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it has usually ended
		w.t.Log(l.said())
	})
	return l
}

// at waits for a question, does what it asks, and gives the answer.
func (l *lesson) at(question string, do func(), answer string) {
	l.t.Helper()
	l.Until("the question "+question, func() bool {
		select {
		case <-l.ended:
			l.t.Fatalf("learn ended before it asked %q", question)
		default:
		}
		return strings.Contains(l.said(), question)
	})
	do()
	_, err := io.WriteString(l.stdin, answer+"\n")
	l.Must(err)
}

func (l *lesson) end() int {
	l.t.Helper()
	select {
	case <-l.ended:
	case <-time.After(rig.Patience):
		l.t.Fatal("learn did not end")
	}
	return l.code
}

func (l *lesson) install() {
	l.t.Helper()
	if l.at("Install it", func() {}, "y"); l.end() != 0 {
		l.t.Fatal("learn failed")
	}
}

// showStandin goes through the six steps. It types and sends the draft through learn itself, as from a popup.
func (l *lesson) showStandin(s *rig.Standin, look standin.Script) {
	l.t.Helper()
	held, asking, turns := look, look, len(s.Events(standin.Ended))
	held.Hold, asking.Dialog = true, permission
	l.at("1/6", func() {}, "")
	l.at("2/6", func() {}, "type think about it\n")
	l.at("3/6", func() { s.Cue(held) }, "key enter\n")
	l.at("4/6", func() { s.Cue(look); s.Wait(standin.Ended, turns+1); s.WaitText("• ") }, "")
	l.at("5/6", func() { s.Cue(asking); s.WaitText("Enter to confirm") }, "")
	l.at("6/6", func() { s.Cue(look); s.WaitText("────") }, "")
}

func TestAChangedGlyphIsReportedOnceAndLearnedWithNoRestart(t *testing.T) {
	w := newWorld(t)
	w.Config("[limits]\nunknown_notice = \"1s\"")
	s := w.UpStandin("backend", standin.Script{})
	w.WaitAgent("backend", "idle")
	daemon, agent := w.Status().Daemon.PID, w.detail("backend")

	look := standin.Script{Glyph: "λ"}
	s.Cue(look)
	w.WaitAgent("backend", "unknown")
	id := w.Send("backend", strings.Repeat("a long message\n", 100))
	w.told("`rouse profile learn ledger/backend` mends that: rule \\\"idle\\\" failed")
	w.stays(id, "queued", 3*watch)
	w.untouched(s, "")

	l := w.learn("backend")
	l.showStandin(s, look)
	l.install()
	w.standinGets(s, id)
	w.standinGets(s, w.Send("backend", "a short one\n\n> with a quote"))
	if n := w.told("no rule can read"); n != 1 || len(s.Prompts("test of pasting")) > 0 {
		t.Errorf("%d notices, or a test paste was sent", n)
	}
	if w.Status().Daemon.PID != daemon || w.detail("backend").PID != agent.PID {
		t.Error("something was restarted")
	}

	// What the old profile knew besides the look is kept.
	s.Cue(standin.Script{Glyph: "λ", Banner: "1: Bad  2: Fine  3: Good  0: Dismiss"})
	w.WaitAgent("backend", "dialog")
	s.Cue(look)
	w.crash("backend")
	w.standinGets(s, w.Send("backend", "after a crash"))
	if now := w.detail("backend").Conversation; now != agent.Conversation {
		t.Errorf("it resumed %s, not %s", now, agent.Conversation)
	}
	w.Rouse("profile", "rollback", "standin")
	w.WaitAgent("backend", "unknown")
}

func TestAVersionThatTheProfileHasNotSeenIsReportedSooner(t *testing.T) {
	w := newWorld(t) // the notice would otherwise take longer than the rig waits
	codex, err := profiles.Open("").Get("codex")
	w.Must(err)
	old := strings.NewReplacer(`prompt = '^[›!]`, `prompt = '^[▌]`, "checked = [", `checked = ["0.1.0"] # `).Replace(string(codex.Source))
	w.Up("backend", "codex")
	w.modelGets(w.Send("backend", "hello"))
	w.Write(filepath.Join(w.RouseHome(), "profiles", "codex.toml"), old)
	if n := w.told("is new to its profile); `rouse profile learn ledger/backend`"); n != 1 {
		t.Errorf("%d notices", n)
	}
}

func TestLearnRefusesSamplesThatDoNotSeparate(t *testing.T) {
	w := newWorld(t)
	look := standin.Script{Glyph: "λ", Status: "always"}
	s := w.UpStandin("backend", look)
	s.WaitText("always")
	l := w.learn("backend")
	l.showStandin(s, look)
	if l.end() == 0 || !strings.Contains(l.said(), "do not separate") || !strings.Contains(l.said(), "tells the turn from an idle screen") {
		t.Error("it did not refuse with the reason")
	}
	if w.read(w.StandinProfile()) != standin.Profile || len(s.Events(standin.Pasted)) > 0 {
		t.Error("it changed the profile, or pasted")
	}
}

// still waits until a pane has stopped changing, as a person sees that the CLI is at rest.
func (w world) still(pane rig.Pane) {
	w.t.Helper()
	last, since := "", time.Now()
	w.Until("the pane to be still", func() bool {
		now := strings.Join(strings.FieldsFunc(pane.Screen(), func(r rune) bool { return r <= ' ' || r >= 0x2800 && r <= 0x28ff }), "")
		if now != last {
			last, since = now, time.Now()
		}
		return time.Since(since) > 2*watch
	})
}

// showReal goes through the six steps in a real CLI.
func (l *lesson) showReal(pane rig.Pane, cli string) {
	l.t.Helper()
	release := make(chan struct{})
	l.replies(map[string]mock.Reply{"ponder": mock.Hold(release)})
	l.at("1/6", func() { l.still(pane) }, "")
	l.at("2/6", func() { pane.Type("ponder this"); pane.WaitText("ponder this") }, "")
	l.at("3/6", func() { pane.Keys("Enter"); l.WaitPrompt("ponder"); time.Sleep(watch) }, "")
	l.at("4/6", func() { close(release); pane.WaitText("Done."); l.still(pane) }, "")
	l.at("5/6", func() { submit(pane, modelPicker(cli)); l.still(pane) }, "")
	l.at("6/6", func() { pane.Keys("Escape"); l.still(pane) }, "")
	l.install()
}

// Under a name of its own, a CLI has no profile to start from and no samples to be fitted to.
func TestLearnMakesAWorkingProfileForEachRealCLI(t *testing.T) {
	t.Parallel()
	for _, cli := range rig.AllCLIs() {
		t.Run(cli, func(t *testing.T) {
			w := newWorld(t)
			argv := append([]string{w.CLI(cli)}, asking(cli)...)
			if cli == "codex" {
				argv = append(argv, "--no-daemon")
			}
			if out := w.Try("up", "backend", "--cli", "a-new-cli"); !strings.Contains(out.Stderr, "rouse profile learn a-new-cli --pane") {
				t.Errorf("up does not say how to make a profile: %s", out.Stderr)
			}
			pane := w.Window(argv...)
			pane.WaitText(map[string]string{"claude": "? for shortcuts", "codex": "/src/ledger", "gemini": "Type your", "opencode": "Ask anything"}[cli])
			w.learn("a-new-cli", "--pane", pane.ID).showReal(pane, cli)

			learned, err := profiles.ReadFile(filepath.Join(w.RouseHome(), "profiles", "a-new-cli.toml"))
			w.Must(err)
			samples, err := profiles.Open("").Samples(cli)
			w.Must(err)
			unseen := 0
			for _, s := range samples {
				if len(learned.Checked) == 1 && s.Version == learned.Checked[0] {
					unseen++
					if err := learned.Gate([]profiles.Sample{s}); err != nil {
						t.Error(err)
					}
				}
			}
			if unseen < 20 {
				t.Errorf("only %d samples are of version %q", unseen, learned.Checked)
			}

			w.Rouse("adopt", "adopted", "--pane", pane.ID)
			w.modelGets(w.Send("adopted", "a short message"))
			w.Rouse("down", "adopted")
			pane.Tmux("kill-pane", "-a")
			w.Up("backend", "a-new-cli", argv[1:]...)
			release := make(chan struct{})
			w.replies(map[string]mock.Reply{"token-slow": mock.Stream(100*time.Millisecond, release), "token-risky": mock.Ask("touch marker")})
			slow := w.Send("backend", "token-slow")
			w.WaitPrompt("token-slow")
			long := w.Send("backend", strings.Repeat("a long message, of many lines\n", 300))
			w.stays(long, "queued", 3*watch)
			close(release)
			w.modelGets(slow)
			w.modelGets(long)
			w.Send("backend", "token-risky")
			w.WaitPrompt("token-risky")
			w.stays(w.Send("backend", "1"), "queued", 4*watch)
			if w.WaitAgent("backend", "dialog", "unknown"); len(w.Model.Prompts("test of pasting")) > 0 {
				t.Error("a test paste was sent")
			}
		})
	}
}

func TestLearnOverABundledProfileKeepsItsCommands(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		w.learn("backend").showReal(pane, cli)
		if out := w.Rouse("profile", "check", cli); !strings.Contains(out, cli+".toml): ") || !strings.Contains(out, " 0 wrongly idle") {
			t.Errorf("check said %s", out)
		}
		w.remembers("backend", "token-one", "ponder")
		w.crash("backend")
		w.remembers("backend", "token-two", "token-one")
	})
}
