package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rouse/inbox"
	"rouse/internal/disk"
)

// cursor is how far a source has read. It moves only after the mail that it covers is stored.
type cursor[T any] struct {
	Since time.Time `json:"since"` // when the source was first attached; zero until it is saved
	At    T         `json:"at"`

	loaded, lost bool
}

func (r *runner) cursorFile() string {
	return filepath.Join(r.Dirs.State, "sources", string(r.Kind)+"-"+inbox.IDOf(r.Key())+".json")
}

// load reads the cursor the first time. A corrupt one is set aside, so that the source attaches afresh and replays nothing.
func (c *cursor[T]) load(r *runner) error {
	if c.loaded {
		return nil
	}
	saved, err := disk.Load[cursor[T]](r.cursorFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, disk.ErrCorrupt) || err == nil && saved.Since.IsZero():
		note := "Its cursor was corrupt, so it starts again from now. Nothing is replayed, and mail that it had not taken yet is skipped: look there for any."
		if err := r.Tell(inbox.NewID(), r.Key(), note); err != nil {
			return err
		}
		if err := disk.SetAside(r.cursorFile(), r.Dirs.Corrupt()); err != nil {
			return err
		}
		c.lost = true
	case err != nil:
		return err
	default:
		*c = saved
	}
	c.loaded = true
	return nil
}

func (c *cursor[T]) attached() bool { return !c.Since.IsZero() }

// move saves the cursor. If that fails it stays where it was, so that memory is never ahead of the disk.
func (c *cursor[T]) move(r *runner, at T) error {
	next := cursor[T]{Since: c.Since, At: at, loaded: true}
	if !c.attached() {
		next.Since = time.Now().Round(0)
	}
	err := os.MkdirAll(filepath.Dir(r.cursorFile()), 0o700)
	if err == nil {
		err = disk.Save(r.cursorFile(), next)
	}
	if err == nil {
		*c = next
	}
	return err
}

// readFile reads a plain file of at most limit bytes. It never waits on a pipe.
func readFile(path string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, limit>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(f, limit))
	return data.Bytes(), err
}

// decode follows a byte order mark. Bytes that are not UTF-8 stay, for a message's check to refuse.
func decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder fails
	return decoded
}

func isPattern(path string) bool { return strings.ContainsAny(path, "*?[") }

// expand lists what a path from the config stands for. Brackets may be just part of a name.
func expand(path string) []string {
	if _, err := os.Stat(path); err == nil {
		return []string{path}
	}
	if !strings.ContainsAny(path, "*?") {
		found, _ := filepath.Glob(path) // the config has checked the pattern
		return found
	}
	var found []string
	for _, dir := range expand(filepath.Dir(path)) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// As in a shell, "*" leaves out hidden files, which here are editors' and sync tools' own.
			if pattern, name := filepath.Base(path), entry.Name(); name == pattern || matches(pattern, name) && name[0] != '.' && name[0] != '~' {
				found = append(found, filepath.Join(dir, name))
			}
		}
	}
	return found
}

// interestsIn covers the arrival of anything that expand(path) would list.
func interestsIn(path string) []interest {
	dir, names := filepath.Dir(path), filepath.Base(path)
	if !isPattern(dir) || isDir(dir) {
		return []interest{{dir, names}}
	}
	all := interestsIn(dir)
	for _, dir := range expand(dir) {
		all = append(all, interest{dir, names})
	}
	return all
}

func matches(pattern, name string) bool {
	ok, _ := filepath.Match(pattern, name)
	return ok
}

// literal is the pattern that matches only name.
func literal(name string) string {
	if !strings.ContainsAny(name, `\*?[`) {
		return name
	}
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(name)
}
