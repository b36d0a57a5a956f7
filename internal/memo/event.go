package memo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

const (
	promptEvent = "UserPromptSubmit"
	stopEvent   = "Stop"
)

func hookEvents() []string { return []string{promptEvent, stopEvent} }

// An id goes into a marker, which a space, a line break or ">" would break.
var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\s\pZ\pC<>]{1,200}$`) })

// Event is what a CLI tells a hook.
type Event struct {
	Name     string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	Dir      string `json:"cwd"`
	Subagent string `json:"agent_id"`

	cli       string // empty, like turn, for a CLI that does not name its turns
	turn      string
	launchDir string
}

// ReadEvent reads a hook's standard input.
func ReadEvent(r io.Reader) (Event, error) {
	var (
		ev     Event
		raw    json.RawMessage
		fields map[string]json.RawMessage
	)
	err := json.NewDecoder(r).Decode(&raw)
	if err == nil {
		err = json.Unmarshal(raw, &ev)
	}
	if err == nil {
		err = json.Unmarshal(raw, &fields)
	}
	if err != nil {
		return ev, fmt.Errorf("standard input is not a hook's JSON: %w", err)
	}
	for _, c := range clis() {
		if json.Unmarshal(fields[c.TurnField], &ev.turn) == nil && ev.turn != "" {
			ev.cli, ev.launchDir = c.Name, os.Getenv(c.LaunchEnv)
			break
		}
	}
	switch {
	case ev.Name == "":
		return ev, errors.New("the hook's JSON has no hook_event_name")
	case !idPattern().MatchString(ev.Session):
		return ev, fmt.Errorf("the hook's JSON has no usable session_id: %.40q", ev.Session)
	case ev.turn != "" && !idPattern().MatchString(ev.turn):
		return ev, fmt.Errorf("the hook's JSON has no usable turn id: %.40q", ev.turn)
	}
	ev.Dir, err = filepath.Abs(ev.Dir)
	return ev, err
}

// memoPath returns the working folder's own memo, or "". Parent folders do not count,
// but the launch folder does, or one cd by the agent would end the guard for the session.
func (ev Event) memoPath() string {
	for _, dir := range []string{ev.Dir, ev.launchDir} {
		path := filepath.Join(dir, FileName)
		if info, err := os.Stat(path); dir != "" && err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// Answer is what a hook prints. The zero value lets the turn go on and need not be printed.
type Answer struct {
	Decision string       `json:"decision,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Notice   string       `json:"systemMessage,omitempty"` // shown to the person
	ForModel modelContext `json:"hookSpecificOutput,omitzero"`
}

type modelContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// Notify adds a line for the person.
func (a *Answer) Notify(text string) {
	if a.Notice != "" {
		a.Notice += "\n"
	}
	a.Notice += "rouse memo: " + text
}
