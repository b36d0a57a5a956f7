// Package demo shows two stand-in agents exchanging mail. It plays the person: it runs rouse and tmux
// as commands, in a scratch folder with its own HOME, state and tmux server.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"rouse/internal/config"
	"rouse/internal/standin"
)

const settings = `[agents.backend]
mode = "auto"
senders = ["architect"]
`

// stage is the demo's private world.
type stage struct {
	dir, rouse string
	env        []string
	beat       time.Duration // how long a person gets to read each step
	tell       func(ctx context.Context, line string) error
	approve    func(ctx context.Context, id string) error
}

// Run plays the demo in a tmux client if attach is set, and otherwise prints it. It leaves nothing behind.
func Run(ctx context.Context, out io.Writer, attach bool) (err error) {
	s := &stage{}
	if s.rouse, err = os.Executable(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "rouse-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.strike(context.WithoutCancel(ctx))) }()
	if err := s.build(); err != nil {
		return err
	}
	if attach {
		return s.show(ctx)
	}
	return s.print(ctx, out)
}

func (s *stage) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

func (s *stage) build() error {
	s.env = []string{
		"HOME=" + s.dir, "ROUSE_HOME=" + s.dir, "TMUX_TMPDIR=" + s.dir, "SHELL=/bin/sh",
		"PATH=" + s.path("bin") + ":" + os.Getenv("PATH"),
	}
	for _, name := range []string{"TERM", "TERMINFO", "TERMINFO_DIRS", "LANG"} {
		if value := os.Getenv(name); value != "" {
			s.env = append(s.env, name+"="+value)
		}
	}
	return errors.Join(
		standin.Install(s.rouse, s.path("bin"), s.path("profiles")),
		os.Symlink(s.rouse, s.path("bin", "rouse")),
		os.Mkdir(s.path("ledger"), 0o700),
		os.WriteFile(s.path("config.toml"), []byte(settings), 0o600),
	)
}

// strike takes the stage down. Either stop fails if the demo never got as far as the start.
func (s *stage) strike(ctx context.Context) error {
	_, _ = s.run(ctx, s.rouse, "daemon", "stop")
	_, _ = s.tmux(ctx, "kill-server")
	drop, _ := config.Dirs{State: s.path("state")}.Drop()
	return errors.Join(os.RemoveAll(drop), os.RemoveAll(s.dir))
}

func (s *stage) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir = s.env, s.path("ledger")
	return cmd
}

func (s *stage) run(ctx context.Context, program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := s.command(ctx, program, args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(program), err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}

// client names the socket outright, so that no command can reach the user's own server.
func (s *stage) client(args ...string) []string {
	return append([]string{"-u", "-S", s.path(fmt.Sprintf("tmux-%d", os.Getuid()), "default")}, args...)
}

func (s *stage) tmux(ctx context.Context, args ...string) (string, error) {
	return s.run(ctx, "tmux", s.client(args...)...)
}

// print tells the story in lines of text, then prints both agents' screens.
func (s *stage) print(ctx context.Context, out io.Writer) error {
	s.tell = func(_ context.Context, line string) error {
		_, err := fmt.Fprintln(out, line)
		return err
	}
	panes, err := s.launch(ctx)
	if err != nil {
		return err
	}
	s.approve = func(ctx context.Context, _ string) error { return s.pressKeys(ctx, panes[0], out) }
	for _, pane := range panes {
		if _, err := s.tmux(ctx, "resize-window", "-t", pane, "-x", "80", "-y", "40"); err != nil {
			return err
		}
	}
	if err := s.play(ctx); err != nil {
		return err
	}
	for _, pane := range panes {
		screen, err := s.tmux(ctx, "capture-pane", "-p", "-t", pane)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n%s\n", screen)
	}
	return nil
}

// show puts the agents side by side, and tells the story in the status line until the person leaves.
func (s *stage) show(ctx context.Context) error {
	s.beat, s.approve = 3*time.Second, s.awaitKeys
	s.tell = func(ctx context.Context, line string) error {
		_, err := s.tmux(ctx, "set-option", "-g", "@demo", line)
		return err
	}
	panes, err := s.launch(ctx)
	if err != nil {
		return err
	}
	if _, err := s.tmux(ctx,
		"join-pane", "-h", "-s", panes[1], "-t", panes[0], ";",
		"select-window", "-t", panes[0], ";",
		"set-option", "-g", "status", "2", ";",
		"set-option", "-g", "status-format[0]", "#[bold] #{@demo}", ";",
		"set-option", "-g", "status-format[1]", " rouse demo: two scripted agents, no model. Press q to leave.", ";",
		"set-option", "-g", "prefix2", "C-g", ";", // the person's own tmux may take the usual one
		"bind-key", "-n", "q", "detach-client", ";",
		"bind-key", "-n", "C-c", "detach-client",
	); err != nil {
		return err
	}

	story, stop := context.WithCancel(ctx)
	defer stop()
	played := make(chan error, 1)
	go func() {
		err := s.play(story)
		if story.Err() != nil {
			err = nil // the person has left
		} else if err != nil {
			_, _ = s.tmux(ctx, "detach-client") // so that the error can be read
		}
		played <- err
	}()
	client := s.command(ctx, "tmux", s.client("attach")...)
	client.Stdin, client.Stdout, client.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = client.Run()
	stop()
	return errors.Join(err, <-played)
}
