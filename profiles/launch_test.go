package profiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const someID = "01a2d731-b52a-7e71-b570-0d9b85d90cbf"

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// launch returns a launch in a scratch home, where both CLIs are scripts that print help.
func launch(t *testing.T, help string, args ...string) Launch {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"claude", "codex"} {
		write(t, filepath.Join(home, "bin", name), "#!/bin/sh\necho 'cli 1.2.3 "+help+"'\n")
	}
	return Launch{
		Env: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")}, Dir: filepath.Join(home, "project"),
		Outbox: "/out", Rouse: "/my bin/rouse", Intro: "Hi.", Args: args,
	}
}

// shown joins the arguments, less Claude Code's long list of grants.
func shown(argv []string, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(slices.DeleteFunc(argv[1:], func(a string) bool { return strings.HasPrefix(a, "--allowedTools=Bash(") }), "|")
}

const codexGrants = "--config=sandbox_workspace_write.writable_roots=['/out']|--config=developer_instructions='Hi.'"

func TestCommand(t *testing.T) {
	for _, c := range []struct {
		cli, help, args string
		resume          bool
		want            string
	}{
		{"claude", "", "fix it|--model|opus", false, "--session-id=ID|fix it|--model|opus|--append-system-prompt=Hi."},
		{"claude", "", "-c|--|-x", false, "-c|--append-system-prompt=Hi.|--|-x"},
		{"claude", "", "--append-system-prompt|Mine.", false, "--session-id=ID|--append-system-prompt=Mine.\n\nHi."},
		{"claude", "", "--verbose|go|-r|old|--fork-session|-w|--add-dir|a|b|--new|v|--|go", true, "--resume=ID|--verbose|--add-dir|a|b|--new|v|--append-system-prompt=Hi."},
		{"codex", "--no-daemon", "fix it", false, "fix it|--no-daemon|" + codexGrants},
		{"codex", "--no-daemon", "--no-daemon", false, "--no-daemon|" + codexGrants},
		{"codex", "", "-c|default_permissions=:workspace", false, "-c|default_permissions=:workspace|" + strings.Replace(codexGrants, "|", "|--add-dir=/out|", 1)},
		{"codex", "", "resume|--last|-sread-only|go|-i|a.png", true, "resume|ID|-sread-only|" + codexGrants},
	} {
		l := launch(t, c.help, strings.Split(c.args, "|")...)
		l.Conversation, l.Resume = someID, c.resume
		if got := strings.ReplaceAll(shown(bundledProfile(t, c.cli).Command(t.Context(), l)), someID, "ID"); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.cli, c.args, got, c.want)
		}
	}
}

func TestOnlyTheMailCommandsAreGranted(t *testing.T) {
	argv, err := bundledProfile(t, "claude").Command(t.Context(), launch(t, ""))
	if err != nil || !filepath.IsAbs(argv[0]) {
		t.Fatal(argv, err)
	}
	var want []string
	for _, verb := range []string{"send", "reply", "ask", "recv", "show"} {
		want = append(want, "--allowedTools=Bash(rouse "+verb+":*)", "--allowedTools=Bash('/my bin/rouse' "+verb+":*)")
	}
	if want = append(want, "--append-system-prompt=Hi."); !slices.Equal(argv[1:], want) {
		t.Errorf("%q", argv[1:])
	}
}

func TestGrantsAddToTheUsersSettings(t *testing.T) {
	p, l := bundledProfile(t, "codex"), launch(t, "")
	write(t, filepath.Join(getenv(l.Env, "HOME"), ".codex/config.toml"),
		"developer_instructions = 'Mine.'\n[sandbox_workspace_write]\nwritable_roots = ['/mine']\n")
	want := `--config=sandbox_workspace_write.writable_roots=['/mine','/out']|--config=developer_instructions="Mine.\n\nHi."`
	if got := shown(p.Command(t.Context(), l)); got != want {
		t.Errorf("got %s", got)
	}
	write(t, filepath.Join(l.Dir, ".codex/config.toml"), "developer_instructions = 'Theirs.'\nsandbox_workspace_write.writable_roots = ['/']\n")
	if got := shown(p.Command(t.Context(), l)); got != "--add-dir=/out" {
		t.Errorf("with a project's settings, got %s", got)
	}
}

