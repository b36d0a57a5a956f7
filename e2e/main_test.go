// Package e2e tests the built rouse from outside, on real tmux. It uses the real CLIs wherever
// they can be brought into the state under test, and the stand-in agent elsewhere.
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

func TestMain(m *testing.M) { rig.Main(m) }

const (
	// watch is how long a test looks for what must not happen: about ten deliveries' time.
	watch = time.Second
	// quiet is how long rouse leaves a pane alone after a person's keys, and tmux's rounding of that.
	quiet = 4 * time.Second
)

// world is a rig, with the checks that many tests share.
type world struct {
	*rig.Rig
	t testing.TB
}

func newWorld(t *testing.T) world {
	t.Helper()
	t.Parallel()
	return world{rig.New(t), t}
}

// onRealCLIs runs a test once for each real CLI.
func onRealCLIs(t *testing.T, test func(t *testing.T, w world, cli string)) {
	t.Parallel()
	for _, cli := range rig.RealCLIs() {
		t.Run(cli, func(t *testing.T) { test(t, newWorld(t), cli) })
	}
}

// onEach runs a test once for each case, in a world of its own.
func onEach[T any](t *testing.T, cases map[string]T, test func(t *testing.T, w world, c T)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, newWorld(t), c) })
	}
}

// asking returns the arguments with which a CLI asks before it runs a command.
func asking(cli string) []string {
	if cli == "claude" {
		return []string{"--permission-mode", "manual"}
	}
	return nil
}

// header starts the envelope of one message.
func header(id string) string { return "[rouse " + id + "]" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// replies has the model give a reply to each prompt that holds its key, and "Done." to the rest.
func (w world) replies(byText map[string]mock.Reply) {
	w.Model.Script(func(q mock.Request) mock.Reply {
		for text, reply := range byText {
			if strings.Contains(q.Text, text) {
				return reply
			}
		}
		return mock.Done()
	})
}

// stays checks that a message keeps its state for a while.
func (w world) stays(id, state string, d time.Duration) {
	w.t.Helper()
	w.Never(fmt.Sprintf("message %s is no longer %s", id, state), d, func() bool { return w.Show(id).State != state })
}

// heldUp checks that a message for backend waits, and that status says what for.
func (w world) heldUp(id string, states ...string) {
	w.t.Helper()
	if a := w.WaitAgent("backend", states...); a.Reason == "" {
		w.t.Errorf("status gives no reason why it is %s", a.State)
	}
	w.stays(id, "queued", watch)
}

// modelGets waits for a message's turn to end, checks that the model got it once and alone, and returns that request.
func (w world) modelGets(id string) mock.Request {
	w.t.Helper()
	w.WaitPrompt(header(id))
	w.WaitMessage(id, "done")
	requests := w.Model.Prompts(header(id))
	var prompts []string
	for _, q := range requests {
		prompts = append(prompts, q.Text)
	}
	w.onceAndAlone(id, prompts)
	return requests[0]
}

// standinGets is modelGets for a stand-in, which also knows whether Enter came at a bad time.
func (w world) standinGets(s *rig.Standin, id string) string {
	w.t.Helper()
	w.WaitMessage(id, "done")
	prompts := s.Prompts(header(id))
	w.onceAndAlone(id, prompts)
	if n := len(s.Events(standin.Intruded)); n > 0 {
		w.t.Errorf("Enter was pressed %d times in a turn or a dialog", n)
	}
	return prompts[0]
}

func (w world) onceAndAlone(id string, prompts []string) {
	w.t.Helper()
	if len(prompts) != 1 {
		w.t.Fatalf("message %s arrived %d times", id, len(prompts))
	}
	text := strings.TrimSpace(prompts[0])
	if strings.HasPrefix(text, "<pasted_content") { // how Claude Code passes on a long paste
		text = strings.TrimSpace(text[strings.Index(text, ">")+1 : strings.LastIndex(text, "</pasted_content")])
	}
	if !strings.HasPrefix(text, header(id)) || !strings.HasSuffix(text, "\nROUSE_END") ||
		strings.Count(text, header(id)) != 1 || strings.Count(text, "\n[rouse ") != 1 {
		w.t.Fatalf("message %s did not arrive whole and alone:\n%.2000s", id, prompts[0])
	}
}

// untouched checks that a stand-in has read nothing but what the test typed.
func (w world) untouched(s *rig.Standin, typed string) {
	w.t.Helper()
	if got := s.Input(); got != typed {
		w.t.Fatalf("the pane read %.200q, want %q", got, typed)
	}
}

// stalled launches backend as a stand-in that stops drawing at a paste, sends it body, and returns between
// rouse's paste and its Enter. The stand-in's next script lets rouse see the screen again.
func (w world) stalled(body string) (*rig.Standin, string) {
	w.t.Helper()
	s := w.UpStandin("backend", standin.Script{OnPaste: &standin.Script{Frozen: true}})
	id := w.Send("backend", body)
	s.Wait(standin.Pasted, 1)
	return s, id
}

// gateAtPaste puts a wrapper in tmux's place, which stops rouse's first paste just after its last look
// at the screen. Call it before the daemon starts. The returned function runs act at that moment.
func (w world) gateAtPaste() (atPaste func(act func())) {
	w.t.Helper()
	wrapper := filepath.Join(w.Bin, "tmux")
	tmux, err := os.Readlink(wrapper)
	w.Must(err)
	reached, open := filepath.Join(w.Dir, "reached"), filepath.Join(w.Dir, "open")
	w.Must(os.Remove(wrapper))
	// A child writes it: a file that this process held open during another test's fork could not be run.
	w.Must(w.Command("/bin/sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", fmt.Sprintf(`#!/bin/sh
case "$*" in *source-file*) ;; *) exec %[1]q "$@" ;; esac
script=$(cat)
case "$script" in *paste-buffer*)
	: >%[2]q
	until [ -e %[3]q ]; do sleep 0.02; done
esac
printf '%%s\n' "$script" | %[1]q "$@"
`, tmux, reached, open), wrapper).Run())
	return func(act func()) {
		w.t.Helper()
		w.Until("rouse to begin its paste", func() bool { return exists(reached) })
		act()
		w.Write(open, "")
	}
}
