package board

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// edit opens text in the person's editor. then gets the result, and a function that adds to an error where the
// result has been saved, so that a failure loses no work.
func (u *ui) edit(text string, then func(edited string, keep func(error) error) tea.Cmd) tea.Cmd {
	path, err := u.draft(text)
	if err != nil {
		return u.finish(outcome{err: err})
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	return u.handOver(exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", path), func(err error) tea.Cmd {
		data, unread := os.ReadFile(path)
		_ = os.Remove(path) // the editor may have
		if err = cmp.Or(err, unread); err != nil {
			return u.finish(outcome{err: fmt.Errorf("nothing was changed, as the editor (%s) failed: %w", editor, err)})
		}
		edited := strings.TrimPrefix(string(data), "\uFEFF")
		return then(edited, func(cause error) error {
			if cause == nil {
				return nil
			}
			path, err := u.draft(edited)
			return errors.Join(fmt.Errorf("%w; your text is in %s", cause, path), err)
		})
	})
}

// draft saves text in the state folder. In the temporary folder, a sandboxed agent could rewrite it.
func (u *ui) draft(text string) (path string, err error) {
	file, err := os.CreateTemp(u.Dirs.State, "draft-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
