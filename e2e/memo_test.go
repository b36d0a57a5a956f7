package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
)

const memoFill = "sed -e s/TODO/none/ -e s/:pending/:done/ memo.md >filled && mv filled memo.md"

// memoBlocked reports whether the guard's reason came since the model last spoke.
// Claude Code does not send it as the user's text.
func memoBlocked(q mock.Request) bool {
	for _, entry := range slices.Backward(q.History) {
		if q.Side || len(q.ToolResults) > 0 || entry.Role == "assistant" {
			break
		}
		if strings.Contains(entry.Text, "work record is not finished") {
			return true
		}
	}
	return false
}

func memoGit(r *rig.Rig, args ...string) rig.Result {
	return rig.Run(r.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...), "")
}

func wantMemoBlocks(t *testing.T, r *rig.Rig, pending, done int) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(r.Project, "memo.md"))
	r.Must(err)
	if text := string(data); strings.Count(text, "<!-- codex-memo:pending") != pending || strings.Count(text, "<!-- codex-memo:done") != done {
		t.Fatalf("want %d pending and %d done blocks:\n%s", pending, done, text)
	}
}

// startGuarded installs the guard and starts a CLI in a linked worktree, which becomes the rig's project.
func startGuarded(t *testing.T, cli string) (*rig.Rig, rig.Pane) {
	r := rig.New(t)
	linked := filepath.Join(r.Dir, "src", "linked")
	memoGit(r, "commit", "--allow-empty", "-m", "start")
	if added := memoGit(r, "worktree", "add", linked); added.Code != 0 {
		t.Fatal(added.Stderr)
	}
	r.Rouse("memo", "install")
	r.Project = linked
	r.Write(filepath.Join(linked, "memo.md"), "# Work log\n")
	if cli == "claude" {
		pane := r.Window(r.CLI(cli), "--permission-mode=manual", "--allowedTools=Bash")
		pane.WaitText("? for shortcuts")
		return r, pane
	}
	pane := r.Window(r.CLI(cli), "--no-daemon")
	pane.WaitText("Trust all and continue")
	// Codex drops keys just after the dialog opens. A digit only selects, so it is safe to repeat.
	r.Until("the second choice to be selected", func() bool {
		pane.Keys("2")
		return strings.Contains(pane.Screen(), "› 2.")
	})
	pane.Keys("Enter")
	pane.WaitText("? for shortcuts")
	return r, pane
}

func TestMemoGuardInRealCLIs(t *testing.T) {
	for _, cli := range rig.RealCLIs() {
		t.Run(cli, func(t *testing.T) {
			r, pane := startGuarded(t, cli)
			var willing atomic.Bool
			release := make(chan struct{})
			r.Model.Script(func(q mock.Request) mock.Reply {
				switch {
				case len(q.ToolResults) > 0:
					return mock.Text("Recorded.")
				case memoBlocked(q) && willing.Load():
					return mock.Run(memoFill)
				case strings.HasSuffix(q.Text, "endless job"):
					return mock.Stream(50*time.Millisecond, make(chan struct{}))
				case strings.HasSuffix(q.Text, "slow job"):
					return mock.Hold(release)
				}
				return mock.Done()
			})
			wantBlocked := func(times int) {
				t.Helper()
				r.Until("the turn to end", func() bool { return !strings.Contains(pane.Screen(), "esc to interrupt") })
				if got := len(slices.DeleteFunc(r.Model.Requests(), func(q mock.Request) bool { return !memoBlocked(q) })); got != times {
					t.Fatalf("blocked %d times, want %d", got, times)
				}
			}

			// An interrupted turn, the next one and a prompt queued during that share one block.
			willing.Store(true)
			pane.Submit("endless job")
			if !r.WaitPrompt("endless job").Saw("record your work in") {
				t.Error("the model was not told of its block")
			}
			pane.WaitText("of a slow answer")
			pane.Keys("Escape")
			pane.WaitText("nterrupted")
			pane.Submit("slow job")
			r.WaitPrompt("slow job")
			pane.Submit("one more thing")
			r.Until("the prompt to be queued or taken", func() bool {
				return strings.Contains(pane.Screen(), "queued") || len(r.Model.Prompts("one more thing")) > 0
			})
			close(release)
			pane.WaitText("Recorded.")
			r.WaitPrompt("one more thing")
			wantBlocked(1)
			wantMemoBlocks(t, r, 0, 1)
			if memoGit(r, "add", "memo.md"); memoGit(r, "commit", "-m", "finished").Code != 0 {
				t.Error("a finished memo could not be committed")
			}

			willing.Store(false)
			pane.Submit("leave no record")
			pane.WaitText("gave up after 3 blocks")
			wantBlocked(1 + 3)
			wantMemoBlocks(t, r, 1, 1)
			if commit := memoGit(r, "commit", "-am", "unfinished"); commit.Code == 0 || !strings.Contains(commit.Stderr, "pending block") {
				t.Errorf("commit of a pending block: %+v", commit)
			}
		})
	}
}

func TestMemoConfig(t *testing.T) {
	for config, want := range map[string]string{
		"[memo]\nlanguage = \"ja\"":           "fill: 要件, 調査",
		"[memo]\nfields = [\"why\", \"how\"]": "fill: why, how",
		"[memo":                               "using the default fields",
	} {
		r := rig.New(t)
		r.Config(config)
		r.Write(filepath.Join(r.Project, "memo.md"), "")
		var last rig.Result
		for _, event := range []string{"UserPromptSubmit", "Stop"} {
			last = rig.Run(r.Command(rig.Binary(), "memo"), fmt.Sprintf(`{"hook_event_name":%q,"session_id":"S","turn_id":"T"}`, event))
		}
		if last.Code != 0 || !strings.Contains(last.Stdout, `"decision":"block"`) || !strings.Contains(last.Stdout, want) {
			t.Errorf("config %q: %+v", config, last)
		}
	}
}

func TestAgentCannotChangeTheMemoGuard(t *testing.T) {
	r := rig.New(t)
	r.Env["ROUSE_AGENT"] = "ledger/backend"
	for _, command := range []string{"install", "remove"} {
		if got := r.Try("memo", command); got.Code == 0 || !strings.Contains(got.Stderr, "only the person") {
			t.Errorf("memo %s: %+v", command, got)
		}
	}
}
