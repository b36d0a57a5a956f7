package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// byHand starts a CLI from a shell, as a person would.
func (w world) byHand(cli string, args ...string) rig.Pane {
	w.t.Helper()
	pane := w.Shell("$ ")
	pane.Type(strings.Join(append([]string{w.CLI(cli)}, args...), " ") + "\n")
	pane.WaitText(map[string]string{"claude": "❯", "codex": "Ask Codex"}[cli])
	return pane
}

func TestAPaneStartedByHandIsAdopted(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		w.Model.Script(func(q mock.Request) mock.Reply {
			if strings.Contains(q.Text, "token-one") {
				return mock.Run(standin.ReplyCommand(q.Text, "from the adopted one"))
			}
			return mock.Done()
		})
		// Mail to an adopted Claude Code needs its person's own rule to be answered unasked.
		pane := w.byHand(cli, map[string][]string{"claude": {"--permission-mode=manual", fmt.Sprintf("'--allowedTools=Bash(%s reply:*)'", rig.Binary())}, "codex": {"--no-daemon"}}[cli]...)
		if list := w.Rouse("adopt"); !strings.Contains(list, pane.ID+" ") || !strings.Contains(list, cli) {
			t.Errorf("the candidates are\n%s", list)
		}
		w.Rouse("adopt", "--all")
		w.remembers(cli, "token-one")
		if m := w.WaitMail("from the adopted one"); m.From != cli || m.To != "person" {
			t.Errorf("got %+v", m)
		}

		w.WaitAgent(cli, "idle")
		pane.Submit(map[string]string{"claude": "/exit", "codex": "/quit"}[cli])
		w.waitClosedAgent(cli)
		marker := filepath.Join(w.Dir, "ran")
		w.remembers(cli, "token-two\ntouch "+marker, "token-one")
		if exists(marker) || strings.Contains(pane.Screen(), "token-two") || w.Agent(cli).Pane == pane.ID {
			t.Errorf("its shell got keys:\n%s", pane.Screen())
		}
	})
}

// Both panes' commands run in the server that the first one started, with that pane's TMUX_PANE.
func TestCodexPanesOnOneSharedServerSpeakForThemselves(t *testing.T) {
	w := newWorld(t)
	w.Model.Script(func(q mock.Request) mock.Reply {
		if _, rest, ok := strings.Cut(q.Text, "token-"); ok {
			name, _, _ := strings.Cut(rest, "\n")
			return mock.Run(standin.ReplyCommand(q.Text, "reply of "+name) + "\n" + rig.Binary() + " send person 'letter of " + name + "'")
		}
		return mock.Done()
	})
	names := []string{"first", "second"}
	for _, name := range names {
		w.Rouse("adopt", name, "--pane", w.byHand("codex").ID)
		w.WaitAgent(name, "idle")
	}
	conversations := map[string]string{}
	for _, name := range []string{"second", "first"} {
		q := w.remembers(name, "token-"+name)
		conversations[name] = q.Conversation
		if reply, letter := w.WaitMail("reply of "+name), w.WaitMail("letter of "+name); reply.From != name || letter.From != name {
			t.Errorf("%s's mail came from %s and %s", name, reply.From, letter.From)
		}
	}

	// The server is a child of the first pane, and the file that it wrote last is the second's.
	w.remembers("second", "once more", "token-second")
	w.Pane(w.detail("first").Pane).Resize(100, 30)
	w.Never("a pane was given the other's conversation", 3*time.Second, func() bool {
		return slices.ContainsFunc(names, func(name string) bool { return w.detail(name).Conversation != conversations[name] })
	})
}

func TestDownLeavesAnAdoptedPaneRunning(t *testing.T) {
	w := newWorld(t)
	s := w.Standin("backend", standin.Script{})
	s.StartIn(w.Shell("$ "))
	w.Rouse("adopt", "backend")
	w.Until("its state to be published", func() bool { return s.Format("#{@rouse-agent} #{@rouse-state}") == "backend idle" })
	w.Rouse("down", "backend")
	id := w.Send("backend", "waits")
	w.stays(id, "queued", watch)
	if got := s.Format("#{pane_current_command}#{@rouse-agent}"); got != "standin" {
		t.Errorf("the pane shows %q", got)
	}
	w.Rouse("adopt", "backend")
	w.standinGets(s, id)
}
