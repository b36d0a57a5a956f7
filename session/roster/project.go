package roster

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"rouse/inbox"
)

// Worktree is a folder of a git repository.
type Worktree struct{ Path, Branch string }

// Worktrees lists those of the repository that holds dir, the main one first. Outside git, dir is the only one.
func Worktrees(dir string) []Worktree {
	out, _ := exec.Command("git", "-C", dir, "worktree", "list", "--porcelain").Output()
	var all []Worktree
	for line := range strings.Lines(string(out)) {
		line = strings.TrimSuffix(line, "\n")
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			all = append(all, Worktree{Path: RealPath(path)})
		} else if branch, ok := strings.CutPrefix(line, "branch refs/heads/"); ok {
			all[len(all)-1].Branch = branch
		}
	}
	if len(all) == 0 {
		return []Worktree{{Path: RealPath(dir)}}
	}
	return all
}

// RealPath resolves links and "..", in the order that the system would. A path that does not exist is only cleaned.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// Project names the project that holds dir, after the folder of its main worktree.
// A second repository with the same folder name gets a number.
func (r *Roster) Project(dir string) (name, root string) {
	root = Worktrees(dir)[0].Path
	taken := map[string]bool{}
	for _, agent := range r.All() {
		if agent.Root == root {
			return agent.Project, root
		}
		taken[agent.Project] = true
	}
	folder := filepath.Base(root)
	if folder == ".bare" || folder == ".git" {
		folder = filepath.Base(filepath.Dir(root))
	}
	base := cmp.Or(inbox.Slug(strings.TrimSuffix(folder, ".git")), "project")
	name = base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name, root
}
