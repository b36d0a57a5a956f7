package source

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// Syncthing, Dropbox, Nextcloud and Obsidian Sync say so in the name.
	conflictWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\.sync-conflict-|[ _(]conflict(ed copy|-\d)|競合コピー`)
	})
	// OneDrive adds the computer's name, and iCloud and Google Drive a number.
	conflictSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-[A-Z][A-Z0-9-]{3,}|-.*(MacBook|iMac|Mac[ -](mini|Studio|Pro)).*| \d| \(\d+\))$`)
	})
)

// conflictCopies finds the copies that sync tools have made of the given files, among them or beside them.
func conflictCopies(paths []string) []string {
	originals, dirs := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		originals[path], dirs[filepath.Dir(path)] = true, true
	}
	var copies []string
	for dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); isConflictCopy(path, originals) {
				copies = append(copies, path)
			}
		}
	}
	slices.Sort(copies)
	return copies
}

func isConflictCopy(path string, originals map[string]bool) bool {
	ext := filepath.Ext(path)
	name, start := strings.TrimSuffix(path, ext), strings.LastIndexByte(path, '/')+1
	for at := start; at < len(name); at++ {
		if strings.IndexByte(" .-_", name[at]) >= 0 && originals[name[:at]+ext] &&
			(conflictWords().MatchString(name[at:]) || conflictSuffix().MatchString(name[at:])) {
			return true
		}
	}
	// Its original may be away for the moment.
	return originals[path] && len(originals) > 1 && conflictWords().MatchString(name[start:])
}
