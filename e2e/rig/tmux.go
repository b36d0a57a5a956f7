package rig

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// server is a private tmux server.
type server struct {
	r      *Rig
	socket string
}

func (s server) command(args ...string) *exec.Cmd {
	return s.r.Command(s.r.tmux, append([]string{"-u", "-S", s.socket}, args...)...)
}

func (s server) try(args ...string) Result { return Run(s.command(args...), "") }

func (s server) run(args ...string) string {
	s.r.t.Helper()
	return s.r.output(s.command(args...), "")
}

// start runs argv in a new session, with no shell behind it.
func (s server) start(cols, rows int, argv ...string) Pane {
	s.r.t.Helper()
	x, y := strconv.Itoa(cols), strconv.Itoa(rows)
	// tmux gives a lone word to a shell, and env keeps it from being one.
	return Pane{s.run(append([]string{"new-session", "-d", "-P", "-F", "#{pane_id}", "-x", x, "-y", y, "env"}, argv...)...), s}
}

// Socket returns the path of the server that rouse finds.
func (r *Rig) Socket() string { return r.inner.socket }

// TmuxCommand prepares a command for the server that rouse finds.
func (r *Rig) TmuxCommand(args ...string) *exec.Cmd { return r.inner.command(args...) }

// Tmux runs a command on the server that rouse finds, and returns its output.
func (r *Rig) Tmux(args ...string) string {
	r.t.Helper()
	return r.inner.run(args...)
}

// KillServer ends the server that rouse finds, and waits until a new one could start.
func (r *Rig) KillServer() {
	r.t.Helper()
	r.Tmux("kill-server")
	r.Until("the tmux server to end", func() bool { return strings.Contains(r.inner.try("list-sessions").Stderr, "no server running") })
}

// Window runs a program at 120x40 in a session of its own, as a person would, unknown to rouse.
func (r *Rig) Window(argv ...string) Pane {
	r.t.Helper()
	return r.inner.start(120, 40, argv...)
}

// Shell opens a window with an interactive bash whose prompt is given.
func (r *Rig) Shell(prompt string) Pane {
	r.t.Helper()
	p := r.Window("PS1="+prompt, "bash", "--norc", "--noprofile")
	p.WaitText(strings.TrimSpace(prompt))
	return p
}

// Pane returns the pane with an id such as %3.
func (r *Rig) Pane(id string) Pane { return Pane{id, r.inner} }

// Attach attaches a real client, looking at p, and returns the person's terminal: keys sent
// there pass through tmux's bindings, and its screen shows popups and the status line.
func (r *Rig) Attach(p Pane, cols, rows int) Pane {
	r.t.Helper()
	r.Tmux("select-window", "-t", p.ID, ";", "select-pane", "-t", p.ID)
	terminal := r.outer.start(cols, rows, "-u", "TMUX", r.tmux, "-u", "-S", r.Socket(), "attach", "-t", p.Format("#{session_id}"))
	terminal.Resize(cols, rows) // tmux 3.2a takes a row for a status line that nobody sees
	tty := terminal.Format("#{pane_tty}")
	r.Until("the client to attach", func() bool {
		return strings.Contains(r.Tmux("list-clients", "-F", "#{client_tty}")+"\n", tty+"\n")
	})
	return terminal
}

// Pane is a tmux pane: an agent's, or a person's terminal.
type Pane struct {
	ID string
	s  server
}

// Tmux runs a tmux command with this pane as its target.
func (p Pane) Tmux(command string, args ...string) string {
	p.s.r.t.Helper()
	return p.s.run(append([]string{command, "-t", p.ID}, args...)...)
}

// Screen returns the visible text.
func (p Pane) Screen() string {
	p.s.r.t.Helper()
	return p.Tmux("capture-pane", "-p")
}

// Format expands a tmux format.
func (p Pane) Format(format string) string {
	p.s.r.t.Helper()
	return p.Tmux("display-message", "-p", format)
}

// Keys presses keys by their tmux names, such as Enter or C-b.
func (p Pane) Keys(keys ...string) {
	p.s.r.t.Helper()
	p.Tmux("send-keys", keys...)
}

// Type types text in one burst. Codex takes an Enter within 200 ms of that for a line break.
func (p Pane) Type(text string) {
	p.s.r.t.Helper()
	p.Keys("-l", "--", text)
}

// Paste pastes text, in brackets if the program asked for them.
func (p Pane) Paste(text string) {
	p.s.r.t.Helper()
	p.paste(text)
}

// Submit pastes text and presses Enter, in one tmux call and with no check at all.
func (p Pane) Submit(text string) {
	p.s.r.t.Helper()
	p.paste(text, ";", "send-keys", "-t", p.ID, "Enter")
}

func (p Pane) paste(text string, then ...string) {
	p.s.r.t.Helper()
	args := []string{"load-buffer", "-b", "rig", "-", ";", "paste-buffer", "-p", "-d", "-b", "rig", "-t", p.ID}
	p.s.r.output(p.s.command(append(args, then...)...), text)
}

// Resize sets the size of the pane's window.
func (p Pane) Resize(cols, rows int) {
	p.s.r.t.Helper()
	p.Tmux("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// WaitText waits until the screen shows text.
func (p Pane) WaitText(text string) {
	p.s.r.t.Helper()
	p.s.r.Until(fmt.Sprintf("pane %s to show %q", p.ID, text), func() bool { return strings.Contains(p.Screen(), text) })
}
