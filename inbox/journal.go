package inbox

import (
	"bytes"
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// journalDir holds a JSON Lines file per day (UTC).
const journalDir = "journal"

// Entry is one line of the journal: a message entered a state, or something happened to an agent or a brake.
type Entry struct {
	At      time.Time `json:"at"`
	Event   string    `json:"event"` // a message's new state, or a word such as "paused" or "crashed"
	ID      string    `json:"id,omitempty"`
	From    string    `json:"from,omitempty"`
	To      string    `json:"to,omitempty"`
	Verb    string    `json:"verb,omitempty"`
	Task    string    `json:"task,omitempty"`
	Release Release   `json:"released_by,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

func (s *Store) record(m *Message) {
	s.Note(Entry{
		Event: string(m.State), ID: m.ID, From: m.Sender().String(), To: m.Recipient().String(),
		Verb: m.Verb, Task: m.Task, Release: m.Release, Reason: m.Reason,
	})
}

// Note adds an entry to the journal.
func (s *Store) Note(e Entry) {
	e.At = time.Now()
	if line, err := json.Marshal(e); err == nil {
		appendLine(s.journalFile(e.At), line)
	}
}

func (s *Store) journalFile(day time.Time) string {
	return filepath.Join(s.dir, journalDir, day.UTC().Format(time.DateOnly)+".jsonl")
}

func (s *Store) journalFiles() []string {
	entries, _ := os.ReadDir(s.path(journalDir))
	var files []string
	for _, entry := range entries {
		files = append(files, filepath.Join(s.dir, journalDir, entry.Name()))
	}
	return files
}

// Journal yields the entries from since onwards, oldest first. It skips a line that a full disk cut short.
func (s *Store) Journal(since time.Time) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for _, file := range s.journalFiles() {
			if file < s.journalFile(since) {
				continue
			}
			day, err := os.ReadFile(file)
			if err != nil && !yield(Entry{}, err) {
				return
			}
			for line := range bytes.Lines(day) {
				var e Entry
				if json.Unmarshal(line, &e) == nil && !e.At.Before(since) && !yield(e, nil) {
					return
				}
			}
		}
	}
}

func (s *Store) pruneJournal(before time.Time) error {
	for _, file := range s.journalFiles() {
		if file < s.journalFile(before) {
			if err := os.Remove(file); err != nil {
				return err
			}
		}
	}
	return nil
}
