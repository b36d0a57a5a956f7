package profiles

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rouse/internal/disk"
)

// Install writes a profile into a layer, if it passes the check, and keeps what was there for Rollback.
func (s *Set) Install(name string, layer Layer, source []byte) (path string, err error) {
	path = s.Path(name, layer)
	p, err := Parse(path, source)
	if err != nil {
		return "", err
	}
	samples, _ := s.Samples(name) // One that cannot be read is among the Problems.
	if err := p.Gate(samples); err != nil {
		return "", err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	history := s.history(name)
	if err := errors.Join(os.MkdirAll(history, 0o700), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return "", err
	}
	// An empty file in the history says that there was none.
	if err := disk.Write(filepath.Join(history, fmt.Sprintf("%06d.%s", len(s.replaced(name))+1, layer)), old); err != nil {
		return "", err
	}
	defer s.Reload()
	return path, writeThrough(path, source)
}

// Rollback undoes the last Install of a CLI's profile. It returns the file that it changed, and a copy of what that held.
func (s *Set) Rollback(name string) (path, undone string, err error) {
	replaced := s.replaced(name)
	if len(replaced) == 0 {
		return "", "", fmt.Errorf("profile %s has not been updated or learned, so there is nothing to roll back", name)
	}
	last := replaced[len(replaced)-1]
	old, err := os.ReadFile(last)
	if err != nil {
		return "", "", err
	}
	layer := Layer(strings.TrimPrefix(filepath.Ext(last), "."))
	path = s.Path(name, layer)
	// The person may have edited it since.
	if now, err := os.ReadFile(path); err == nil {
		undone = filepath.Join(s.history(name), "undone.toml")
		if err := disk.Write(undone, now); err != nil {
			return "", "", err
		}
	}
	defer s.forget(name, layer)
	if len(old) > 0 {
		err = writeThrough(path, old)
	} else if undone != "" {
		err = os.Remove(path)
	}
	if err != nil {
		return "", "", err
	}
	return path, undone, os.Remove(last)
}

// forget keeps what was rolled back from staying in force as the last good content.
func (s *Set) forget(name string, layer Layer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = os.Remove(s.record(name, layer)) // There may be none.
	delete(s.files, name)
	s.scan()
}

func (s *Set) history(name string) string { return filepath.Join(s.state, "replaced", name) }

// replaced lists the history of a profile, oldest first.
func (s *Set) replaced(name string) (paths []string) {
	entries, _ := os.ReadDir(s.history(name))
	for _, e := range entries {
		if first := e.Name()[0]; first >= '0' && first <= '9' {
			paths = append(paths, filepath.Join(s.history(name), e.Name()))
		}
	}
	return paths
}

// writeThrough keeps a link, such as one into the person's dotfiles, a link.
func writeThrough(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return disk.Write(path, data)
}
