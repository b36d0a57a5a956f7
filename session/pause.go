package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/session/roster"
)

// StopOneShots ends the one-shots that are running for the agents in a scope, and returns how many there were.
func (h *Host) StopOneShots(ctx context.Context, scope string) int {
	all, _ := h.Store.Unfinished()
	var locks []string
	for _, m := range all {
		lock := roster.LockFile(h.Dirs, m.Recipient())
		runner := roster.Process{PID: m.Attempt.Runner, Start: m.Attempt.RunnerStart}
		if m.State.Running() && m.Recipient().Matches(scope, "") && runner.Alive() {
			kill([]roster.Process{runner}, syscall.SIGTERM)
			locks = append(locks, lock)
		}
	}
	waitUntil(ctx, 2*exitTime, func() bool { return !slices.ContainsFunc(locks, disk.Locked) })
	return len(locks)
}

// Pause stops new turns in a scope, and returns once what was being typed or launched there is through.
func (h *Host) Pause(ctx context.Context, scope string) error {
	if err := h.Office.Pause(scope); err != nil {
		return err
	}
	var err error
	quiet := waitUntil(ctx, lockTime, func() bool {
		var all []*inbox.Message
		all, err = h.Store.Unfinished()
		return !slices.ContainsFunc(h.Roster.Addresses(), func(agent inbox.Address) bool {
			launched := slices.ContainsFunc(all, func(m *inbox.Message) bool {
				return m.Recipient() == agent && m.State.Running() && m.Attempt.Via == inbox.ViaOneShot && m.Attempt.PID != 0
			})
			return agent.Matches(scope, "") && !launched && disk.Locked(roster.LockFile(h.Dirs, agent))
		})
	})
	if !quiet {
		err = errors.Join(err, fmt.Errorf("paused, but a delivery that had begun is still under way after %s", lockTime))
	}
	return err
}
