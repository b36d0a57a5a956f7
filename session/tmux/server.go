// Package tmux is the only code that runs tmux. Each call is one short-lived client that reads a script from
// its standard input, so no text is limited in length or visible in a process list. There is no control-mode
// client, because one can crash the user's server.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/internal/proc"
)

// timeout ends a call to a server that has hung.
const timeout = 5 * time.Second

// Errors that callers tell apart.
var (
	ErrNoServer = errors.New("the tmux server is gone")
	ErrChanged  = errors.New("the pane changed since it was read")
)

// Server is one run of a tmux server. Pane ids start again in the next run, so the socket alone is not enough.
type Server struct {
	Binary  string `json:"binary"` // a client must match its server's version
	Socket  string `json:"socket"`
	PID     int    `json:"pid"`
	Started int64  `json:"started"` // by tmux's account
	Born    uint64 `json:"born"`    // by the system's
}

const serverFormat = "#{pid}\t#{start_time}\t#{socket_path}"

// Find returns the server that plain `tmux` would use, or ErrNoServer.
func Find(ctx context.Context) (Server, error) {
	return find(ctx, nil, "-N", "display-message", "-p", serverFormat)
}

// find runs tmux with the caller's way to the server, and arguments that print serverFormat.
func find(ctx context.Context, env []string, args ...string) (Server, error) {
	binary, err := exec.LookPath("tmux")
	if err != nil {
		return Server{}, errors.New("tmux is not installed, or not on PATH; rouse needs tmux 3.2 or later")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, append([]string{"-u"}, args...)...)
	var out, complaint bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, &out, &complaint, time.Second
	if err := cmd.Run(); err != nil {
		if said := complaint.String(); strings.Contains(said, "no server running") || strings.Contains(said, "No such file") || strings.Contains(said, "server exited") {
			return Server{}, ErrNoServer
		}
		return Server{}, failure(ctx, err, complaint.String())
	}
	for line := range strings.Lines(out.String()) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3); len(f) == 3 {
			p, err := proc.Get(number(f[0]))
			return Server{Binary: binary, PID: p.PID, Started: int64(number(f[1])), Born: p.Start, Socket: f[2]}, err
		}
	}
	return Server{}, fmt.Errorf("tmux gave an answer that rouse cannot read: %q", out.String())
}

// Same reports whether both are the same run of the same server.
func (s Server) Same(other Server) bool {
	return s.PID == other.PID && s.Started == other.Started && s.Socket == other.Socket
}

// Version returns what the server's client says of itself, such as "3.3a".
func (s Server) Version(ctx context.Context) (string, error) {
	out, err := s.run(ctx, command("display-message", "-p", "#{version}"))
	return strings.TrimSpace(out), err
}

// call is a client that has been started and waits for its script.
type call struct {
	server         Server
	cmd            *exec.Cmd
	script         *os.File
	out, complaint bytes.Buffer
	err            error
}

func (s Server) start() *call {
	c := &call{server: s, cmd: exec.Command(s.Binary, "-u", "-N", "-S", s.Socket, "source-file", "-")}
	var stdin *os.File
	if stdin, c.script, c.err = os.Pipe(); c.err != nil {
		return c
	}
	// Without TMUX_PANE, a command with no target cannot fall on the caller's pane of another server.
	c.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TMUX") })
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdin, &c.out, &c.complaint, 100*time.Millisecond
	if c.err = c.cmd.Start(); c.err != nil {
		_ = c.script.Close()
	}
	_ = stdin.Close()
	return c
}

// finish runs the script, provided that the socket still leads to the same server, and returns what it printed.
func (c *call) finish(ctx context.Context, script string) (string, error) {
	if c.err != nil {
		return "", fmt.Errorf("cannot run tmux: %w", c.err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		_ = c.cmd.Process.Kill()
		_ = c.script.Close()
	})()
	// %if is decided while the script is parsed, and a script that is cut short lacks %endif and does not run at all.
	const wrongServer = "rouse: wrong server"
	_, _ = fmt.Fprintf(c.script, "%%if \"#{==:#{pid} #{start_time},%d %d}\"\n%s%%else\n%s%%endif\n",
		c.server.PID, c.server.Started, script, command("display-message", "-p", wrongServer))
	_ = c.script.Close()
	err := c.cmd.Wait()
	out := c.out.String()
	switch {
	case strings.HasPrefix(out, wrongServer), err != nil && !c.server.Alive():
		return "", ErrNoServer
	case err != nil:
		return out, failure(ctx, err, c.complaint.String())
	}
	return out, nil
}

func (s Server) run(ctx context.Context, script ...string) (string, error) {
	return s.start().finish(ctx, strings.Join(script, ""))
}

// Alive reports whether the server's process exists. A call can fail for other reasons, such as a deleted socket.
func (s Server) Alive() bool {
	p, err := proc.Get(s.PID)
	return err == nil && !p.Zombie && p.Start == s.Born
}

func failure(ctx context.Context, err error, complaint string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("tmux did not answer: %w", ctx.Err())
	}
	if first, _, _ := strings.Cut(complaint, "\n"); first != "" {
		return errors.New("tmux: " + first)
	}
	return fmt.Errorf("tmux: %w", err)
}

// command is one line of a script. Every argument reaches the command byte for byte.
func command(name string, args ...string) string {
	var line strings.Builder
	line.WriteString(name)
	for _, arg := range args {
		line.WriteString(` "`)
		for i := range len(arg) {
			if b := arg[i]; b < ' ' || b >= 0x7f || strings.IndexByte(`"\$~#`, b) >= 0 {
				line.Write([]byte{'\\', '0' + b>>6, '0' + b>>3&7, '0' + b&7})
			} else {
				line.WriteByte(b)
			}
		}
		line.WriteByte('"')
	}
	line.WriteByte('\n')
	return line.String()
}

// literal keeps text as it is where tmux expands formats.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
