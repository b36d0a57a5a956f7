package inbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"rouse/internal/disk"
)

// closedIndex lists finished messages in the order that they finished, an id per line,
// so that the latest are found without reading a folder of any size.
const closedIndex = "mail/closed.index"

// close moves a finished message out of the way. If that fails, Tidy does it later.
func (tx Tx) close(id string) {
	appendLine(tx.path(closedIndex), []byte(id))
	_ = os.Rename(tx.file(openDir, id), tx.file(closedDir, id))
}

// appendLine adds to a log whose loss to a full disk must not stop mail.
func appendLine(path string, line []byte) {
	if f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = f.Write(append(line, '\n'))
		_ = f.Close()
	}
}

// Recent returns up to n of the messages that finished last, or all of them if n is negative.
func (s *Store) Recent(n int) ([]*Message, error) {
	ids, err := s.lastClosed(n)
	if err != nil {
		return nil, err
	}
	return s.readAll(closedDir, ids)
}

func (s *Store) lastClosed(n int) ([]string, error) {
	if n < 0 {
		return s.ids(closedDir)
	}
	f, err := os.Open(s.path(closedIndex))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	// Seeking before the start fails, and leaves the whole file to be read.
	_, _ = f.Seek(-int64(n)*(idLength+1), io.SeekEnd)
	tail, err := io.ReadAll(f)
	ids := strings.Fields(string(tail))
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Prune deletes finished mail and journal days from before the given time. Unfinished mail is never pruned.
func (s *Store) Prune(before time.Time) error {
	ids, err := s.ids(closedDir)
	if err != nil {
		return err
	}
	gone := map[string]bool{}
	for _, id := range ids {
		path := s.file(closedDir, id)
		if info, err := os.Stat(path); err == nil && info.ModTime().Before(before) {
			gone[id] = os.Remove(path) == nil
		}
	}
	if err := s.pruneJournal(before); err != nil || len(gone) == 0 {
		return err
	}
	return s.Locked(func(Tx) error {
		index, err := os.ReadFile(s.path(closedIndex))
		if err != nil {
			return err
		}
		kept := slices.DeleteFunc(strings.Fields(string(index)), func(id string) bool { return gone[id] })
		return disk.Write(s.path(closedIndex), []byte(strings.Join(append(kept, ""), "\n")))
	})
}
