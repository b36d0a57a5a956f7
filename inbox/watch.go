package inbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// rescanEvery bounds how long a change can go unseen on a file system that sends no events.
const rescanEvery = 5 * time.Second

// cache is the unfinished mail in memory.
type cache struct {
	changed func(*Message)

	mu     sync.Mutex
	byID   map[string]*Message
	sorted []*Message // replaced, never changed, so that readers need no copy
}

func (c *cache) all() []*Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sorted == nil {
		c.sorted = slices.SortedFunc(maps.Values(c.byID), Oldest)
	}
	return slices.Clip(c.sorted)
}

// set records the message's latest form, or with nil that it has left.
func (c *cache) set(id string, m *Message) {
	c.mu.Lock()
	old := c.byID[id]
	next := slices.Clone(c.sorted)
	if i, found := position(next, old); found {
		next = slices.Delete(next, i, i+1)
	}
	delete(c.byID, id)
	if m != nil && !m.State.Finished() {
		c.byID[id] = m
		if i, _ := position(next, m); next != nil {
			next = slices.Insert(next, i, m)
		}
	}
	c.sorted = next
	c.mu.Unlock()
	if m == nil {
		m = old
	}
	if m != nil {
		c.changed(m)
	}
}

func position(sorted []*Message, m *Message) (int, bool) {
	if m == nil {
		return 0, false
	}
	return slices.BinarySearchFunc(sorted, m, Oldest)
}

// Watch keeps the unfinished mail in memory until ctx ends, and calls changed, which must not block or use the
// store, for each message that any process writes. Call it before the store is shared between goroutines.
func (s *Store) Watch(ctx context.Context, changed func(*Message)) error {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		if err = watcher.Add(s.path(openDir)); err != nil {
			_ = watcher.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", s.path(openDir), err)
	}
	s.cache = &cache{changed: changed, byID: map[string]*Message{}}
	scanned := s.rescan(time.Time{})
	go func() {
		defer func() { _ = watcher.Close() }()
		tick := time.NewTicker(rescanEvery)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				if id, ok := idOfFile(event.Name); ok {
					s.refresh(id)
				}
			case <-watcher.Errors: //nolint:errcheck // whatever it was, events may have been lost
				scanned = s.rescan(time.Time{})
			case <-tick.C:
				scanned = s.rescan(scanned)
			}
		}
	}()
	return nil
}

// refresh rereads one file. The lock keeps an older reading from replacing this process's newer write.
func (s *Store) refresh(id string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	m, _ := s.read(openDir, id)
	s.cache.set(id, m)
}

// rescan rereads the files written since the last scan, and returns the time of this one.
func (s *Store) rescan(last time.Time) time.Time {
	const clockSlack = 2 * time.Second
	now := time.Now()
	fresh := func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.ModTime().After(last.Add(-clockSlack))
	}
	if !fresh(s.path(openDir)) {
		return now
	}
	ids, err := s.ids(openDir)
	if err != nil {
		return last
	}
	for _, m := range s.cache.all() {
		ids = append(ids, m.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if fresh(s.file(openDir, id)) {
			s.refresh(id)
		}
	}
	return now
}

// Tidy closes finished messages that a crash left among the open ones.
func (s *Store) Tidy() error {
	return s.Locked(func(tx Tx) error {
		all, err := tx.scan()
		for _, m := range all {
			if m.State.Finished() {
				tx.close(m.ID)
			}
		}
		return err
	})
}
