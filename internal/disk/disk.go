// Package disk writes small files so that they survive a crash whole, and locks them.
package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// ErrCorrupt marks a file that was read but could not be understood.
var ErrCorrupt = errors.New("corrupt")

// Write replaces the file atomically and returns once the change is on disk.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Replace is Write for a file that nobody needs after a crash, so it does not wait for the disk. It has one writer.
func Replace(path string, data []byte) error {
	next := filepath.Join(filepath.Dir(path), "."+filepath.Base(path))
	if err := os.WriteFile(next, data, 0o600); err != nil {
		return err
	}
	return os.Rename(next, path)
}

// Save writes v as JSON with Write.
func Save[T any](path string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// Load reads a file that Save wrote.
func Load[T any](path string) (T, error) {
	var v T
	data, err := os.ReadFile(path)
	if err != nil {
		return v, err
	}
	if err := json.Unmarshal(data, &v); err != nil {
		return v, fmt.Errorf("%s is %w: %w", path, ErrCorrupt, err)
	}
	return v, nil
}

// SetAside moves a bad file into dir, under a name that replaces nothing there.
func SetAside(path, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(dir, time.Now().Format("20060102-150405.000-")+filepath.Base(path)))
}

// Cause strips the operation and path from a file error, for callers that name the path themselves.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Lock waits for an exclusive lock on path. The lock dies with its holder.
func Lock(path string) (unlock func(), err error) {
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, Cause(err))
	}
	return func() { _ = lock.Close() }, nil
}

// ErrLocked means that another holder has the lock.
var ErrLocked = errors.New("locked")

// TryLock is Lock without the wait.
func TryLock(path string) (unlock func(), err error) {
	lock := flock.New(path)
	ok, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, Cause(err))
	}
	if !ok {
		return nil, ErrLocked
	}
	return func() { _ = lock.Close() }, nil
}

// Locked reports whether a live process holds the lock on path.
func Locked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY|syscall.O_NONBLOCK))
	ok, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !ok
}

// Unchanged reports whether two looks at a path found the same contents, as far as a look can tell.
func Unchanged(before, now os.FileInfo) bool {
	return before != nil && now != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}
