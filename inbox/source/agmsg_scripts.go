package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"rouse/internal/post"
	"rouse/internal/text"
)

const (
	scriptTime = 30 * time.Second
	freshFor   = time.Second // an answer serves every source that asks within this time
)

// installations holds what the sources that use one copy of agmsg share.
type installations struct {
	mu  sync.Mutex
	all map[string]*installation
}

func (s *installations) at(dir string) *installation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[string]*installation{}
	}
	if s.all[dir] == nil {
		s.all[dir] = &installation{dir: dir, answers: map[string]answer{}}
	}
	return s.all[dir]
}

// installation runs agmsg's scripts. Even those that only read touch its database, so it also tells others' changes from ours.
type installation struct {
	dir string

	mu      sync.Mutex
	stamp   string // of the database's files, after our last call
	writes  int    // how often someone else has changed them
	answers map[string]answer
}

type answer struct {
	out []byte
	at  time.Time
}

// look returns the names, sizes and times of the database's files, none of which it opens, and their folders.
func (a *installation) look() (stamp string, dirs []interest) {
	db := filepath.Join(a.dir, "db")
	dirs = []interest{{db, "*"}}
	_ = filepath.WalkDir(db+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // it is only a hint
		}
		if info, err := entry.Info(); entry.IsDir() {
			dirs = append(dirs, interest{filepath.Clean(path), "*"})
		} else if err == nil {
			stamp += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return stamp, dirs
}

// changes counts the times that someone else has touched the database, and returns the folders to watch for more.
func (a *installation) changes() (int, []interest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	dirs := a.notice()
	return a.writes, dirs
}

func (a *installation) notice() []interest {
	stamp, dirs := a.look()
	if stamp != a.stamp {
		a.stamp = stamp
		a.writes++
		clear(a.answers)
	}
	return dirs
}

// script runs one of agmsg's scripts. The arguments reach it as they are.
func (a *installation) script(ctx context.Context, name string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTime)
	defer cancel()
	cmd := post.Shell(ctx, `exec bash "$@"`)
	complaint := &head{limit: longestComplaint}
	cmd.Args, cmd.Stderr = append(append(cmd.Args, "sh", filepath.Join(a.dir, "scripts", name)), args...), complaint
	out, err := cmd.Output()
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not end within %s: %w", name, scriptTime, ctx.Err())
	}
	return nil, fmt.Errorf("%s: %w: %s", name, err, text.Line(complaint.String()))
}

// query is script for a call that changes nothing.
func (a *installation) query(ctx context.Context, name string, args ...string) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notice()
	for key, old := range a.answers {
		if time.Since(old.at) > freshFor {
			delete(a.answers, key)
		}
	}
	key := name + "\x00" + strings.Join(args, "\x00")
	if known, ok := a.answers[key]; ok {
		return known.out, nil
	}
	began := time.Now()
	out, err := a.script(ctx, name, args...)
	if a.stamp, _ = a.look(); err == nil {
		a.answers[key] = answer{out, began}
	}
	return out, err
}

// get asks api.sh about the teams, and reads its JSON Lines.
func get[T agmsgMessage | agmsgMember](ctx context.Context, a *installation, args ...string) ([]T, error) {
	out, err := a.query(ctx, "api.sh", append([]string{"get", "teams"}, args...)...)
	if err != nil {
		return nil, err
	}
	return parseLines[T](out)
}

func parseLines[T agmsgMessage | agmsgMember](out []byte) ([]T, error) {
	var all []T
	for decoder := json.NewDecoder(bytes.NewReader(out)); ; {
		var one T
		if err := decoder.Decode(&one); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("api.sh did not print JSON Lines: %w", err)
		}
		all = append(all, one)
	}
}
