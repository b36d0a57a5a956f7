package tmux

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
)

// HomeSession is where panes go when the person is not in tmux.
const HomeSession = "rouse"

// The size of a session that nobody is attached to yet.
const cols, rows = "160", "48"

// Start starts the server that plain `tmux` would use, with a session that holds the user's shell.
// That shell also keeps the server alive when every agent's pane has closed.
func Start(ctx context.Context) (Server, error) {
	server, err := find(ctx, os.Environ(), "new-session", "-d", "-s", HomeSession, "-x", cols, "-y", rows, "-P", "-F", serverFormat)
	if err != nil && strings.Contains(err.Error(), "duplicate session") {
		return Find(ctx) // another rouse got there first
	}
	return server, err
}

// Window is a new pane.
type Window struct {
	Pane, Session, SessionName string
	PID                        int
}

const windowFormat = "rouse-window\t#{pane_id}\t#{session_id}\t#{pane_pid}\t#{session_name}"

// NewWindow runs argv, with no shell, in a window that does not take the focus. It goes in session if that
// exists, or else in HomeSession.
func (s Server) NewWindow(ctx context.Context, session, name string, argv []string) (Window, error) {
	tail := append([]string{"-d", "-n", literal(name), "-P", "-F", windowFormat, "--"}, argv...)
	attempts := [][]string{
		{"new-window", "-t", session + ":"},
		{"new-window", "-t", "=" + HomeSession + ":"},
		{"new-session", "-E", "-s", HomeSession, "-x", cols, "-y", rows},
		{"new-window", "-t", "=" + HomeSession + ":"},
	}
	if session == "" {
		attempts = attempts[1:]
	}
	var err error
	for _, attempt := range attempts {
		var w Window
		w, err = parseWindow(s.run(ctx, command(attempt[0], append(attempt[1:], tail...)...)))
		if err == nil || errors.Is(err, ErrNoServer) || errors.Is(err, context.DeadlineExceeded) {
			return w, err
		}
	}
	return Window{}, err
}

// Respawn runs argv in a dead pane. tmux refuses a live one.
func (s Server) Respawn(ctx context.Context, pane string, argv []string) (Window, error) {
	respawn := command("respawn-pane", append([]string{"-t", pane, "--"}, argv...)...)
	return parseWindow(s.run(ctx, strings.TrimSuffix(respawn, "\n"), " ; ", command("display-message", "-p", "-t", pane, windowFormat)))
}

func parseWindow(out string, err error) (Window, error) {
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 5); len(f) == 5 && f[0] == "rouse-window" {
			return Window{Pane: f[1], Session: f[2], PID: number(f[3]), SessionName: f[4]}, nil
		}
	}
	if err == nil {
		err = errors.New("tmux did not start the pane")
	}
	return Window{}, err
}

// SessionOf returns the id of the session that holds a pane, or "".
func (s Server) SessionOf(ctx context.Context, pane string) string {
	view, _ := s.List(ctx)
	return view.Panes[pane].Session
}

// KeepOnExit makes a pane of ours stay, with its exit status, when its process ends.
func (s Server) KeepOnExit(ctx context.Context, pane string) error {
	_, err := s.run(ctx, command("set-option", "-p", "-t", pane, "remain-on-exit", "on"))
	return err
}

// Reap makes the server collect exit statuses. It can miss the signal of a pane's exit, but not that of its next child.
func (s Server) Reap(ctx context.Context) {
	_, _ = s.run(ctx, command("run-shell", "true"))
}

// Kill closes a pane if it still runs the process that we know.
func (s Server) Kill(ctx context.Context, pane string, pid int) error {
	same := fmt.Sprintf("#{==:#{pane_id} #{pane_pid},%s %d}", pane, pid)
	_, err := s.run(ctx, command("if-shell", "-F", "-t", pane, same, command("kill-pane", "-t", pane)))
	if errors.Is(err, ErrNoServer) {
		return nil
	}
	return err
}

// Remember keeps an environment in the server's memory, as a hidden variable that no pane inherits.
// It holds secrets, so it must outlive the daemon without ever reaching the disk.
func (s Server) Remember(ctx context.Context, key string, env []string) error {
	value := base64.StdEncoding.EncodeToString([]byte(strings.Join(env, "\x00")))
	_, err := s.run(ctx, command("set-environment", "-g", "-h", variable(key), value))
	return err
}

// Recall returns what Remember kept.
func (s Server) Recall(ctx context.Context, key string) ([]string, error) {
	out, err := s.run(ctx, command("show-environment", "-g", "-h", variable(key)))
	if err != nil {
		return nil, fmt.Errorf("cannot recall the agent's environment: %w", err)
	}
	_, value, _ := strings.Cut(strings.TrimSpace(out), "=")
	env, err := base64.StdEncoding.DecodeString(value)
	return strings.Split(string(env), "\x00"), err
}

// Forget drops what Remember kept.
func (s Server) Forget(ctx context.Context, key string) {
	_, _ = s.run(ctx, command("set-environment", "-g", "-u", variable(key)))
}

func variable(key string) string { return fmt.Sprintf("ROUSE_ENV_%x", key) }
