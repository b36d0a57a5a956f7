package inbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rouse/internal/disk"
)

// format is the version of the state folder's layout.
const format = "1"

// Errors that callers tell apart.
var (
	ErrNotFound  = errors.New("no message")
	ErrDuplicate = errors.New("already stored")
)

// Store is the mail under a state folder: a file per message, unfinished ones in mail/open and the rest
// in mail/closed. Any number of processes may use it at once. The messages it returns are shared: do not change them.
type Store struct {
	dir     string
	writing sync.Mutex // spares goroutines a thread each in flock
	cache   *cache     // set by Watch
}

// Open returns the store in the state folder dir. It writes nothing.
func Open(dir string) (*Store, error) {
	version, err := os.ReadFile(filepath.Join(dir, "format"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if got := strings.TrimSpace(string(version)); got != "" && got != format {
		return nil, fmt.Errorf("%s has format %q and this rouse reads format %s; upgrade rouse", dir, got, format)
	}
	return &Store{dir: dir}, nil
}

// Make creates the store's folders.
func (s *Store) Make() error {
	if _, err := os.Stat(s.path("format")); err == nil {
		return nil
	}
	for _, dir := range []string{openDir, closedDir, journalDir} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return err
		}
	}
	return disk.Write(s.path("format"), []byte(format+"\n"))
}

const (
	openDir   = "mail/open"
	closedDir = "mail/closed"
)

func (s *Store) path(name string) string    { return filepath.Join(s.dir, name) }
func (s *Store) file(dir, id string) string { return filepath.Join(s.dir, dir, id+".json") }

// Get returns a message by id.
func (s *Store) Get(id string) (*Message, error) {
	if folded := strings.ToLower(id); ValidID(folded) {
		// A message may move between the folders while we look.
		for _, dir := range []string{openDir, closedDir, openDir} {
			if m, err := s.read(dir, folded); !errors.Is(err, fs.ErrNotExist) {
				return m, err
			}
		}
	}
	return nil, fmt.Errorf("%w %q; `rouse list` shows the ids", ErrNotFound, id)
}

// read loads one file, and sets it aside if it is not a message.
func (s *Store) read(dir, id string) (*Message, error) {
	path := s.file(dir, id)
	m, err := disk.Load[Message](path)
	if err == nil && (m.ID != id || m.To == "" || m.State == "") {
		err = fmt.Errorf("%s is %w: it is not a message", path, disk.ErrCorrupt)
	}
	if errors.Is(err, disk.ErrCorrupt) {
		_ = disk.SetAside(path, s.path("corrupt")) // an agent may not write here, and the daemon then does it
	}
	if err != nil {
		return nil, err
	}
	return &m, nil
}

// Unfinished returns all mail that is not finished, oldest first.
func (s *Store) Unfinished() ([]*Message, error) {
	if s.cache != nil {
		return s.cache.all(), nil
	}
	all, err := s.scan()
	slices.SortFunc(all, Oldest)
	return slices.DeleteFunc(all, func(m *Message) bool { return m.State.Finished() }), err
}

func (s *Store) scan() ([]*Message, error) {
	ids, err := s.ids(openDir)
	if err != nil {
		return nil, err
	}
	return s.readAll(openDir, ids)
}

func (s *Store) ids(dir string) ([]string, error) {
	entries, err := os.ReadDir(s.path(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := idOfFile(entry.Name()); ok {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func idOfFile(path string) (string, bool) {
	id, ok := strings.CutSuffix(filepath.Base(path), ".json")
	return id, ok && !strings.HasPrefix(id, ".")
}

func (s *Store) readAll(dir string, ids []string) ([]*Message, error) {
	all := make([]*Message, 0, len(ids))
	for _, id := range ids {
		m, err := s.read(dir, id)
		switch {
		case err == nil:
			all = append(all, m)
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, disk.ErrCorrupt):
			return all, err
		}
	}
	return all, nil
}

// Tx is the store while its lock is held. Each write is durable by itself.
type Tx struct{ *Store }

// Locked runs change while no other process or goroutine changes the store.
func (s *Store) Locked(change func(Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	unlock, err := disk.Lock(s.path("mail/lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return change(Tx{s})
}

// Update changes one message. If change fails, nothing is written.
func (s *Store) Update(id string, change func(*Message) error) (m *Message, err error) {
	err = s.Locked(func(tx Tx) error {
		m, err = tx.Update(id, change)
		return err
	})
	return m, err
}

// Update is Store.Update under the lock already held.
func (tx Tx) Update(id string, change func(*Message) error) (*Message, error) {
	m, err := tx.Get(id)
	if err != nil {
		return nil, err
	}
	was := *m
	if err := change(m); err != nil || *m == was {
		return m, err
	}
	if m.State != was.State {
		m.Changed = time.Now()
	}
	return m, tx.put(m, was.State)
}

// Has reports whether a message with this id is stored.
func (tx Tx) Has(id string) bool {
	_, err := tx.Get(id)
	return err == nil
}

// Add stores a new message.
func (tx Tx) Add(m *Message) error {
	if !ValidID(m.ID) {
		return fmt.Errorf("%q is not a message id", m.ID)
	}
	if tx.Has(m.ID) {
		return ErrDuplicate
	}
	m.Created = time.Now()
	m.Changed = m.Created
	return tx.put(m, "")
}

// put writes m, which was in state was. A message is in exactly one folder at every moment.
func (tx Tx) put(m *Message, was State) error {
	open, closed := tx.file(openDir, m.ID), tx.file(closedDir, m.ID)
	if was.Finished() {
		if err := os.Rename(closed, open); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := disk.Save(open, m); err != nil {
		return err
	}
	if m.State != was {
		tx.record(m)
	}
	if m.State.Finished() {
		tx.close(m.ID)
	}
	if tx.cache != nil {
		tx.cache.set(m.ID, new(*m))
	}
	return nil
}
