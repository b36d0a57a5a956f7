// Package rig gives a test a world of its own: a scratch HOME and ROUSE_HOME, an empty environment,
// a git project, a private tmux server, and the real CLIs set up to talk to a mock model.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestMailArrives(t *testing.T) {
//		r := rig.New(t)
//		r.Up("backend", "codex")
//		id := r.Send("backend", "hello")
//		r.WaitPrompt(id)
//	}
//
// ROUSE_TEST_TMUX chooses the tmux binary. A test that fails prints every pane, rouse's status and
// its log. Helpers end the test when they fail, so other goroutines may use only Command, Run and Try.
package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/internal/config"
)

// Patience is how long anything may take, on a loaded machine, before the test fails.
const Patience = 60 * time.Second

const pollEvery = 40 * time.Millisecond

// Rig is one test's world.
type Rig struct {
	Dir     string            // holds all the other folders
	Home    string            // HOME
	Bin     string            // first on PATH; holds tmux and the CLIs
	Project string            // a git repository named ledger, trusted by both CLIs; commands run here
	Env     map[string]string // the whole environment of every command; a test may change it
	Model   *mock.Server

	t       testing.TB
	tmux    string
	inner   server // the one that rouse finds
	outer   server // stands in for people's terminals
	trusted []string
}

// New builds a world and removes it, with all its processes, when the test ends.
// No tmux server runs until rouse or Window starts one.
func New(t testing.TB) *Rig {
	t.Helper()
	return NewOn(t, cmp.Or(os.Getenv("ROUSE_TEST_TMUX"), "tmux"))
}

// NewOn is New with a given tmux.
func NewOn(t testing.TB, tmux string) *Rig {
	t.Helper()
	if os.Getenv(envRun) == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	r := &Rig{t: t, tmux: need(t, tmux)}
	dir, err := os.MkdirTemp(os.Getenv(envRun), "")
	r.Must(err)
	r.Dir, r.Home, r.Bin = dir, filepath.Join(dir, "home"), filepath.Join(dir, "bin")
	sockets := filepath.Join(dir, fmt.Sprintf("tmux-%d", os.Getuid()))
	r.inner, r.outer = server{r, filepath.Join(sockets, "default")}, server{r, filepath.Join(sockets, "outer")}
	r.Model = mock.Start()
	r.Env = map[string]string{
		"HOME": r.Home, "ROUSE_HOME": filepath.Join(dir, "rouse"), "TMUX_TMPDIR": dir,
		"PATH": r.Bin + ":/usr/bin:/bin", "SHELL": "/bin/sh", "TERM": "xterm-256color", "LANG": "C.UTF-8",
		"ANTHROPIC_BASE_URL": r.Model.URL, "ANTHROPIC_API_KEY": dummyKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
	}
	t.Cleanup(r.close)
	for _, d := range []string{r.Home, r.Bin, sockets, r.RouseHome()} {
		r.Must(os.MkdirAll(d, 0o700))
	}
	r.link(r.tmux)
	r.linkCLIs()
	r.Project = r.NewProject("ledger")
	return r
}

// need finds a program. Without it a test skips, but in CI that would hide a hole, so it fails.
func need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%v; scripts/test installs it", err)
	} else if err != nil {
		t.Skipf("%v; scripts/test installs it", err)
	}
	return path
}

func (r *Rig) link(program string) {
	r.t.Helper()
	r.Must(os.Symlink(program, filepath.Join(r.Bin, filepath.Base(program))))
}

func (r *Rig) close() {
	if r.t.Failed() {
		r.dump()
	}
	r.Try("daemon", "stop") // first, or it might bring the agents back
	r.outer.try("kill-server")
	r.inner.try("kill-server")
	reap(r.Dir)
	drop, _ := config.Dirs{State: filepath.Join(r.RouseHome(), "state")}.Drop() // there is none without a state folder
	_ = os.RemoveAll(drop)
	r.Model.Close()
	_ = os.RemoveAll(r.Dir) // Main removes what a dying CLI still wrote
}

func (r *Rig) dump() {
	var b strings.Builder
	for _, s := range []server{r.inner, r.outer} {
		for line := range strings.Lines(s.try("list-panes", "-a", "-F", "#{pane_id} #{window_name} #{pane_current_command} dead=#{pane_dead}").Stdout) {
			screen := s.try("capture-pane", "-p", "-t", strings.Fields(line)[0]).Stdout
			fmt.Fprintf(&b, "--- pane %s%s\n", line, squeeze(screen))
		}
	}
	status := r.Try("status")
	log, _ := os.ReadFile(filepath.Join(r.RouseHome(), "state", "daemon.log")) // a daemon may never have run
	fmt.Fprintf(&b, "--- rouse status\n%s%s--- rouse list\n%s--- daemon.log\n%s--- model\n",
		status.Stdout, status.Stderr, tail(r.Try("list").Stdout), tail(string(log)))
	requests := r.Model.Requests()
	for _, q := range requests[max(0, len(requests)-10):] {
		fmt.Fprintf(&b, "%s %s side=%t %.200q tools=%.300q\n", q.Arrived.Format("15:04:05.000"), q.CLI, q.Side, q.Text, q.ToolResults)
	}
	r.t.Log("\n" + b.String())
}

// squeeze folds runs of blank rows into one.
func squeeze(screen string) string {
	for strings.Contains(screen, "\n\n\n") {
		screen = strings.ReplaceAll(screen, "\n\n\n", "\n\n")
	}
	return screen
}

func tail(text string) string {
	lines := strings.SplitAfter(text, "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "")
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Write makes a file, and the folders above it.
func (r *Rig) Write(path, text string) {
	r.t.Helper()
	r.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.Must(os.WriteFile(path, []byte(text), 0o600))
}

// Until polls until done is true. what completes "waiting for".
func (r *Rig) Until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Never watches for a while, and ends the test if happened is ever true.
func (r *Rig) Never(what string, watch time.Duration, happened func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(watch); !happened(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			return
		}
	}
	r.t.Fatalf("must not happen: %s", what)
}

// Command prepares a program, given by its path, to run in the project with the rig's environment.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.WaitDelay = r.Project, 5*time.Second
	for name, value := range r.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Result is how a command ended. Code is -1 if it did not start, or had to be killed.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end, with the given standard input.
func Run(cmd *exec.Cmd, stdin string) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	defer time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code says it all
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// output returns what a command printed, less the last newline, and ends the test if it failed.
func (r *Rig) output(cmd *exec.Cmd, stdin string) string {
	r.t.Helper()
	result := Run(cmd, stdin)
	if result.Code != 0 {
		r.t.Fatalf("%.200q: exit %d: %s", cmd.Args, result.Code, result.Stderr)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}
