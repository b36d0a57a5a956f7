package memo

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"rouse/internal/disk"
)

const keepTurn = 30 * 24 * time.Hour

// store is the guard's part of the state folder: each session's latest turn, and when each hook last ran.
type store struct{ dir string }

func newStore(state string) store { return store{filepath.Join(state, "memo")} }

func fileKey(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (s store) turnPath(session string) string {
	return filepath.Join(s.dir, "turns", fileKey(session))
}

func (s store) hasTurn(session string) bool { return exists(s.turnPath(session)) }

// updateTurn runs change on the session's turn, under a lock that all hooks share, and saves the result.
func (s store) updateTurn(session string, change func(*turn) error) error {
	path := s.turnPath(session)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := disk.Lock(filepath.Join(s.dir, "lock"))
	if err != nil {
		return err
	}
	defer unlock()

	t, err := disk.Load[turn](path)
	if err != nil {
		// A new session, or a damaged record: that costs one turn its guard, where an error would cost them all.
		t = turn{}
		prune(filepath.Dir(path))
	}
	if err := change(&t); err != nil || len(t.IDs) == 0 {
		return err
	}
	return disk.Save(path, t)
}

// prune forgets sessions that have long been quiet. What it misses, the next new session takes.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepTurn {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (s store) seenDir(p project, owner string) string {
	return filepath.Join(s.dir, "seen", fileKey(p.root), owner)
}

// markSeen notes that a hook ran. It may fail: git's hook can run in a sandbox that cannot write here.
func (s store) markSeen(dir, owner, event string) {
	p, err := findProject(dir)
	if err == nil && os.MkdirAll(s.seenDir(p, owner), 0o700) == nil {
		_ = os.WriteFile(filepath.Join(s.seenDir(p, owner), event), []byte("\n"), 0o600)
	}
}

func (s store) lastSeen(p project, owner, event string) time.Time {
	info, err := os.Stat(filepath.Join(s.seenDir(p, owner), event))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
