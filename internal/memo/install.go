package memo

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Result is what Install or Remove did.
type Result struct {
	Changed []string // paths
	Notes   []string // what is left for the person to do
}

// edit is a planned change to one path. Every edit is planned before any is made, so a bad file changes nothing.
type edit struct {
	owner string // whose hooks it alters: a CLI or git. Empty if it alters none
	path  string
	apply func() error // nil if the path is already right
}

// Install makes every CLI and git run program as the guard in dir's project.
func Install(state, dir, program string) (Result, error) {
	p, result, err := change(state, dir,
		func(data []byte, event string) ([]byte, error) { return withHook(data, event, hookCommand(program)) },
		func(h commitHook) (edit, error) { return h.install(program) },
		makeDir)
	if err != nil {
		return result, err
	}
	for _, c := range clis() {
		result.Notes = append(result.Notes, c.Trust)
	}
	if p.gitDir == "" {
		result.Notes = append(result.Notes, "This folder is not in a git repository, so it has no pre-commit check.")
	}
	if !exists(filepath.Join(dir, FileName)) {
		result.Notes = append(result.Notes, "The guard acts only in a working folder that has a "+FileName+". Create one there: touch "+FileName)
	}
	return result, nil
}

// Remove takes the guard out of dir's project. Memos stay.
func Remove(state, dir string) (Result, error) {
	_, result, err := change(state, dir, withoutHook, commitHook.remove, removeEmptyDir)
	return result, err
}

type hookFileEdit func(data []byte, event string) ([]byte, error)

func change(state, dir string, forCLI hookFileEdit, forGit func(commitHook) (edit, error), forDir func(string) edit) (project, Result, error) {
	var result Result
	p, worktrees, hooks, err := survey(dir)
	if err != nil {
		return p, result, err
	}
	var edits []edit
	for _, c := range clis() {
		e, err := editHookFile(c.Name, filepath.Join(p.root, c.HookFile), forCLI)
		if err != nil {
			return p, result, fmt.Errorf("%s: %w; nothing was changed", e.path, err)
		}
		edits = append(edits, e)
		for _, linked := range worktrees[1:] {
			if c.WorktreeDir != "" {
				edits = append(edits, forDir(filepath.Join(linked, c.WorktreeDir)))
			}
		}
	}
	for _, hook := range hooks {
		e, err := forGit(hook)
		if err != nil {
			return p, result, fmt.Errorf("%w; nothing was changed", err)
		}
		edits = append(edits, e)
	}
	for _, e := range edits {
		if e.apply == nil {
			continue
		}
		if err := e.apply(); err != nil {
			return p, result, err
		}
		result.Changed = append(result.Changed, e.path)
		if e.owner == "" {
			continue
		}
		// A changed hook may need trust again, so its earlier runs prove nothing.
		if err := os.RemoveAll(newStore(state).seenDir(p, e.owner)); err != nil {
			return p, result, err
		}
	}
	return p, result, nil
}

// survey finds dir's project, its worktrees (the root first) and its pre-commit hooks.
func survey(dir string) (p project, worktrees []string, hooks []commitHook, err error) {
	if p, err = findProject(dir); err != nil {
		return p, nil, nil, err
	}
	if worktrees, err = p.worktrees(); err != nil {
		return p, nil, nil, err
	}
	hooks, err = p.commitHooks(worktrees)
	return p, worktrees, hooks, err
}

func editHookFile(owner, path string, rewrite hookFileEdit) (edit, error) {
	e := edit{owner: owner, path: path}
	before, err := readIfPresent(path)
	if err != nil {
		return e, err
	}
	after := before
	for _, event := range hookEvents() {
		if after, err = rewrite(after, event); err != nil {
			return e, err
		}
	}
	switch {
	case bytes.Equal(before, after):
	case after != nil:
		e.apply = func() error { return writeFile(path, after, 0o644) }
	case isLink(path):
		e.apply = func() error { return writeFile(path, []byte("{}\n"), 0o644) }
	default:
		e.apply = func() error {
			defer func() { _ = syscall.Rmdir(filepath.Dir(path)) }() // fails, rightly, if it holds more
			return os.Remove(path)
		}
	}
	return e, nil
}

func makeDir(path string) edit {
	if exists(path) {
		return edit{}
	}
	return edit{path: path, apply: func() error { return os.Mkdir(path, 0o755) }}
}

func removeEmptyDir(path string) edit {
	if entries, err := os.ReadDir(path); err != nil || len(entries) > 0 || isLink(path) {
		return edit{}
	}
	return edit{path: path, apply: func() error { return os.Remove(path) }}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func readIfPresent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return data, err
}

// writeFile replaces a file atomically, through any link. An existing file keeps its permissions.
func writeFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, perm)
}
