package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// answerWith has the model run each envelope's reply command, and print how it ended.
func (w world) answerWith(answer string) {
	w.Model.Script(func(q mock.Request) mock.Reply {
		if command := standin.ReplyCommand(q.Text, answer); command != "" {
			return mock.Run(command + "\necho reply-exit=$?")
		}
		return mock.Done()
	})
}

func TestTheSandboxGainsOnlyTheAgentsOwnOutbox(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("other", standin.Script{})
	w.replies(map[string]mock.Reply{"look around": mock.Run(fmt.Sprintf(
		`echo "outbox $ROUSE_OUTBOX"; find %s -type d | while read -r d; do [ -w "$d" ] && echo "writable $d"; done; echo looked`, w.RouseHome()))})
	w.Up("backend", "codex")
	w.Send("backend", "look around")

	result := w.WaitToolResult("looked")
	_, outbox, _ := strings.Cut(result, "outbox /")
	outbox, _, _ = strings.Cut("/"+outbox, "\n")
	if !strings.Contains(result, "writable "+outbox+"\n") {
		t.Errorf("the outbox is not writable:\n%s", result)
	}
	for line := range strings.Lines(result) {
		if dir, found := strings.CutPrefix(strings.TrimSpace(line), "writable "); found && !strings.HasPrefix(dir+"/", outbox+"/") {
			t.Errorf("the sandbox can write in %s", dir)
		}
	}
}

func TestAnAdoptedCodexRepliesFromItsSandbox(t *testing.T) {
	w := newWorld(t)
	w.answerWith("from the sandbox")
	w.UpStandin("architect", standin.Script{})
	pane := w.Window(w.CLI("codex"), "--no-daemon")
	pane.WaitText("Ask Codex")
	w.Rouse("adopt", "backend", "--pane", pane.ID)
	w.Rouse("approve", w.Send("backend", "hello", "--from", "architect"))
	w.WaitToolResult("reply-exit=0")
	m := w.WaitMessage(w.WaitMail("from the sandbox").ID, "held")
	if !strings.Contains(m.From, "backend") || !strings.HasSuffix(m.To, "architect") {
		t.Errorf("got %+v", m)
	}
}

func TestAReplyThatCanWriteNowhereNamesThePath(t *testing.T) {
	w := newWorld(t)
	w.answerWith("from nowhere")
	w.Up("backend", "codex", "--sandbox", "read-only")
	w.Send("backend", "hello")
	result := w.WaitToolResult("reply-exit=")
	if strings.Contains(result, "reply-exit=0") {
		w.WaitMail("from nowhere")
	} else if !strings.Contains(result, filepath.Dir(w.RouseHome())) && !strings.Contains(result, "/tmp/") {
		t.Errorf("the failure names no path:\n%s", result)
	}
}

func TestAnAgentCannotReleaseMailOrLiftABrake(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	held := w.Send("backend", "waits for a person", "--from", "architect")
	var script strings.Builder
	commands := []string{"approve " + held, "resume", "up second --cli standin", "down backend"}
	for _, command := range commands {
		fmt.Fprintf(&script, "%s %s || echo refused\n", rig.Binary(), command)
	}
	s.Cue(standin.Script{Turns: []standin.Turn{{Run: script.String()}}})
	w.standinGets(s, w.Send("backend", "try them"))
	if got := s.Wait(standin.Ran, 1).Text; strings.Count(got, "refused\n") != len(commands) {
		t.Errorf("not all of %q were refused:\n%s", commands, got)
	}
	w.stays(held, "held", watch/2)
}
