package memo

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// project is a git repository with all its worktrees, or else a plain folder.
type project struct {
	root   string // the main worktree, from which the CLIs read hook files for every worktree
	gitDir string // empty outside git
}

func findProject(dir string) (project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return project{}, err
	}
	out, err := git(dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return project{root: dir}, nil
		}
		return project{}, err
	}
	top, gitDir, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	if filepath.Base(gitDir) == ".git" {
		top = filepath.Dir(gitDir)
	}
	return project{root: top, gitDir: gitDir}, nil
}

// worktrees returns the root and each linked worktree that is on disk.
func (p project) worktrees() ([]string, error) {
	dirs := []string{p.root}
	if p.gitDir == "" {
		return dirs, nil
	}
	out, err := git(p.root, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		if dir, ok := strings.CutPrefix(line, "worktree "); ok && dir != p.root && exists(filepath.Join(dir, ".git")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

func git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "GIT_LITERAL_PATHSPECS=0")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
