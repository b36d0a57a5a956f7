package inbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"rouse/internal/disk"
)

// Drop is a folder through which a process that may not write to the store talks to it, a file per Slip.
// Anything may be in it, so nothing there is trusted.
type Drop string

// Slip is a file in a drop folder. It is a message, or else a receipt for one.
type Slip struct {
	ID            string  `json:"id"`
	Receipt       bool    `json:"receipt,omitempty"`
	From          Address `json:"from"`
	To            Address `json:"to"`
	Subject       string  `json:"subject,omitempty"`
	ReplyTo       string  `json:"reply_to,omitempty"`
	CorrelationID string  `json:"correlation_id,omitempty"`
	Urgent        bool    `json:"urgent,omitempty"`
	Asker         string  `json:"asker,omitempty"`
	Body          string  `json:"body,omitempty"`
}

// Message is the slip as mail that nobody has vouched for yet.
func (s Slip) Message() *Message {
	m := &Message{
		ID: s.ID, Origin: Claimed, From: s.From.Name, FromProject: s.From.Project, To: s.To.Name, ToProject: s.To.Project,
		Subject: s.Subject, ReplyTo: s.ReplyTo, CorrelationID: s.CorrelationID, Asker: s.Asker, Body: s.Body,
	}
	if s.Urgent {
		m.Urgent = time.Now()
	}
	return m
}

// Put leaves a slip. File names sort in the order that they were left.
func (d Drop) Put(s Slip) error {
	return disk.Save(filepath.Join(string(d), fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), s.ID)), s)
}

// Files lists the slips that are waiting, oldest first.
func (d Drop) Files() []string { return d.list(".json") }

func (d Drop) list(suffix string) []string {
	entries, _ := os.ReadDir(string(d))
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && strings.HasSuffix(name, suffix) && name[0] != '.' {
			files = append(files, filepath.Join(string(d), name))
		}
	}
	return files
}

// ReadSlip reads one of Files.
func ReadSlip(path string) (Slip, error) { return readUntrusted[Slip](path) }

// readUntrusted neither follows a link, nor waits on a pipe, nor reads without end.
func readUntrusted[T Slip | Waiter](path string) (T, error) {
	const largest = 7 * MaxBody // JSON spells some bytes with six
	var v T
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return v, err
	}
	defer func() { _ = f.Close() }()
	_ = f.SetReadDeadline(time.Now().Add(time.Second)) // only a pipe takes one
	if err := json.NewDecoder(io.LimitReader(f, largest)).Decode(&v); err != nil {
		return v, fmt.Errorf("%s is %w: %w", path, disk.ErrCorrupt, err)
	}
	return v, nil
}

// Waiter is a running command that waits for mail: `ask`, `recv` or `send --wait`. It holds a lock on its file
// in a drop folder, which shows that it is alive even from another process-id namespace.
type Waiter struct {
	ID     string  `json:"id"`
	Agent  Address `json:"agent"`            // who is waiting
	On     Address `json:"on,omitzero"`      // whom it waits for, if anyone in particular
	Pull   bool    `json:"pull,omitempty"`   // it takes any of the agent's released mail
	Inside bool    `json:"inside,omitempty"` // it is a command of the agent's own
}

// Wait announces w until done is called or the process ends.
func (d Drop) Wait(w Waiter) (done func(), err error) {
	path := filepath.Join(string(d), w.ID+".wait")
	hidden := filepath.Join(string(d), "."+w.ID)
	if err := disk.Save(hidden, w); err != nil {
		return nil, err
	}
	unlock, err := disk.Lock(hidden)
	if err != nil {
		return nil, err
	}
	done = func() {
		_ = os.Remove(path)
		unlock()
	}
	return done, os.Rename(hidden, path)
}

// Waiters returns the live waiters, and clears away the files of dead ones.
func (d Drop) Waiters() []Waiter {
	var live []Waiter
	for _, path := range d.list(".wait") {
		w, err := readUntrusted[Waiter](path)
		if err == nil && disk.Locked(path) {
			live = append(live, w)
		} else if !errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(path)
		}
	}
	return live
}
