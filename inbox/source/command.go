package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/internal/post"
	"rouse/internal/text"
)

const (
	longestComplaint = 4 << 10
	mostHeld         = 10  // a check is not run while this much of its mail waits for the person
	mostUnfinished   = 100 // a long-running command is not read while this much of its mail is unfinished
	steadyAfter      = time.Minute
	restartWithin    = 5 * time.Minute
)

// head keeps the start of what is written to it.
type head struct {
	limit int
	kept  []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.limit-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string { return string(h.kept) }

// bodyOf is a command's output as a message's body, or empty if it says nothing.
func bodyOf(out []byte) string {
	body := trimBlank(strings.ReplaceAll(strings.ToValidUTF8(string(decode(out)), "\ufffd"), "\r\n", "\n"))
	if strings.TrimSpace(text.Clean(body)) == "" {
		return ""
	}
	return body
}

// endGroup ends whatever a command that has ended left running.
func endGroup(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // there is seldom anything left
	}
}

// check runs a command from time to time. What it prints is outside data, so policy decides on it.
type check struct {
	clock
	unstored string // output that the store has not taken yet, and that the command may not give again
	fault    error  // of the last run
}

func (s *check) read(ctx context.Context) error {
	due, open, err := s.due()
	if !due {
		return errors.Join(err, s.fault)
	}
	to, err := s.addressee(s.To)
	if err != nil {
		return err
	}
	busy := len(open) >= mostHeld || slices.ContainsFunc(open, func(m *inbox.Message) bool { return m.State != inbox.Held })
	m := s.message(s.key(), to, s.Name, "", "")
	if _, err := s.Store.Get(m.ID); err == nil {
		open = append(open, m) // stored just before a crash
	} else if s.unstored == "" && !busy {
		if s.unstored, s.fault = s.run(ctx); ctx.Err() != nil && s.unstored == "" {
			return nil
		}
	}
	if m.Body = s.unstored; m.Body != "" && !slices.ContainsFunc(open, func(old *inbox.Message) bool { return old.Body == m.Body }) {
		if err := s.Admit(m); err != nil {
			return err
		}
		open = append(open, m)
	}
	s.unstored = ""
	return errors.Join(s.advance(open), s.fault)
}

func (s *check) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout.Duration)
	defer cancel()
	out, complaint := &head{limit: inbox.MaxBody + 1}, &head{limit: longestComplaint}
	cmd := post.Shell(ctx, s.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, out, complaint
	err := cmd.Run()
	endGroup(cmd)
	body, code := bodyOf(out.kept), cmd.ProcessState.ExitCode()
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("it was stopped at its time limit of %s", s.Timeout)
	case max(len(out.kept), len(body)) > inbox.MaxBody:
		return "", errors.New("its output is over the limit of 1 MiB")
	// grep says "nothing found" with status 1, and diff and test runners say "something found".
	case code == 0, code == 1 && (body != "" || len(complaint.kept) == 0):
		return body, nil
	}
	return body, fmt.Errorf("it failed (%w) %s", err, complaint)
}

// follower keeps a command running, and makes a message of each line that it prints.
type follower struct {
	*runner
	deaths  int // in a row
	restart time.Time
	fault   error
}

func (s *follower) read(ctx context.Context) error {
	s.detail = "not running"
	if !s.waited(s.restart, 0) {
		return s.fault
	}
	if _, err := s.addressee(s.To); err != nil {
		return err
	}
	began := time.Now()
	if s.fault = s.follow(ctx); time.Since(began) > steadyAfter {
		s.deaths = 0
	}
	s.restart = time.Now().Add(post.Backoff(time.Second, 2, s.deaths, restartWithin))
	s.deaths++
	s.detail, s.problems = "not running", nil
	s.lookAt(s.restart)
	return s.fault
}

func (s *follower) follow(ctx context.Context) error {
	// A pipe of our own, since Wait would close one of exec's before its last lines are read.
	lines, out, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = lines.Close() }()
	defer context.AfterFunc(ctx, func() { _ = lines.Close() })()
	complaint := &head{limit: longestComplaint}
	cmd := post.Shell(ctx, s.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, out, complaint
	if err := errors.Join(cmd.Start(), out.Close()); err != nil {
		return err
	}
	s.say("running", nil)
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		endGroup(cmd)
	}()
	s.takeLines(ctx, lines)
	if err := <-ended; err != nil {
		return fmt.Errorf("it ended (%w), and is started again after a pause. %s", err, complaint)
	}
	return errors.New("it ended, and is started again after a pause")
}

func (s *follower) say(detail string, problem error) {
	s.detail, s.problems = detail, nil
	s.problem(problem)
	s.publish()
}

// takeLines reads on only when a line is stored, so a command that runs ahead is made to wait by its pipe.
func (s *follower) takeLines(ctx context.Context, out io.Reader) {
	for lines := bufio.NewReaderSize(out, inbox.MaxBody); ctx.Err() == nil; {
		line, err := lines.ReadSlice('\n')
		body := bodyOf(line)
		for errors.Is(err, bufio.ErrBufferFull) || len(body) > inbox.MaxBody {
			s.say("running", errors.New("a line was over the limit of 1 MiB, and was dropped"))
			if body = ""; err != nil {
				_, err = lines.ReadSlice('\n')
			}
		}
		for key := inbox.NewID(); body != "" && ctx.Err() == nil; {
			fault := s.offer(key, body)
			if s.say("running", fault); fault == nil {
				break
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
		if err != nil {
			return
		}
	}
}

func (s *follower) offer(key, body string) error {
	to, err := s.addressee(s.To)
	if err != nil {
		return err
	}
	mail, err := s.Mail(to)
	if err != nil {
		return err
	}
	if len(slices.DeleteFunc(mail, func(m *inbox.Message) bool { return m.From != s.Name })) >= mostUnfinished {
		return fmt.Errorf("%d of its messages are unfinished, so the rest of its output waits", mostUnfinished)
	}
	return s.Admit(s.message(key, to, s.Name, "", body))
}
