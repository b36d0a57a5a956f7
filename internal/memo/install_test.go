package memo

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// repo is a git repository, with a program that stands in for rouse: it logs its arguments and fails while "refuse" exists.
type repo struct {
	*testing.T
	base, root, state, program string
}

func newRepo(t *testing.T) *repo {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &repo{T: t, base: base, root: filepath.Join(base, "main"), state: t.TempDir(), program: filepath.Join(base, "it's $here", "rouse")}
	put(t, r.program, fmt.Sprintf("#!/bin/sh\necho \"$@\" >>%[1]s/log\n[ ! -e %[1]s/refuse ]\n", shellQuote(base)), 0o755)
	must(t, os.Mkdir(r.root, 0o755))
	r.git("init")
	r.git("config", "user.name", "test")
	r.git("config", "user.email", "test@example.com")
	r.git("commit", "--allow-empty", "-m", "start")
	return r
}

func (r *repo) git(args ...string) {
	r.Helper()
	_, err := git(r.root, args...)
	must(r.T, err)
}

func (r *repo) path(name string) string { return filepath.Join(r.root, name) }

func (r *repo) linkWorktree(name string) string {
	dir := filepath.Join(r.base, name)
	r.git("worktree", "add", dir)
	return dir
}

func (r *repo) install(dir string) Result {
	r.Helper()
	result, err := Install(r.state, dir, r.program)
	must(r.T, err)
	return result
}

func (r *repo) remove(dir string) {
	r.Helper()
	_, err := Remove(r.state, dir)
	must(r.T, err)
}

// commit returns what the hooks logged, and whether the commit was made.
func (r *repo) commit(dir string) (string, bool) {
	log := filepath.Join(r.base, "log")
	put(r.T, log, "", 0o644)
	_, err := git(dir, "commit", "--allow-empty", "-m", "next")
	return get(r.T, log), err == nil
}

// files maps each path in the project, less git's own data, to its mode and content.
func (r *repo) files() map[string]string {
	files := map[string]string{}
	must(r.T, filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || isUnder(path, r.path(".git")) && !isUnder(path, r.path(".git/hooks")) {
			return err
		}
		info, err := entry.Info()
		data, _ := os.ReadFile(path) // a folder has none
		files[path] = info.Mode().String() + string(data)
		return err
	}))
	return files
}

func (r *repo) wantFiles(want map[string]string) {
	r.Helper()
	got := r.files()
	if !maps.Equal(got, want) {
		maps.DeleteFunc(got, func(path, content string) bool { return want[path] == content })
		r.Errorf("changed or new: %q", got)
	}
}

func commands(t *testing.T, path, event string) (all []string) {
	var file struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	must(t, json.Unmarshal([]byte(strings.TrimPrefix(get(t, path), bom)), &file))
	for _, group := range file.Hooks[event] {
		for _, handler := range group.Hooks {
			all = append(all, handler.Command)
		}
	}
	return all
}

func TestHookFilesKeepEveryOtherByte(t *testing.T) {
	const theirs = "{\n\t\"z\": 1.50e999,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"command\": \"a && \\u00e9\"}], \"x\": null}\n\t\t]\n\t},\n\t\"a\": []\n}\n"
	for name, text := range map[string]string{
		"no file": "", "empty object": "{}", "spaced object": "{\n}\n", "no hooks": `{"b":1,"a":2}`,
		"empty hooks": `{ "hooks": { } }`, "empty event": `{"hooks": {"Stop": [], "UserPromptSubmit": [ ]}}`,
		"theirs": theirs, "BOM and CRLF": bom + strings.ReplaceAll(theirs, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			for _, c := range clis() {
				if text != "" {
					put(t, r.path(c.HookFile), text, 0o600)
				}
			}
			before := r.files()
			r.install(r.root)
			for _, c := range clis() {
				for _, event := range hookEvents() {
					want := hookCommand(r.program)
					if event == stopEvent && strings.Contains(text, "command") {
						want = "a && é;" + want
					}
					if got := strings.Join(commands(t, r.path(c.HookFile), event), ";"); got != want {
						t.Errorf("%s %s runs %q, want %q", c.Name, event, got, want)
					}
				}
			}
			if again := r.install(r.root); len(again.Changed) > 0 {
				t.Errorf("a second install changed %q", again.Changed)
			}
			r.remove(r.root)
			r.remove(r.root)
			r.wantFiles(before)
		})
	}
}

