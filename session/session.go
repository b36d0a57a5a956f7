// Package session looks after agents and their panes: it launches and adopts them, keeps them alive,
// and hands them their mail.
//
// Who wakes whom, in the daemon:
//
//	watcher (one per tmux server)  -> courier   its pane changed
//	store, roster, config          -> courier   through Fleet
//	the CLI's transcript file      -> courier   a turn may have ended, so look now
//	courier (one per agent)        -> watcher   mail is waiting, so look often
//	courier                        -> Fleet     its report changed
package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/internal/post"
	"rouse/profiles"
	"rouse/session/roster"
)

// Every wait is for a condition. These say how often it is tested, and when it is given up.
const (
	listEvery  = time.Second            // every pane of a server
	lookSoon   = 10 * time.Millisecond  // a pane whose turn is about to end
	lookFast   = 50 * time.Millisecond  // a pane with mail waiting
	lookEased  = 250 * time.Millisecond // the same, once it has not changed state for easeAfter
	easeAfter  = 3 * time.Second
	stirredFor = 150 * time.Millisecond // from a write to the transcript until the screen shows it

	personQuiet  = 3 * time.Second // since a person's last key in the pane
	frameTime    = 5 * time.Millisecond
	restlessTime = 1200 * time.Millisecond // stillness asked of an idle screen that keeps changing; a spinner's clock ticks each second
	startTime    = 30 * time.Second        // an unreadable screen counts as starting for this long

	longestPause = 10 * time.Minute // in a reply that streams; a CLI gives up on a silent stream sooner

	echoPoll    = 3 * time.Millisecond
	echoTime    = 10 * time.Second
	confirmPoll = 60 * time.Millisecond
	confirmTime = 15 * time.Second
	enterAgain  = 1500 * time.Millisecond
	enterTries  = 3
	silentTurn  = time.Second     // idle for this long after a delivery means that the turn was too quick to see
	flushTime   = 2 * time.Second // a prompt that was submitted is in the transcript by then

	crashCap    = 5               // respawns in a row
	healthyTime = 5 * time.Minute // a life this long ends a row of crashes
	exitTime    = 10 * time.Second
	lockTime    = 30 * time.Second
)

// Host is this machine's agents, with what it takes to run them.
type Host struct {
	*post.Office
	Profiles *profiles.Set
	Rouse    string // the absolute path of this program

	drifts drifts
}

// NewHost returns the host of an office.
func NewHost(office *post.Office) (*Host, error) {
	self, err := os.Executable()
	return &Host{Office: office, Profiles: profiles.Open(office.Dirs.Profiles()).KeepIn(filepath.Join(office.Dirs.State, "profile-records")), Rouse: self}, err
}

// lock waits for the agent's lock. It never goes on without it.
func (h *Host) lock(ctx context.Context, agent inbox.Address) (unlock func(), err error) {
	waitUntil(ctx, lockTime, func() bool {
		unlock, err = disk.TryLock(roster.LockFile(h.Dirs, agent))
		return !errors.Is(err, disk.ErrLocked)
	})
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("%s is in use: a message is being typed, or its one-shot is running", agent.Name)
	}
	return unlock, err
}

// waitUntil polls until the condition holds, and reports whether it did in time.
func waitUntil(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); {
		if time.Now().After(deadline) || !sleep(ctx, lookSoon) {
			return false
		}
	}
	return true
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// signal wakes the reader of a channel with room for one, unless it is awake already.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