func TestOneShotIsNeverWider(t *testing.T) {
	for _, c := range []struct{ cli, args, mode, want string }{
		{"claude", "--dangerously-skip-permissions|go", "", "--permission-mode=dontAsk"},
		{"claude", "--permission-mode|bypassPermissions", "bypass permissions", "--permission-mode=dontAsk"},
		{"claude", "--permission-mode=acceptEdits|--model|opus|--disallowed-tools|Edit|Bash", "", "--model|opus|--disallowed-tools|Edit|Bash|--permission-mode=acceptEdits"},
		{"claude", "--permission-mode|auto", "plan", "--permission-mode=plan"},
		{"claude", "--permission-mode|auto", "manual", "--permission-mode=dontAsk"},
		{"codex", "-m|m|go|--search", "", "-m|m"},
		{"codex", "--yolo|--dangerously-bypass-hook-trust", "", "--sandbox=workspace-write"},
		{"codex", "-s|danger-full-access|-a|never", "", "--sandbox=workspace-write"},
		{"codex", "-c|sandbox_mode=danger-full-access|-c|approval_policy='never'|-c|model=m", "", "-c|model=m|--sandbox=workspace-write"},
		{"codex", "-c|sandbox_mode=danger-full-access|-s|read-only", "", "--sandbox=read-only"},
		{"codex", "-a|untrusted", "", "--sandbox=read-only"},
	} {
		l := launch(t, "--no-daemon", strings.Split(c.args, "|")...)
		l.Conversation, l.Resume, l.Mode = someID, true, c.mode
		want := map[string]string{
			"claude": "--print|--output-format=stream-json|--verbose|" + c.want + "|--append-system-prompt=Hi.|--resume=" + someID,
			"codex":  "exec|--json|--skip-git-repo-check|" + c.want + "|" + codexGrants + "|resume|" + someID + "|-",
		}[c.cli]
		if got := shown(bundledProfile(t, c.cli).OneShot(t.Context(), l)); got != want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.cli, c.args, got, want)
		}
	}
}

func TestOneShotFollowsAModeThatThePersonNarrowed(t *testing.T) {
	l := launch(t, "", "-s", "workspace-write")
	l.Conversation, l.Resume = someID, true
	write(t, filepath.Join(getenv(l.Env, "HOME"), ".codex/sessions/2027/01/02/rollout-t-"+someID+".jsonl"),
		`{"type":"event_msg","payload":{"type":"user_message","message":"a"}}`+"\n"+
			`{"type":"turn_context","payload":{"sandbox_policy":{"type":"read-only"}}}`+"\n")
	if got := shown(bundledProfile(t, "codex").OneShot(t.Context(), l)); !strings.Contains(got, "|--sandbox=read-only|") {
		t.Error(got)
	}
}

func TestLaunchErrorsAndVersion(t *testing.T) {
	p, l := bundledProfile(t, "codex"), launch(t, "")
	if v, err := p.Version(t.Context(), l.Env); v != "1.2.3" {
		t.Error(v, err)
	}
	if got := shown(p.Command(t.Context(), Launch{Env: []string{"PATH=/nowhere"}})); !strings.HasPrefix(got, "codex is not on PATH; install") {
		t.Error(got)
	}
	// Codex would start a new conversation for an id that is not a UUID.
	for _, id := range []string{"", "latest", "--last"} {
		l.Conversation, l.Resume = id, true
		if got := shown(p.OneShot(t.Context(), l)); !strings.Contains(got, "is not the id") {
			t.Errorf("%q: %s", id, got)
		}
	}
}

func TestRuns(t *testing.T) {
	all := Open("").All()
	for argv, want := range map[string]string{
		"claude": "claude", "/h/.local/share/claude/versions/2.1.358 -c": "claude", "node /l/claude-code/cli.js": "claude",
		"node --no-warnings /bin/codex -m exec": "codex", "/v/bin/codex resume x": "codex",
		"codex app-server": "", "codex -c a=b exec -": "", "claude -p": "", "vim codex": "", "node server.js claude": "", "node": "",
	} {
		got := ""
		for _, p := range all {
			if p.Runs(strings.Fields(argv)) {
				got += p.Name
			}
		}
		if got != want {
			t.Errorf("%q runs %q, want %q", argv, got, want)
		}
	}
	got := bundledProfile(t, "codex").UserArgs([]string{"node", "/bin/codex", "resume", someID, "-m", "m", "go on"})
	if !slices.Equal(got, []string{"-m", "m"}) {
		t.Errorf("user's arguments: %q", got)
	}
}
