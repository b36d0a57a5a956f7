package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"rouse/session/tmux"
)

// A tmux server has one thread, which also serves the person, so a crowd of panes takes turns at it.
const (
	fewPanes    = 4  // a batch of more is followed by a rest,
	restFactor  = 14 // which is this many times as long as it took
	mostPanes   = 64 // in one batch, which tmux runs without a pause
	mostTypists = 8  // deliveries under way
)

// look is one answer from tmux.
type look struct {
	view tmux.View
	err  error
}

// watch is a courier's interest in a pane.
type watch struct {
	pane  string
	looks chan look // holds only the latest

	// Guarded by the watcher's mutex.
	due    time.Time // capture it by then; zero means only when it changes
	urgent bool      // something is known to be happening, so it does not wait for the crowd

	// The watcher's own.
	last     tmux.Pane
	captured time.Time
}

// watcher reads all the watched panes of one tmux server, in as few calls as it can.
type watcher struct {
	server  tmux.Server
	stop    context.CancelFunc
	wake    chan struct{}
	typists chan struct{} // holds a token for each delivery under way

	mu      sync.Mutex
	watches map[*watch]struct{}
}

func newWatcher(server tmux.Server, stop context.CancelFunc) *watcher {
	return &watcher{
		server: server, stop: stop, wake: make(chan struct{}, 1), typists: make(chan struct{}, mostTypists),
		watches: map[*watch]struct{}{},
	}
}

func (w *watcher) add(pane string) *watch {
	wt := &watch{pane: pane, looks: make(chan look, 1)}
	w.mu.Lock()
	w.watches[wt] = struct{}{}
	w.mu.Unlock()
	w.hurry(wt, time.Now(), true)
	return wt
}

// remove reports whether that was the last watch.
func (w *watcher) remove(wt *watch) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.watches, wt)
	return len(w.watches) == 0
}

// hurry asks for one capture, no later than at.
func (w *watcher) hurry(wt *watch, at time.Time, urgent bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if wt.due.IsZero() || at.Before(wt.due) || urgent && !wt.urgent {
		wt.due, wt.urgent = at, urgent
		signal(w.wake)
	}
}

func (w *watcher) run(ctx context.Context) {
	var listed, rested time.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-timer.C:
		}
		began := time.Now()
		all, due, next := w.take(began, rested)
		var err error
		if began.Sub(listed) >= listEvery {
			listed = began
			err = w.list(ctx, all, due)
		} else if len(due) > 0 {
			err = w.capture(ctx, due)
		}
		if len(due) > fewPanes {
			rested = time.Now().Add(min(restFactor*time.Since(began), listEvery))
		}
		if errors.Is(err, tmux.ErrNoServer) {
			listed = began.Add(time.Minute) // a run of a server never comes back
		}
		timer.Reset(min(time.Until(listed.Add(listEvery)), time.Until(next)))
	}
}

// take returns every watch, those to capture now, and when the next is due. While the watcher rests,
// a crowd of panes has to wait, but for any that want a look at once.
func (w *watcher) take(now, rested time.Time) (all, due []*watch, next time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hurried := 0
	for wt := range w.watches {
		if all = append(all, wt); !wt.due.IsZero() {
			hurried++
		}
	}
	at := func(wt *watch) time.Time {
		if hurried > fewPanes && !wt.urgent && wt.due.Before(rested) {
			return rested
		}
		return wt.due
	}
	next = now.Add(time.Hour)
	routine := false
	for _, wt := range all {
		routine = routine || !wt.due.IsZero() && !wt.urgent && !at(wt).After(now)
	}
	for _, wt := range all {
		switch {
		case wt.due.IsZero():
		case !at(wt).After(now), routine && !wt.urgent: // those that can share a call do
			due = append(due, wt)
		case at(wt).Before(next):
			next = at(wt)
		}
	}
	if len(due) > mostPanes {
		due, next = batch(due, func(wt *watch) time.Time {
			if wt.urgent {
				return time.Time{}
			}
			return wt.due
		}), now
	}
	for _, wt := range due {
		wt.due, wt.urgent = time.Time{}, false
	}
	return all, due, next
}

// batch returns as many as one call may capture, taking those that have waited longest.
func batch(watches []*watch, since func(*watch) time.Time) []*watch {
	slices.SortFunc(watches, func(a, b *watch) int { return since(a).Compare(since(b)) })
	return watches[:min(len(watches), mostPanes)]
}

// list reads every pane, and then captures those that have had output.
func (w *watcher) list(ctx context.Context, all, due []*watch) error {
	view, err := w.server.List(ctx, paneIDs(due)...)
	var changed []*watch
	for _, wt := range all {
		pane, listed := view.Panes[wt.pane]
		switch {
		case err != nil || pane.Capture != nil || !listed && (wt.last.ID != "" || wt.captured.IsZero()):
			wt.send(look{view, err})
		case !listed:
		case wt.captured.Before(pane.Output.Add(time.Second)) || !pane.Alike(wt.last) ||
			pane.InputOff != wt.last.InputOff || !pane.Keys.Equal(wt.last.Keys):
			changed = append(changed, wt)
		}
	}
	if len(changed) == 0 {
		return err
	}
	return w.capture(ctx, batch(changed, func(wt *watch) time.Time { return wt.captured }))
}

func (w *watcher) capture(ctx context.Context, watches []*watch) error {
	view, err := w.server.Look(ctx, paneIDs(watches)...)
	for _, wt := range watches {
		wt.send(look{view, err})
	}
	return err
}

func (wt *watch) send(l look) {
	if wt.last, wt.captured = l.view.Panes[wt.pane], l.view.At; l.err != nil {
		wt.captured = time.Time{}
	}
	select {
	case <-wt.looks:
	default:
	}
	wt.looks <- l
}

func paneIDs(watches []*watch) []string {
	ids := make([]string, len(watches))
	for i, wt := range watches {
		ids[i] = wt.pane
	}
	return ids
}