func TestRemoveKeepsWhatWasAddedLater(t *testing.T) {
	r := newRepo(t)
	r.install(r.root)
	path, hook := r.path(clis()[0].HookFile), r.path(".git/hooks/pre-commit")
	put(t, path, strings.ReplaceAll(get(t, path), `"hooks": [`, `"hooks": [{"command": "later"},`), 0o644)
	put(t, hook, get(t, hook)+"make lint\n", 0o755)
	r.remove(r.root)
	if got := commands(t, path, stopEvent); len(got) != 1 || got[0] != "later" {
		t.Errorf("Stop runs %q", got)
	}
	if got := get(t, hook); got != newScript+"make lint\n" {
		t.Errorf("pre-commit is %q", got)
	}
}

func TestLinkedHookFileStaysALink(t *testing.T) {
	r := newRepo(t)
	path := r.path(clis()[0].HookFile)
	put(t, r.path("dotfiles.json"), `{"a": 1}`, 0o644)
	must(t, os.Mkdir(filepath.Dir(path), 0o755))
	must(t, os.Symlink("../dotfiles.json", path))
	r.install(r.root)
	wantIn(t, get(t, r.path("dotfiles.json")), tag)
}

func TestBadHookFileChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"{\n// note\n}": "line 2", `[]`: "not a JSON object", `{"hooks":3}`: `"hooks" is not`, `{"hooks":{"Stop":{}}}`: "not a list",
	} {
		r := newRepo(t)
		path := r.path(clis()[1].HookFile)
		put(t, path, text, 0o644)
		before := r.files()
		_, err := Install(r.state, r.root, r.program)
		wantIn(t, fmt.Sprint(err), want)
		wantIn(t, fmt.Sprint(err), path)
		r.wantFiles(before)
	}
}

func TestInstallExplainsWhatIsLeft(t *testing.T) {
	r := newRepo(t)
	notes := strings.Join(r.install(t.TempDir()).Notes, "\n")
	for _, want := range []string{"/hooks", "not in a git repository", "touch memo.md"} {
		wantIn(t, notes, want)
	}
}

func TestExistingPreCommitKeepsRunning(t *testing.T) {
	const body = "echo theirs >>../log\nexit 0\n"
	for name, c := range map[string]struct {
		script string
		perm   os.FileMode
		link   bool
		log    string
	}{
		"shell":     {"#!/usr/bin/env bash\nset -eu\n" + body, 0o750, false, "theirs\n"},
		"not shell": {"#!/usr/bin/awk -f\nBEGIN { print \"theirs\" >>\"../log\" }\n", 0o755, false, "theirs\n"},
		"link":      {"#!/bin/sh\n" + body, 0o755, true, "theirs\n"},
		"disabled":  {"#!/bin/sh\n" + body, 0o644, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			path := r.path(".git/hooks/pre-commit")
			if c.link {
				must(t, os.Symlink("../../lint", path))
				path = r.path("lint")
			}
			put(t, path, c.script, c.perm)
			before := r.files()
			r.install(r.root)
			r.install(r.root)
			if log, ok := r.commit(r.root); !ok || log != "memo check\n"+c.log {
				t.Errorf("committed: %v, hooks logged %q", ok, log)
			}
			put(t, filepath.Join(r.base, "refuse"), "", 0o644)
			if _, ok := r.commit(r.root); ok {
				t.Error("committed although the check failed")
			}
			r.remove(r.root)
			r.wantFiles(before)
		})
	}
}

func TestChainedPreCommitCanStillRefuse(t *testing.T) {
	r := newRepo(t)
	put(t, r.path(".git/hooks/pre-commit"), "#!/usr/bin/awk -f\nBEGIN { exit 1 }\n", 0o755)
	r.install(r.root)
	if _, ok := r.commit(r.root); ok {
		t.Error("committed although their hook failed")
	}
}

