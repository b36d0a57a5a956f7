package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"rouse/inbox"
	"rouse/internal/post"
)

// folders follows what other processes write: drop folders, agents' records and the brakes.
type folders struct {
	*daemon
	events  *fsnotify.Watcher
	boxes   map[string]post.Box
	waiters map[post.Box][]inbox.Waiter
}

func (d *daemon) watchFolders() (*folders, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	f := &folders{daemon: d, events: events, boxes: map[string]post.Box{}, waiters: map[post.Box][]inbox.Waiter{}}
	return f, errors.Join(events.Add(d.Dirs.Agents()), events.Add(d.Dirs.Outboxes()), events.Add(d.Dirs.State))
}

func (f *folders) run(ctx context.Context) {
	defer func() { _ = f.events.Close() }()
	defer func() {
		if shared, err := f.SharedBox(); err == nil {
			_ = os.Remove(string(shared.Drop)) // only if it is empty; whoever needs it makes it again
		}
	}()
	f.rescan()
	for rescans := time.Tick(rescanEvery); ; {
		select {
		case <-ctx.Done():
			return
		case event := <-f.events.Events:
			f.handle(event)
		case err := <-f.events.Errors:
			f.report(err)
			f.rescan()
			f.fleet.WakeAll()
		case <-rescans:
			f.rescan()
		case <-f.forWaiters:
			f.serveWaiters()
		}
	}
}

func (f *folders) handle(event fsnotify.Event) {
	dir, name := filepath.Dir(event.Name), filepath.Base(event.Name)
	box, isBox := f.boxes[dir]
	switch {
	case strings.HasPrefix(name, "."):
	case dir == f.Dirs.Agents():
		f.fleet.Muster()
		f.fleet.Wake(inbox.AddressOfKey(strings.TrimSuffix(name, ".json")))
	case dir == f.Dirs.Outboxes():
		f.rescan()
	case name == inbox.BrakesFile && !isBox:
		f.fleet.WakeKept()
		signal(f.forHerald)
		f.serveWaiters()
	case isBox && strings.HasSuffix(name, ".wait"):
		f.noteWaiters(box)
		f.fleet.WakeKept()
		f.serveWaiters()
	case isBox && event.Has(fsnotify.Create):
		f.report(f.Collect(box))
	}
}

func (f *folders) rescan() {
	f.fleet.Muster()
	boxes := f.Boxes()
	for _, box := range boxes {
		f.boxes[string(box.Drop)] = box
		f.report(f.events.Add(string(box.Drop)))
		f.noteWaiters(box)
	}
	f.setError("collect", f.Collect(boxes...))
	f.serveWaiters()
}

func (f *folders) noteWaiters(box post.Box) {
	if f.waiters[box] = f.WaitersIn(box); len(f.waiters[box]) == 0 {
		delete(f.waiters, box)
	}
}

// serveWaiters hands mail over for every agent that has a waiter, or had one when it was last given mail.
func (f *folders) serveWaiters() {
	agents := map[inbox.Address]bool{}
	for _, waiters := range f.waiters {
		for _, w := range waiters {
			agents[w.Agent] = true
		}
	}
	mail, _ := f.Store.Unfinished() // from memory
	for _, m := range mail {
		if m.State == inbox.Typing && m.Attempt.Via == inbox.ViaWaiter || m.State == inbox.Queued && m.For != "" {
			agents[m.Recipient()] = true
		}
	}
	for agent := range agents {
		f.report(f.HandOver(agent))
	}
}
