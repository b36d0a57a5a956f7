package session

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/disk"
	"rouse/internal/post"
	"rouse/session/roster"
)

// A one-shot has a runner, a process of its own that holds the locks, keeps the time and records the result.
// So it outlives a daemon, and its lock keeps the next daemon from starting another. This file is the daemon's side.

// startOneShot starts a runner for m.
func (c *courier) startOneShot(ctx context.Context, m *inbox.Message) error {
	switch {
	case c.runner != nil:
		return nil
	case c.agent.Server.PID != 0 && !c.agent.Server.Alive():
		c.wait = waitsForRestore
		return nil
	case len(c.agent.Processes()) > 0:
		c.wait = "its last process is still ending"
		return nil
	}
	if lock := c.worktreeLock(workDir(c.agent, m), m); lock != "" && disk.Locked(lock) {
		c.wait = "another one-shot is running in its worktree"
		c.kept.Store(true)
		return nil
	}
	start := false
	err := c.locked(func() error {
		rebound, err := c.rebind(ctx, c.agent, c.agent.Server)
		start = !rebound && err == nil
		return err
	})
	if !start {
		return err
	}
	cmd := exec.Command(c.Rouse, "oneshot", "--home", c.Dirs.State, m.ID)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	c.runner = ended
	go func() {
		if cmd.Wait() != nil {
			sleep(ctx, listEvery) // a runner that cannot start must not spin
		}
		close(ended)
	}()
	return nil
}

// workDir is where m's one-shot runs: its task's worktree, or else the agent's folder.
func workDir(agent *roster.Agent, m *inbox.Message) string {
	if task := inbox.ParseTask(m.Body); task.ID != "" && len(task.Worktrees) > 0 && m.Origin != inbox.FromRouse {
		return post.Locate(agent, task.Worktrees[0])
	}
	return agent.Dir
}

// worktreeLock is the file that a one-shot in dir must lock. It is "" if the holder sent this message and has stopped
// to wait, as each would then wait for the other.
func (h *Host) worktreeLock(dir string, m *inbox.Message) string {
	top := topOf(dir)
	if asker, err := h.Roster.Get(m.Sender()); err == nil && h.Waits(asker.Address) {
		mail, _ := h.Mail(asker.Address)
		if slices.ContainsFunc(mail, func(own *inbox.Message) bool {
			return own.State.Running() && own.Attempt.Via == inbox.ViaOneShot && topOf(workDir(asker, own)) == top
		}) {
			return ""
		}
	}
	return filepath.Join(h.Dirs.Locks(), "worktree-"+inbox.IDOf(top))
}

// topOf returns the worktree that holds dir.
func topOf(dir string) string {
	top := ""
	for _, tree := range roster.Worktrees(dir) {
		if policy.Within(dir, tree.Path) && len(tree.Path) > len(top) {
			top = tree.Path
		}
	}
	return cmp.Or(top, dir)
}

// followOneShot settles m if its runner has died.
func (c *courier) followOneShot(m *inbox.Message) error {
	c.again(listEvery)
	if disk.Locked(roster.LockFile(c.Dirs, c.address)) {
		return nil
	}
	return c.locked(func() error {
		// With no runner, nothing would keep its time limit.
		if cli := (roster.Process{PID: m.Attempt.PID, Start: m.Attempt.Start}); cli.Alive() {
			return syscall.Kill(-cli.PID, syscall.SIGKILL)
		}
		turn := c.turn(m)
		switch {
		case turn.Ended:
			return c.endTurn(m, turn)
		case turn.Prompted:
			return c.Interrupt(m, "its one-shot's runner died")
		case m.Attempt.PID == 0:
			return c.Defer(m, "its one-shot's runner died before it gave the prompt")
		}
		_, err := c.Mark(m, inbox.Uncertain, "its one-shot's runner died, and the transcript does not show it")
		return err
	})
}

// RunTime is the longest that m's turn may take.
func (h *Host) RunTime(m *inbox.Message) time.Duration {
	limit := h.Settings().Limits.RunTime.Duration
	if minutes := inbox.ParseTask(m.Body).Minutes; minutes > 0 && minutes < limit.Minutes() {
		return time.Duration(minutes * float64(time.Minute))
	}
	return limit
}
