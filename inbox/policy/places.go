package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Places is what the file system says of the worktrees that a message names. Every path is resolved.
type Places struct {
	Allowed []string // folders, or patterns for folders
	Named   []Place
}

// Place is a worktree that a message names.
type Place struct {
	Path   string
	Exists bool
	Branch string // checked out there, if known
}

// forbidden says which named worktree or branch is not allowed, or "".
func (p Places) forbidden(f Facts) string {
	branches := f.Task.Branches
	for _, place := range p.Named {
		if !slices.ContainsFunc(p.Allowed, func(root string) bool { return Within(place.Path, root) }) {
			return fmt.Sprintf("worktree %.200q is not allowed", place.Path)
		}
		if !place.Exists {
			return fmt.Sprintf("worktree %.200q does not exist", place.Path)
		}
		if len(f.Task.Branches) == 0 && place.Branch != "" {
			branches = append(branches, place.Branch)
		}
	}
	for _, branch := range branches {
		if f.Agent.Branches != nil && !slices.ContainsFunc(f.Agent.Branches, func(pattern string) bool { return branchMatches(pattern, branch) }) {
			return fmt.Sprintf("branch %.200q is not allowed", branch)
		}
	}
	return ""
}

// Within reports whether dir is root or below it. Both are resolved paths, and root may be a pattern.
func Within(dir, root string) bool {
	for ; ; dir = path.Dir(dir) {
		if matched, _ := path.Match(root, dir); matched || dir == root {
			return true
		}
		if dir == path.Dir(dir) {
			return false
		}
	}
}

// branchMatches lets "*" cross a slash, as git's own branch patterns do.
func branchMatches(pattern, branch string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(branch, "/", "\x00"))
	return matched && !strings.Contains(branch, "..")
}