func TestEveryWorktreeIsGuarded(t *testing.T) {
	for _, hooksPath := range []string{"", ".githooks", t.TempDir()} {
		r := newRepo(t)
		if hooksPath != "" {
			r.git("config", "core.hooksPath", hooksPath)
		}
		linked := r.linkWorktree("linked")
		sub := filepath.Join(linked, "sub")
		must(t, os.Mkdir(sub, 0o755))
		wantLog := func(want string) {
			for _, dir := range []string{r.root, linked} {
				if log, _ := r.commit(dir); log != want {
					t.Errorf("hooksPath %q: %s logged %q, want %q", hooksPath, dir, log, want)
				}
			}
		}
		r.install(sub)
		wantLog("memo check\n")
		if !exists(r.path(".codex/hooks.json")) || !exists(filepath.Join(linked, ".codex")) {
			t.Error("Codex would not load the hooks in the linked worktree")
		}
		r.remove(r.root)
		wantLog("")
		if exists(filepath.Join(linked, ".codex")) {
			t.Error("a folder was left behind")
		}
	}
}

func TestSharedHooksFolderKeepsOtherProjectsGuard(t *testing.T) {
	shared, a, b := t.TempDir(), newRepo(t), newRepo(t)
	for _, r := range []*repo{a, b} {
		r.git("config", "core.hooksPath", shared)
		r.install(r.root)
	}
	a.remove(a.root)
	log, _ := b.commit(b.root)
	wantIn(t, log, "memo check")
}

func TestCheckReadsWhatIsStaged(t *testing.T) {
	r := newRepo(t)
	open := pendingBlock("S", "T", DefaultFields())
	finished := strings.ReplaceAll(open, ":pending", ":done")
	for _, c := range []struct{ name, staged, working, want string }{
		{"memo.md", finished, open, "<nil>"},
		{"memo.md", "Blocks start with `" + openMarker(pending, "S", "T") + "`.", "", "<nil>"},
		{"notes.md", open, open, "<nil>"},
		{"memo.md", "# Notes\n" + open, finished, `"memo.md", line 2: session "S"`},
		{"memo.md", strings.Replace(open, ":pending", ":done", 1), "", "line 1"},
		{"メモ a/memo.md", bom + strings.ReplaceAll(open, "\n", "\r\n"), "", `"メモ a/memo.md", line 1`},
	} {
		put(t, r.path(c.name), c.staged, 0o644)
		r.git("add", c.name)
		put(t, r.path(c.name), c.working, 0o644)
		wantIn(t, fmt.Sprint(CheckStaged(r.state, r.root)), c.want)
		r.git("rm", "-f", c.name)
	}
}

func TestHealthTellsInstalledFromSeen(t *testing.T) {
	r := newRepo(t)
	linked := r.linkWorktree("linked")
	want := func(problems ...string) {
		t.Helper()
		hooks, err := Health(r.state, r.root)
		must(t, err)
		if len(hooks) != len(problems) {
			t.Fatalf("hooks: %+v", hooks)
		}
		for i, h := range hooks {
			wantIn(t, h.Problem, problems[i])
			if problems[i] == "" && (h.Problem != "" || h.LastRun.IsZero() || !h.Installed) {
				t.Errorf("not healthy: %+v", h)
			}
		}
	}
	const never, gone = "never seen to run", "is gone"
	want()
	r.install(r.root)
	must(t, CheckStaged(r.state, r.root)) // by hand
	want("/hooks", never, never, never, never)

	d := newDesk(t)
	d.guard.State = r.state
	d.fire(stopEvent, "elsewhere", "T")
	d.dir = linked
	d.fire(promptEvent, "S", "T")
	t.Run("from git", func(t *testing.T) {
		t.Setenv("GIT_INDEX_FILE", ".git/index")
		must(t, CheckStaged(r.state, r.root))
	})
	r.install(r.root)
	want("", never, never, never, "")

	r.linkWorktree("later")
	want("no .codex folder", "no .codex folder", never, never, "")
	r.install(r.root)
	want("", never, never, never, "")

	must(t, os.Rename(r.program, r.program+"2"))
	want(gone, gone, gone, gone, gone)
	r.program += "2"
	r.install(r.root)
	want(never, never, never, never, never)
	if log, _ := r.commit(r.root); log != "memo check\n" {
		t.Errorf("after the program moved, hooks logged %q", log)
	}

	must(t, os.Chmod(r.path(".git/hooks/pre-commit"), 0o644))
	must(t, os.Remove(r.path(clis()[1].HookFile)))
	want(never, never, "not installed", "not installed", "not executable")
}
