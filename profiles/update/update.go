// Package update fetches profiles that a person asks for, and says how they differ from those in force.
package update

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/diff"

	"rouse/profiles"
)

const fetchTime = 2 * time.Minute

// Fetch returns the profile files of a source: a file, a folder, a git URL, or the HTTPS URL of a file.
// What it downloads goes into scratch.
func Fetch(ctx context.Context, source, scratch string) ([]string, error) {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return list(source, source, true)
	} else if err == nil {
		return []string{source}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	address, err := url.Parse(source)
	user, _, scp := strings.Cut(source, ":") // as in git@host:path
	switch {
	case err == nil && address.Scheme == "https" && profiles.IsFileName(path.Base(address.Path)):
		file := filepath.Join(scratch, path.Base(address.Path))
		return []string{file}, run(ctx, source, "curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
			"--proto", "=https", "--proto-redir", "=https", "--max-filesize", strconv.Itoa(profiles.MaxFileSize), "--output", file, "--url", source)
	case err == nil && slices.Contains([]string{"https", "ssh", "file"}, address.Scheme), err != nil && scp && strings.Contains(user, "@"):
		clone := filepath.Join(scratch, "clone")
		if err := run(ctx, source, "git", "-c", "protocol.http.allow=never", "clone", "--quiet", "--depth=1", "--", source, clone); err != nil {
			return nil, err
		}
		return list(clone, source, false)
	case err == nil && address.Host != "":
		return nil, fmt.Errorf("%s: a profile holds commands, so it is fetched only over https or ssh", source)
	}
	return nil, fmt.Errorf("%s is not a file, a folder, a git URL or an HTTPS URL", source)
}

func run(ctx context.Context, source, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot fetch %s: %s: %w: %s", source, program, err, bytes.TrimSpace(out))
	}
	return nil
}

// list returns the profiles in a folder's "profiles", or else at its top. A link in what was fetched could lead anywhere on this machine.
func list(dir, source string, links bool) (files []string, err error) {
	stat := os.Lstat
	if links {
		stat = os.Stat
	}
	if info, err := stat(filepath.Join(dir, "profiles")); err == nil && info.IsDir() {
		dir = filepath.Join(dir, "profiles")
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		file := filepath.Join(dir, e.Name())
		if info, err := stat(file); err == nil && info.Mode().IsRegular() && profiles.IsFileName(e.Name()) {
			files = append(files, file)
		}
	}
	if err == nil && len(files) == 0 {
		err = errors.New(source + " holds no NAME.toml, at its top or in profiles/")
	}
	return files, err
}

// Change is how a profile differs from the one that it would replace.
type Change struct {
	Diff     string   // Empty if they are the same.
	Commands []string // The tables that differ and decide what is run, or what stays text.
}

// Compare describes the step from old, which may be nil, to next.
func Compare(old, next *profiles.Profile) Change {
	var before []byte
	if old != nil {
		before = plain(old.Source)
	}
	after := plain(next.Source)
	change := Change{Diff: string(diff.Diff("in force", before, "update", after))}
	was, now := tables(before), tables(after)
	all := maps.Clone(was)
	maps.Copy(all, now)
	// Only what is known to be harmless passes unasked, so a table that is added to the format is asked about.
	harmless := []string{"format", "provider", "checked", "input", "turn", "rules", "limit", "paste", "output", "overnight"}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(harmless, strings.ToLower(key)) && !reflect.DeepEqual(was[key], now[key]) {
			change.Commands = append(change.Commands, key)
		}
	}
	return change
}

func plain(source []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
}

// tables decodes a profile with no regard to the format, so that no key can escape the comparison.
func tables(source []byte) map[string]any {
	all := map[string]any{}
	_ = toml.Unmarshal(source, &all) // It has loaded before.
	return all
}
