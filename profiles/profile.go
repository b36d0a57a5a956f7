// Package profiles holds all that rouse knows about each CLI, as a TOML file, and the engine that applies it.
//
//	profile.go, format.go            parse a file
//	set.go, file.go, install.go      which file is in force, and replacing one
//	check.go                         samples, and the check that a file must pass
//	view.go, condition.go, read.go   screen -> regions -> conditions -> verdict
//	paste.go, reset.go               what to type, whether the input holds it, and when a limit ends
//	args.go, settings.go, grant.go   the user's arguments and settings, and what rouse adds
//	launch.go, oneshot.go            command lines, and a one-shot's output
//	conversation.go, transcript.go   the CLI's own files, read through record.go
package profiles

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Format is the version of the file format that this build reads.
const Format = 1

// Profile describes one CLI. It never changes once loaded, so goroutines may share it.
type Profile struct {
	Name            string        // The file's name without .toml.
	Provider        string        // Agents with the same provider share a usage limit.
	Checked         []string      // The CLI versions that it was checked on.
	EnterGap        time.Duration // The least time between a paste and Enter.
	ConversationVar string        // The variable that gives the agent's commands its conversation id.
	Path            string        // The file that it came from; empty for a bundled profile.
	Source          []byte        // That file's content.

	spec   spec
	barred string // Why no screen may be read as idle: a sample has shown the rules to be wrong.
}

// Parse reads a profile, and names it after path. An error gives the path and the line.
func Parse(path string, data []byte) (*Profile, error) {
	p := &Profile{Name: nameOf(path), Path: path, Source: data}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&p.spec)
	var unknown *toml.StrictMissingError
	var invalid *toml.DecodeError
	var unquoted *valueError
	switch {
	case p.spec.Format > Format:
		return nil, fmt.Errorf("%s:%d: format %d needs a newer rouse; this one reads format %d",
			path, lineOf(data, "format", 0), p.spec.Format, Format)
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	case errors.As(err, &invalid):
		line, _ := invalid.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, strings.TrimPrefix(invalid.Error(), "toml: "))
	case errors.As(err, &unquoted):
		before, _, _ := bytes.Cut(bytes.ReplaceAll(data, []byte(" "), nil), []byte("="+unquoted.text))
		return nil, fmt.Errorf("%s:%d: %w", path, bytes.Count(before, []byte("\n"))+1, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if line, problem := p.spec.check(data); problem != "" {
		return nil, fmt.Errorf("%s:%d: %s", path, line, problem)
	}
	p.Provider, p.Checked = p.spec.Provider, p.spec.Checked
	if p.Provider == "" {
		p.Provider = p.Name
	}
	p.EnterGap, p.ConversationVar = p.spec.Paste.EnterGap.Duration, p.spec.Conversation.Variable
	return p, nil
}

func nameOf(path string) string {
	return strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}

// check finds the faults that no single value shows.
func (s *spec) check(data []byte) (line int, problem string) {
	switch {
	case s.Format != Format:
		return lineOf(data, "format", 0), fmt.Sprintf("the file must start with format = %d", Format)
	case s.Input.Prompt.Regexp == nil:
		return lineOf(data, "[input]", 0), "input.prompt is missing"
	case s.Paste.Token.Regexp != nil && (s.Paste.Token.NumSubexp() != 1 || s.Paste.Counts.value == ""):
		return lineOf(data, "token", 0), "paste.token needs one group for the count, and paste.counts"
	case s.Paste.PadTo < 0 || s.Paste.PadTo > maxPad:
		return lineOf(data, "pad_to", 0), fmt.Sprintf("paste.pad_to must be between 0 and %d", maxPad)
	case s.Input.Column < 0:
		return lineOf(data, "column", 0), "input.column must not be negative"
	case s.Input.Bar != nil && (s.Input.Bar.Above < 0 || s.Input.Bar.Below < 0):
		return lineOf(data, "bar", 0), "input.bar must not be negative"
	}
	for i, r := range s.Rules {
		if problem := r.check(); problem != "" {
			return lineOf(data, "[[rules]]", i), fmt.Sprintf("rule %q: %s", r.Name, problem)
		}
	}
	for _, conditions := range [][]condition{s.Input.GhostWhen, s.Turn.Failed, s.Turn.Stopped, s.Turn.Resumed, s.Limit.Continues} {
		if problem := checkConditions(conditions); problem != "" {
			return lineOf(data, "[input]", 0), "in ghost_when, failed, stopped, resumed or continues: " + problem
		}
	}
	for i, e := range s.Escapes {
		if e.Text == "" {
			return lineOf(data, "[[escapes]]", i), "an escape needs text"
		}
	}
	for i, g := range s.Grants {
		if problem := g.check(); problem != "" {
			return lineOf(data, "[[grants]]", i), problem
		}
	}
	if !slices.ContainsFunc(s.Rules, func(r rule) bool { return r.State.value == Idle }) {
		return lineOf(data, "[[rules]]", 0), `no rule has state = "idle", so no mail could be delivered`
	}
	return 0, ""
}

// lineOf returns the number of the nth line that starts with prefix, or 1.
func lineOf(data []byte, prefix string, nth int) int {
	for i, line := range strings.Split(string(data), "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), prefix) {
			if nth--; nth < 0 {
				return i + 1
			}
		}
	}
	return 1
}
