package source

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// interest is a folder, and a pattern for the names in it that matter.
type interest struct{ dir, names string }

// fileInterests covers a file that may be replaced by a rename, and the file that it links to.
func fileInterests(path string) []interest {
	paths := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		paths = append(paths, target)
	}
	var all []interest
	for _, path := range paths {
		all = append(all, interest{filepath.Dir(path), literal(filepath.Base(path))})
	}
	return all
}

// watcher shares one inotify instance, of which a user has few, among all sources. It only makes them quicker:
// the slow poll finds whatever it misses, so its failures are not reported.
type watcher struct {
	mu     sync.Mutex
	events *fsnotify.Watcher
	wanted map[chan struct{}][]interest
	users  map[string]int // by folder
}

func (w *watcher) open() (shut func()) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return func() {}
	}
	w.events, w.wanted, w.users = events, map[chan struct{}][]interest{}, map[string]int{}
	var relay sync.WaitGroup
	relay.Go(func() {
		for open := true; open; {
			var event fsnotify.Event
			select {
			case event, open = <-events.Events:
			case _, open = <-events.Errors:
			}
			if event.Op != fsnotify.Chmod {
				w.relay(event.Name)
			}
		}
	})
	return func() {
		_ = events.Close()
		relay.Wait()
	}
}

// relay wakes those whom a path concerns, or everyone if events were lost and there is no path.
func (w *watcher) relay(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir, name := filepath.Dir(path), filepath.Base(path)
	for wake, interests := range w.wanted {
		if path == "" || slices.ContainsFunc(interests, func(i interest) bool { return i.dir == path || i.dir == dir && matches(i.names, name) }) {
			signal(wake)
		}
	}
}

// watch replaces what wake is signalled for. Call it before reading, so that no change falls in between.
func (w *watcher) watch(wake chan struct{}, interests ...interest) {
	if w.events == nil {
		return
	}
	for n := range interests {
		i := &interests[n]
		// A folder that is not there yet is seen to arrive from above.
		for !isDir(i.dir) && i.dir != filepath.Dir(i.dir) {
			i.dir, i.names = filepath.Dir(i.dir), literal(filepath.Base(i.dir))
		}
		// Two names for one folder would share a watch, whose events bear only one of them.
		if target, err := filepath.EvalSymlinks(i.dir); err == nil {
			i.dir = target
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	added := map[string]bool{}
	for _, i := range interests {
		if w.users[i.dir]++; !added[i.dir] {
			added[i.dir] = true
			_ = w.events.Add(i.dir) // each time, as the folder may have been replaced
		}
	}
	for _, i := range w.wanted[wake] {
		if w.users[i.dir]--; w.users[i.dir] == 0 {
			delete(w.users, i.dir)
			_ = w.events.Remove(i.dir)
		}
	}
	if w.wanted[wake] = interests; interests == nil {
		delete(w.wanted, wake)
	}
}
