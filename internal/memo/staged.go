package memo

import (
	"fmt"
	"os"
	"strings"
)

// CheckStaged returns an error that lists every pending block in the index of dir's repository.
// It reads the index because that is what gets committed: a running turn's block may be in the working file.
func CheckStaged(state, dir string) error {
	// Git sets this for its hook; a run by hand proves nothing about the hook.
	if os.Getenv("GIT_INDEX_FILE") != "" {
		newStore(state).markSeen(dir, gitOwner, commitEvent)
	}
	index, err := git(dir, "ls-files", "--stage", "-z", "--full-name", "--", ":(top,glob,icase)**/"+FileName)
	if err != nil {
		return err
	}
	var found []string
	for entry := range strings.SplitSeq(index, "\x00") {
		meta, path, _ := strings.Cut(entry, "\t")
		mode, rest, _ := strings.Cut(meta, " ")
		object, _, _ := strings.Cut(rest, " ")
		if !strings.HasPrefix(mode, "100") { // a link or a submodule
			continue
		}
		text, err := git(dir, "cat-file", "blob", object)
		if err != nil {
			return err
		}
		blocks, err := parseBlocks([]byte(text))
		if err != nil {
			return fmt.Errorf("%q: %w", path, err)
		}
		for _, b := range blocks {
			if b.isPending() {
				found = append(found, fmt.Sprintf("%q, line %d: session %q, turn %q", path, b.line, b.session, b.turn))
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return fmt.Errorf("a staged memo has a pending block (%s); "+
		"fill it in, change both its markers to done and stage the file again, or leave the memo out of this commit",
		strings.Join(found, "; "))
}
