package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/internal/standin"
)

// diagnosis is what `rouse doctor` found, a line each: "level check: detail; fix: fix".
type diagnosis struct {
	t     testing.TB
	lines []string
}

// doctor runs it, and checks that whatever is wrong has a fix and that the exit code tells of faults.
func (w world) doctor(flags ...string) diagnosis {
	w.t.Helper()
	got := w.Try(append([]string{"doctor", "--json"}, flags...)...)
	var findings []struct{ Level, Check, Detail, Fix string }
	if err := json.Unmarshal([]byte(got.Stdout), &findings); err != nil {
		w.t.Fatalf("%v: %+v", err, got)
	}
	d, faulty := diagnosis{t: w.t}, false
	for _, f := range findings {
		if (f.Fix == "") != (f.Level == "ok") {
			w.t.Errorf("the fix does not fit the level: %+v", f)
		}
		d.lines, faulty = append(d.lines, f.Level+" "+f.Check+": "+f.Detail+"; fix: "+f.Fix), faulty || f.Level == "fault"
	}
	if faulty != (got.Code != 0) {
		w.t.Errorf("exit %d for:\n%s", got.Code, strings.Join(d.lines, "\n"))
	}
	return d
}

func (d diagnosis) find(text string) (found []string) {
	for _, line := range d.lines {
		if strings.Contains(line, text) {
			found = append(found, line)
		}
	}
	return found
}

// has checks that each text is in exactly one finding.
func (d diagnosis) has(texts ...string) diagnosis {
	d.t.Helper()
	for _, text := range texts {
		if n := len(d.find(text)); n != 1 {
			d.t.Fatalf("%d findings hold %q:\n%s", n, text, strings.Join(d.lines, "\n"))
		}
	}
	return d
}

func (d diagnosis) lacks(text string) {
	d.t.Helper()
	if found := d.find(text); found != nil {
		d.t.Errorf("it found %q", found)
	}
}

func TestDoctorFindsNothingWrongWithAFreshInstall(t *testing.T) {
	w := newWorld(t)
	w.CLI("codex")
	w.CLI("claude")
	d := w.doctor().has("ok tmux: 3.", "ok codex: 0.", "ok claude: 2.", "ok daemon", "ok config")
	d.lacks("fault ")
	d.lacks("warning ")
	if left, _ := os.ReadDir(w.RouseHome()); len(left) > 0 {
		t.Errorf("it made %v", left)
	}
}

func TestDoctorSaysWhenAKeyIsTheUsers(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		w.Shell("$ ")
		w.Tmux("bind-key", "a", "send-prefix")
		w.doctor().has("warning plugin: not loaded")
		w.Rouse("plugin", "load")
		w.doctor().has("leaves it alone: send-prefix; fix: choose another with `set -g @rouse-approve-key", "ok keys: prefix A").lacks("plugin:")
	})
}

func TestDoctorNamesEachFaultOnce(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("backend", standin.Script{})
	w.Rouse("memo", "install")
	w.Config("[agents.a]\ncli = \"codex\"\n[agents.b]\ncli = \"kodex\"\n")
	w.Must(os.Remove(filepath.Join(w.Bin, "codex")))
	w.Must(os.Remove(filepath.Join(w.Bin, "claude")))
	w.do("sh", "-c", `printf '#!/bin/sh\necho 99.1.0\n' >"$1" && chmod +x "$1"`, "sh", filepath.Join(w.Bin, "claude"))
	d := w.doctor().has("fault codex: codex is not on PATH; install it with", "fault ledger/b:", "warning claude: 99.1.0")
	if d.find("never seen to run") == nil {
		t.Errorf("no word of the hooks in %q", d.lines)
	}

	w.Config("[limits]\nretrys = 1\n")
	w.Write(filepath.Join(w.RouseHome(), "profiles", "mine.toml"), "format = 1\nnonsense = 1\n")
	w.Write(filepath.Join(w.RouseHome(), "state", "corrupt", "x.json"), "{")
	w.doctor().has("retrys", "mine.toml:2", "corrupt file(s)")
	w.Rouse("daemon", "stop")
	w.doctor().has("fault daemon: not running", "retrys", "mine.toml:2", "corrupt file(s)")
}

