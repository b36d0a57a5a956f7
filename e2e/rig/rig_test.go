package rig_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestOnlyLoopbackIsThere(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a network namespace")
	}
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("%s: %v", i.Name, i.Flags)
		}
	}
}

func TestAttachedClientTypesIntoThePane(t *testing.T) {
	r := rig.New(t)
	shell := r.Shell("ready> ")
	r.Attach(shell, 80, 24).Type("echo $((6 * 7))x\n")
	shell.WaitText("42x")
}

// The other tests are worth only as much as the CLIs' belief in the mock.
func TestCLIsFollowTheScript(t *testing.T) {
	for cli, c := range map[string]struct{ flags, ready, dialog string }{
		"claude": {"--permission-mode=manual", "? for shortcuts", "Do you want to proceed?"},
		"codex":  {"--no-daemon", "/src/ledger", "May I run this outside the sandbox?"},
	} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			pane := r.Window(r.CLI(cli), c.flags)
			pane.WaitText(c.ready)
			turn := func(prompt string, reply mock.Reply, shown string) mock.Request {
				t.Helper()
				r.Model.Script(func(q mock.Request) mock.Reply {
					if q.Text == "" {
						return mock.Text("Tool finished.")
					}
					return reply
				})
				pane.Submit(prompt)
				pane.WaitText(shown)
				return r.WaitPrompt(prompt)
			}
			settle := func() {
				r.Until("the turn to end", func() bool { return !strings.Contains(pane.Screen(), "esc to interrupt") })
			}

			release := make(chan struct{})
			first := turn("first prompt", mock.Stream(20*time.Millisecond, release), "of a slow answer")
			close(release)
			settle()
			if first.Text != "first prompt" || first.Conversation == "" || first.CLI != cli {
				t.Errorf("first request: text %q, conversation %q, CLI %q", first.Text, first.Conversation, first.CLI)
			}

			second := turn("second prompt", mock.Run("echo ran-it"), "Tool finished.")
			r.WaitToolResult("ran-it")
			settle()
			if second.Text != "second prompt" || second.Conversation != first.Conversation || !second.Saw("first prompt") {
				t.Errorf("second request: text %q, conversation %q", second.Text, second.Conversation)
			}

			turn("third prompt", mock.Error(400), "Bad Request")
			settle()
			turn("fourth prompt", mock.Limit(time.Now().Add(time.Hour)), "limit")
			settle()
			turn("fifth prompt", mock.Ask("touch asked"), c.dialog)
		})
	}
}

func TestCodexSandboxGuardsTheStore(t *testing.T) {
	r := rig.New(t)
	inside, outside := filepath.Join(r.Project, "inside"), filepath.Join(r.RouseHome(), "outside")
	r.Model.Script(func(q mock.Request) mock.Reply {
		if q.Text == "" {
			return mock.Done()
		}
		return mock.Run("touch " + inside + " " + outside + "; echo tried-both")
	})
	pane := r.Window(r.CLI("codex"), "--no-daemon", "go")
	r.WaitToolResult("tried-both")
	pane.WaitText("Done.")
	if _, err := os.Stat(inside); err != nil {
		t.Errorf("the sandbox cannot write in the project: %v", err)
	}
	if _, err := os.Stat(outside); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the sandbox can write in ROUSE_HOME: %v", err)
	}
}
