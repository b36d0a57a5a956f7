package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// Script is how a stand-in behaves. The zero Script is a well-behaved agent that answers at once.
type Script struct {
	// Starting, reading and drawing. These three count only at launch.
	StartDelay time.Duration // before the input appears; what is typed earlier is lost
	ReadSize   int           // the most bytes that one read takes
	FrameTime  time.Duration // between two frames of a moving screen; zero is 100 ms

	// Keys.
	EnterGuard time.Duration // an Enter this soon after a paste is a line break
	DropEnters int           // this many Enters are ignored
	OnPaste    *Script       // takes over when a paste arrives, before it is drawn

	// Looks.
	Glyph       string // replaces the prompt glyph
	Status      string // replaces the footer's first word, "ready" or "working"
	Ghost       string // a faint suggestion after the input; Enter on an empty input submits it
	DraftColour int    // a palette colour for typed text
	Dialog      string // drawn in place of the input; it takes every key
	Banner      string // drawn just above the input
	Animate     bool   // the header moves even when idle
	Frozen      bool   // keys are taken, but nothing is drawn

	// Turns.
	Turns    []Turn        // what it does with each prompt of the conversation; the last one repeats
	TurnTime time.Duration // the least that a turn takes
	Hold     bool          // no turn ends while this is set
	Fail     string        // every turn ends in this error, such as UsageLimit or APIError

	// Ending. Both leave the last frame on the screen, with the cursor at the start of the input.
	Exit, Suspend bool
}

// Errors that the stand-in's profile knows.
const (
	UsageLimit = "Usage limit reached."
	APIError   = "API error: the model is overloaded."
)

// Turn is what the agent does with one prompt.
type Turn struct {
	Run    string // a shell command
	Answer string // sent with the reply command that ends the prompt
	Say    string // shown when the turn ends
}

// Kinds of Event.
const (
	Started   = "started"   // the process is up; PID is set
	Scripted  = "scripted"  // a new script has taken effect
	Read      = "read"      // Bytes came from the terminal
	Pasted    = "pasted"    // Text is a whole bracketed paste
	Submitted = "submitted" // Text began a turn
	Intruded  = "intruded"  // Enter was pressed in a turn or a dialog
	Ran       = "ran"       // Text is a command's output
	Ended     = "ended"     // the turn is over
)

// Event is one line of a stand-in's log.
type Event struct {
	Time         time.Time
	Kind         string
	PID          int
	Conversation string
	Earlier      int    // how many prompts the conversation had before this event
	OneShot      bool   `json:",omitempty"`
	Text         string `json:",omitempty"`
	Bytes        []byte `json:",omitempty"`
}

// Remote scripts one stand-in, and reads its log. It spans restarts and one-shots.
type Remote struct {
	Home string // the stand-in's HOME
	Name string // its --name, or else the last part of ROUSE_AGENT
}

func (r Remote) path(file string) string {
	return filepath.Join(r.Home, ".standin", "agents", r.Name, file)
}

// Write sets the script for the next launch.
func (r Remote) Write(script Script) error {
	data, err := json.Marshal(script)
	if err != nil {
		return err
	}
	return replace(r.path("script.json"), data)
}

func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}

// Cue gives the running stand-in a new script. It logs Scripted once that has taken effect.
func (r Remote) Cue(script Script) error {
	if err := r.Write(script); err != nil {
		return err
	}
	starts, err := r.Events(Started)
	if err != nil {
		return err
	}
	if len(starts) == 0 {
		return fmt.Errorf("stand-in %s has not started", r.Name)
	}
	return syscall.Kill(starts[len(starts)-1].PID, syscall.SIGUSR1)
}

// Events returns the logged events of one kind, oldest first.
func (r Remote) Events(kind string) ([]Event, error) {
	events, err := readLines[Event](r.path("log.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(events, func(e Event) bool { return e.Kind != kind }), err
}

func (r Remote) script() (script Script, err error) {
	data, err := os.ReadFile(r.path("script.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return script, nil
	} else if err != nil {
		return script, err
	}
	err = json.Unmarshal(data, &script)
	return script, err
}

// readLines reads a JSONL file, less a last line that is still being written.
func readLines[T Event | entry](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var values []T
	for line := range strings.Lines(string(data)) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		values = append(values, value)
	}
	return values, nil
}

func appendLine[T Event | entry](path string, value T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(value), file.Close())
}
