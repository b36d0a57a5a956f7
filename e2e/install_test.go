package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// awkward is a folder name that a shell, a tmux format and tmux's parser would each misread.
const awkward = `my 'plug"ins #{x} #[y] #S $HOME %d; \n 箱`

// do runs a program that must succeed.
func (w world) do(program string, args ...string) {
	w.t.Helper()
	if got := rig.Run(w.Command(program, args...), ""); got.Code != 0 {
		w.t.Fatalf("%s %q: %+v", program, args, got)
	}
}

// mainJob has an installed plugin approve a message, and pause.
func (w world) mainJob(terminal rig.Pane, s *rig.Standin) {
	w.t.Helper()
	w.Until("the keys to be bound", func() bool { return w.ourKeys() == "APa" })
	id := w.Send("backend", "hello", "--from", "ci")
	open(terminal, "a", "│ hello")
	terminal.Keys("y")
	w.standinGets(s, id)
	w.waitClosed(terminal)
	open(terminal, "P", "paused everything")
}

// ROUSE_TEST_ARCHIVE names an archive from GoReleaser. Without it, the test lays the same files out itself.
func TestAReleaseArchiveRunsWithNoGo(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		dir := filepath.Join(w.Dir, awkward, "rouse")
		w.Must(os.MkdirAll(dir, 0o700))
		if archive := os.Getenv("ROUSE_TEST_ARCHIVE"); archive != "" {
			w.do("sh", "-c", `cd "$1" && tar xzf "$2"`, "sh", filepath.Dir(dir), archive)
		} else {
			w.do("cp", rig.Binary(), filepath.Join(rig.Repo(), "rouse.tmux"), dir)
		}
		s := w.UpStandin("backend", standin.Script{})
		w.runShell(filepath.Join(dir, "rouse.tmux"))
		w.mainJob(w.Attach(s.Pane, 80, 24), s)
	})
}

// clone commits the checkout's source to a new repository, and clones that as TPM would.
func (w world) clone() string {
	w.t.Helper()
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	w.Must(err)
	v := strings.Split(string(goEnv), "\n")
	w.Env["PATH"] += ":" + filepath.Join(v[0], "bin")
	w.Env["GOCACHE"], w.Env["GOMODCACHE"], w.Env["GOPROXY"] = v[1], v[2], "off"
	// Go itself cannot embed files from a path with a backslash.
	origin, dir := filepath.Join(w.Dir, "origin"), filepath.Join(w.Dir, strings.ReplaceAll(awkward, `\`, ""), "rouse")
	w.do("git", "init", "-q", "--bare", origin)
	git := []string{"--git-dir", origin, "--work-tree", rig.Repo(), "-c", "user.name=test", "-c", "user.email=test@localhost"}
	w.do("git", append(git, "add", "-A")...)
	w.do("git", append(git, "commit", "-qm", "test")...)
	w.do("git", "clone", "-q", "--single-branch", "--recursive", "file://"+origin, dir)
	return dir
}

func TestACloneBuildsItselfWhenMissingOrStale(t *testing.T) {
	w := newWorld(t)
	dir := w.clone()
	entry, binary := filepath.Join(dir, "rouse.tmux"), filepath.Join(dir, "bin", "rouse")
	built := func() time.Time {
		info, err := os.Stat(binary)
		if err != nil {
			return time.Time{}
		}
		return info.ModTime()
	}
	s := w.UpStandin("backend", standin.Script{})
	terminal := w.Attach(s.Pane, 200, 24)
	w.runShell(entry)
	w.runShell(entry)
	// With an empty build cache, this takes longer than any other wait.
	for deadline := time.Now().Add(10 * rig.Patience); built().IsZero() && time.Now().Before(deadline); {
		if time.Sleep(watch / 10); w.Tmux("show", "-gqv", "@rouse-error") != "" {
			t.Fatal(w.Tmux("show", "-gqv", "@rouse-error"))
		}
	}
	w.mainJob(terminal, s)
	first := built()
	w.runShell(entry)
	w.Never("a needless build", watch, func() bool { return exists(filepath.Join(dir, "bin", "build.lock")) || !built().Equal(first) })

	broken := filepath.Join(dir, "cmd", "rouse", "broken.go")
	w.Write(broken, "package main\n\nvar _ = missing\n")
	w.runShell(entry)
	terminal.WaitText("rouse: the build failed")
	terminal.WaitText("undefined: missing")
	open(terminal, "a", "Nothing waits for you")

	w.Write(broken, "package main\n")
	w.runShell(entry)
	w.Until("the next build", func() bool { return built().After(first) })
}

func TestALoadErrorWaitsForSomebodyToAttach(t *testing.T) {
	onEveryTmux(t, func(_ *testing.T, w world) {
		w.do("cp", rig.Binary(), filepath.Join(rig.Repo(), "rouse.tmux"), w.Home)
		w.Write(filepath.Join(w.Home, ".tmux.conf"), "set -g @rouse-board-key '#(x)'\nrun-shell "+filepath.Join(w.Home, "rouse.tmux")+"\n")
		w.Attach(w.Shell("$ "), 200, 24).WaitText("unknown key: #(x)")
	})
}
