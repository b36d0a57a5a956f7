package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"rouse/internal/disk"
)

// Dirs are the folders that rouse uses.
type Dirs struct {
	Config string // config.toml and profiles/
	State  string // mail, agents, locks and logs
}

// FindDirs follows ROUSE_HOME, or else XDG.
func FindDirs() (Dirs, error) {
	if home := os.Getenv("ROUSE_HOME"); home != "" {
		home, err := filepath.Abs(home)
		return Dirs{Config: home, State: filepath.Join(home, "state")}, err
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, fmt.Errorf("cannot find rouse's folders: %w; set it, or ROUSE_HOME", err)
	}
	return Dirs{
		Config: filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "rouse"),
		State:  filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "rouse"),
	}, nil
}

// configLink, in a state folder, leads to its config folder.
const configLink = "config"

// DirsAt returns the folders of which state is the state folder. Processes that do not share
// the person's environment, such as an agent's commands, are told only that one path.
func DirsAt(state string) (Dirs, error) {
	state, err := filepath.Abs(state)
	if err != nil {
		return Dirs{}, err
	}
	dir, err := os.Readlink(filepath.Join(state, configLink))
	if err != nil {
		return Dirs{}, fmt.Errorf("%s is not a state folder of rouse: %w", state, disk.Cause(err))
	}
	return Dirs{Config: dir, State: state}, nil
}

// Make creates the state folder, private to the user.
func (d Dirs) Make() error {
	link := filepath.Join(d.State, configLink)
	if dir, _ := os.Readlink(link); dir == d.Config {
		return nil
	}
	for _, dir := range []string{d.Agents(), d.Locks(), d.Outboxes()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("cannot create %s: %w", dir, disk.Cause(err))
		}
	}
	if err := os.Chmod(d.State, 0o700); err != nil {
		return err
	}
	return renameio.Symlink(d.Config, link)
}

// File is the config file.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// Profiles holds the user's profiles.
func (d Dirs) Profiles() string { return filepath.Join(d.Config, "profiles") }

// Agents holds a record per agent.
func (d Dirs) Agents() string { return filepath.Join(d.State, "agents") }

// Locks holds the lock files of panes and worktrees.
func (d Dirs) Locks() string { return filepath.Join(d.State, "locks") }

// Outboxes holds a folder per launched agent, the only one here that the agent may write.
func (d Dirs) Outboxes() string { return filepath.Join(d.State, "outbox") }

// Corrupt holds files that were set aside because they could not be read.
func (d Dirs) Corrupt() string { return filepath.Join(d.State, "corrupt") }

// Drop returns the folder in which adopted agents leave mail, creating it if need be.
// It is under /tmp itself, whatever TMPDIR says, because sandboxes allow writes there.
func (d Dirs) Drop() (string, error) {
	state, err := filepath.EvalSymlinks(d.State)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(state))
	dir := fmt.Sprintf("/tmp/rouse-%d-%x", os.Getuid(), sum[:6])
	if err := os.Mkdir(dir, 0o700); err != nil && !os.IsExist(err) {
		return "", fmt.Errorf("cannot create the drop folder %s: %w", dir, disk.Cause(err))
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || info.Mode()&^0o700 != os.ModeDir {
		return "", fmt.Errorf("the drop folder %s is not private to you; remove it", dir)
	}
	return dir, nil
}

// Path resolves a path written in the config: "~" is the home folder, and a relative path starts at the config folder.
func (d Dirs) Path(path string) string {
	if path == "" {
		return ""
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(os.Getenv("HOME"), path[1:])
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(d.Config, path)
	}
	return filepath.Clean(path)
}