func TestDoctorListsWhatWouldStopANight(t *testing.T) {
	w := newWorld(t)
	architect, backend := w.UpStandin("architect", standin.Script{}), w.UpStandin("backend", standin.Script{})
	w.WaitAgent("backend", "idle")
	backend.Cue(standin.Script{Dialog: permission})
	w.WaitAgent("backend", "dialog")
	architect.Tmux("copy-mode")
	id := w.Send("backend", "hello", "--from", "architect")
	w.Rouse("pause", "architect")
	w.doctor().lacks("fault ")
	w.doctor("--overnight").has(
		`fault route: architect -> ledger/backend would be held: mail to backend needs approval; fix: set mode = "auto" and senders = ["architect"]`,
		"fault route: backend -> ledger/architect", "fault pause: ledger/architect", "fault mail: 1 message",
		"fault ledger/backend: is at a dialog", "fault ledger/architect: its pane is in copy mode")

	w.Config("[agents.backend]\nmode = \"auto\"\nsenders = [\"architect\"]\nverbs = [\"CHANGES\"]\ntaskjson_only = true\n" +
		"[agents.architect]\nmode = \"auto\"\nsenders = [\"*\"]\n[agents.reviewer]\ncli = \"standin\"\nmode = \"auto\"\nsenders = [\"backend\"]\n")
	w.Rouse("reject", id)
	w.Rouse("resume")
	architect.Keys("q")
	backend.Cue(standin.Script{})
	w.WaitAgent("backend", "idle")
	w.doctor("--overnight").has("ok route: backend -> ledger/architect", "warning route: architect -> ledger/backend is held for plain prose",
		"warning route: architect -> ledger/reviewer would be held", "warning ledger/reviewer: is in the config").lacks("fault ")
}

func TestDoctorChecksTheRoutesFromSources(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("backend", standin.Script{})
	const sources = "[[sources]]\nkind = \"command\"\nname = \"ci\"\nto = \"backend\"\ncommand = \"true\"\n" +
		"[[sources]]\nkind = \"markdown\"\nto = \"backend\"\npath = \"inbox.md\"\n"
	w.Write(filepath.Join(w.RouseHome(), "inbox.md"), "")
	w.Config(sources)
	w.doctor("--overnight").has("fault route: command ci", "fault route: markdown")
	w.Config(sources + "[agents.backend]\nmode = \"auto\"\nsenders = [\"architect\"]\n")
	w.doctor("--overnight").has(`add "ci" to senders`).lacks("fault route: markdown")
}

func TestDoctorKnowsAPermissionModeThatWillPrompt(t *testing.T) {
	w := newWorld(t)
	w.Up("backend", "claude", asking("claude")...)
	w.doctor("--overnight").has("fault ledger/backend: its permission mode asks")
	w.Rouse("down", "backend")
	w.Up("other", "claude")
	w.doctor("--overnight").lacks("fault ")
}

func TestTheGrantThatDoctorNamesLetsCodexCommit(t *testing.T) {
	onEach(t, map[string]bool{"linked worktree": true, "main worktree": false}, func(t *testing.T, w world, linked bool) {
		const git = "git -c user.name=test -c user.email=test@localhost "
		w.do("sh", "-c", git+"commit --allow-empty -m first && git worktree add ../linked")
		if linked {
			w.Project = filepath.Join(w.Project, "..", "linked")
		}
		w.replies(map[string]mock.Reply{"commit it": mock.Run(`touch f && git add f && ` + git + `commit -m second; echo "commit=$?"; ` +
			`touch "$(git rev-parse --git-common-dir)/hooks/x"; echo "hook=$?"`)})
		w.Up("without", "codex")
		w.Send("without", "commit it")
		w.WaitToolResult("commit=128")
		_, grant, _ := strings.Cut(w.doctor("--overnight").has("cannot commit", "--ask-for-approval never").find("cannot commit")[0], ": --add-dir")
		w.Rouse("down", "without")

		w.Up("with", "codex", strings.Fields("-a never --add-dir"+grant)...)
		w.doctor("--overnight").lacks(" ledger/with:")
		w.Send("with", "commit it")
		if result := w.WaitToolResult("commit=0"); linked && !strings.Contains(result, "hook=1") {
			t.Errorf("the grant lets it write git's hooks:\n%s", result)
		}
	})
}
