package post

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
)

// What a person or the judge makes of held mail.
const (
	approve = "approve"
	edit    = "edit"
	reject  = "reject"
)

// JudgeNext asks the judge command about the oldest held message that it has not seen, and reports whether
// there was one. The opinion is only recorded. env is the command's environment.
func (o *Office) JudgeNext(ctx context.Context, env []string) (bool, error) {
	judge := o.Settings().Judge
	all, err := o.Store.Unfinished()
	i := slices.IndexFunc(all, func(m *inbox.Message) bool {
		return m.State == inbox.Held && m.Judged.Verdict == "" && !m.ForPerson()
	})
	if judge.Command == "" || i < 0 || err != nil {
		return false, err
	}
	mail, err := json.Marshal(all[i])
	if err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, judge.Timeout.Duration)
	defer cancel()
	cmd := Shell(limited, judge.Command)
	cmd.Env, cmd.Dir, cmd.Stdin = env, o.Dirs.Config, bytes.NewReader(mail)
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return false, nil
	}
	_, err = o.Store.Update(all[i].ID, func(m *inbox.Message) error {
		m.Judged = opinion(string(out), err)
		return nil
	})
	return true, err
}

// Shell is a command of the user's own, from the config. Ending ctx ends all that it started.
func Shell(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func opinion(out string, err error) inbox.Opinion {
	word, reason, _ := strings.Cut(text.Brief(out, 300), " ")
	switch word = strings.ToLower(strings.TrimRight(word, ":.,")); {
	case word == approve && err == nil, word == reject:
		return inbox.Opinion{Verdict: word, Reason: reason}
	case err != nil:
		return inbox.Opinion{Verdict: "error", Reason: err.Error()}
	}
	return inbox.Opinion{Verdict: "error", Reason: `its output does not start with "approve" or "reject"`}
}

// Agreement compares the judge's opinions with the person's decisions.
type Agreement struct {
	Compared   int      `json:"compared"`
	Agreed     int      `json:"agreed"`
	TooLenient []string `json:"too_lenient"` // it would have approved what the person rejected or edited
	TooStrict  []string `json:"too_strict"`
	Errors     int      `json:"errors"`
	Undecided  int      `json:"undecided"`
}

// Agree works out the agreement over the given mail.
func Agree(mail []*inbox.Message) Agreement {
	a := Agreement{TooLenient: []string{}, TooStrict: []string{}}
	for _, m := range mail {
		switch verdict := m.Judged.Verdict; {
		case verdict == "":
		case verdict != approve && verdict != reject:
			a.Errors++
		case m.Decision == "":
			a.Undecided++
		case (verdict == approve) == (m.Decision == approve):
			a.Agreed++
		case verdict == approve:
			a.TooLenient = append(a.TooLenient, m.ID)
		default:
			a.TooStrict = append(a.TooStrict, m.ID)
		}
	}
	a.Compared = a.Agreed + len(a.TooLenient) + len(a.TooStrict)
	return a
}
