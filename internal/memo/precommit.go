package memo

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	gitOwner    = "git"
	commitEvent = "pre-commit"

	// A hook that cannot take a line of shell moves aside, and one of ours runs it.
	asideSuffix = ".before-rouse"
	newScript   = "#!/bin/sh\n# Made by rouse memo install.\n"
	chainScript = newScript + `[ ! -x "$0` + asideSuffix + `" ] || "$0` + asideSuffix + `" "$@" || exit` + "\n"
)

var shellShebang = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#![^\n]*[/ ](ba|da|k|z)?sh( [^\r\n]*)?\n`)
})

// commitHook is a pre-commit hook that git runs for a project.
type commitHook struct {
	path string
	tag  string // ends the project's line in it
}

// commitHooks asks each worktree, since core.hooksPath may be relative or set per worktree.
func (p project) commitHooks(worktrees []string) ([]commitHook, error) {
	if p.gitDir == "" {
		return nil, nil
	}
	var hooks []commitHook
	for _, dir := range worktrees {
		out, err := git(dir, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
		if err != nil {
			return nil, err
		}
		hook := commitHook{path: filepath.Join(strings.TrimSuffix(out, "\n"), commitEvent), tag: tag}
		if !isUnder(hook.path, dir) && !isUnder(hook.path, p.root) && !isUnder(hook.path, p.gitDir) {
			// Other projects may share this hook, and must keep their line when ours goes.
			hook.tag += fmt.Sprintf(" for %q", p.root)
		}
		if !slices.Contains(hooks, hook) {
			hooks = append(hooks, hook)
		}
	}
	return hooks, nil
}

func isUnder(path, dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }

// line lets a commit through where the program is missing, since a hook folder may be committed and shared.
func (h commitHook) line(program string) string {
	return fmt.Sprintf(`if [ -x %[1]s ]; then %[1]s memo check || exit; else echo %[1]s "is missing, so memo.md was not checked" >&2; fi%s`+"\n",
		shellQuote(program), h.tag)
}

// split returns the project's line in script, if any, and the rest.
func (h commitHook) split(script []byte) (ours string, rest []byte) {
	for line := range bytes.Lines(script) {
		if bytes.HasSuffix(bytes.TrimSpace(line), []byte(h.tag)) {
			ours = string(line)
		} else {
			rest = append(rest, line...)
		}
	}
	return ours, rest
}

func (h commitHook) install(program string) (edit, error) {
	e := edit{owner: gitOwner, path: h.path}
	info, err := os.Lstat(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		e.apply = func() error { return writeFile(h.path, h.withLine([]byte(newScript), program), 0o755) }
		return e, nil
	}
	if err != nil {
		return e, fmt.Errorf("%w; is core.hooksPath a folder?", err)
	}
	script, err := readIfPresent(h.path)
	if err != nil {
		return e, err
	}
	ours, rest := h.split(script)
	runs := info.Mode()&0o100 != 0
	switch aside := h.path + asideSuffix; {
	case ours != "" && !runs:
		return e, fmt.Errorf("%s has the guard but is not executable; chmod +x it", h.path)
	case ours == h.line(program):
	case info.Mode().IsRegular() && runs && shellShebang().Match(rest):
		e.apply = func() error { return writeFile(h.path, h.withLine(rest, program), 0o755) }
	case exists(aside):
		return e, fmt.Errorf("%s has to move to %s, which exists; delete the one that you no longer use", h.path, aside)
	default:
		e.apply = func() error {
			if err := os.Rename(h.path, aside); err != nil {
				return err
			}
			if err := writeFile(h.path, h.withLine([]byte(chainScript), program), 0o755); err != nil {
				return errors.Join(err, os.Rename(aside, h.path))
			}
			return nil
		}
	}
	return e, nil
}

// withLine puts the check right after the shebang, ahead of any exit or exec.
func (h commitHook) withLine(script []byte, program string) []byte {
	at := bytes.IndexByte(script, '\n') + 1
	return splice(script, at, at, h.line(program))
}

func (h commitHook) remove() (edit, error) {
	e := edit{owner: gitOwner, path: h.path}
	script, err := readIfPresent(h.path)
	ours, rest := h.split(script)
	switch aside := h.path + asideSuffix; {
	case ours == "":
	case string(rest) == chainScript && exists(aside):
		e.apply = func() error { return os.Rename(aside, h.path) }
	case string(rest) == chainScript || string(rest) == newScript:
		e.apply = func() error { return os.Remove(h.path) }
	default:
		e.apply = func() error { return writeFile(h.path, rest, 0o755) }
	}
	return e, err
}
