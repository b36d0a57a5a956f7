// Package standin is a scripted coding agent with no model behind it. The demo uses it to need no
// account, and tests use it for states that a real CLI cannot be brought into on cue.
//
// It keeps its files in ~/.standin: a transcript for each conversation, a script and a log for each
// agent, and the open conversation of each process.
package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Options are the stand-in's flags.
type Options struct {
	Name    string // picks the script and the log; by default the last part of ROUSE_AGENT
	ID      string // the id for a new conversation
	Resume  string // the id of a conversation to go on with
	OneShot bool   // take one prompt from standard input, with no screen
}

// entry is one line of a transcript.
type entry struct {
	Role string `json:"role"` // "user", "assistant" or "error"
	Text string `json:"text"`
}

// agent is the part of a stand-in that its screen and its one-shot share.
type agent struct {
	remote       Remote
	script       Script
	oneShot      bool
	conversation string
	entries      []entry
	prompts      int
	err          error // the first failure to write a file; it ends the run
}

// Run is the stand-in's main function.
func Run(o Options) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	a := &agent{
		remote:       Remote{home, path.Base(cmp.Or(o.Name, os.Getenv("ROUSE_AGENT"), "standin"))},
		conversation: cmp.Or(o.Resume, o.ID, newID()),
		oneShot:      o.OneShot,
	}
	if a.script, err = a.remote.script(); err != nil {
		return err
	}
	if o.Resume != "" {
		entries, err := readLines[entry](a.transcript())
		if err != nil {
			return fmt.Errorf("no conversation %s: %w", o.Resume, err)
		}
		for _, e := range entries {
			a.remember(e)
		}
	}
	if o.OneShot {
		return a.once(os.Stdin, os.Stdout)
	}
	return interact(a)
}

// newID has the shape of a UUID, as the real CLIs' ids do.
func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (a *agent) transcript() string {
	return filepath.Join(a.remote.Home, ".standin", "conversations", a.conversation+".jsonl")
}

// announce says which conversation this process has open.
func (a *agent) announce() {
	path := filepath.Join(a.remote.Home, ".standin", "running", fmt.Sprintf("%d.json", os.Getpid()))
	a.err = cmp.Or(a.err, replace(path, fmt.Appendf(nil, `{"conversation":%q}`, a.conversation)))
}

func (a *agent) log(e Event) {
	e.Time, e.PID, e.Conversation, e.Earlier, e.OneShot = time.Now(), os.Getpid(), a.conversation, a.prompts, a.oneShot
	a.err = cmp.Or(a.err, appendLine(a.remote.path("log.jsonl"), e))
}

func (a *agent) remember(e entry) {
	a.entries = append(a.entries, e)
	if e.Role == "user" {
		a.prompts++
	}
}

func (a *agent) record(e entry) {
	a.remember(e)
	a.err = cmp.Or(a.err, appendLine(a.transcript(), e))
}

// outcome is how a turn went.
type outcome struct {
	output string // of its commands
	last   entry
}

// begin records a prompt, and returns the turn's work, which may run on another goroutine.
func (a *agent) begin(prompt string) func() outcome {
	script, turn := a.script, Turn{}
	if n := len(script.Turns); n > 0 {
		turn = script.Turns[min(a.prompts, n-1)]
	}
	a.log(Event{Kind: Submitted, Text: prompt})
	a.record(entry{"user", prompt})
	return func() outcome {
		time.Sleep(script.TurnTime)
		if script.Fail != "" {
			return outcome{last: entry{"error", script.Fail}}
		}
		output := shell(turn.Run)
		if turn.Answer != "" {
			output += shell(ReplyCommand(prompt, turn.Answer))
		}
		return outcome{output, entry{"assistant", cmp.Or(turn.Say, turn.Answer, "Done.")}}
	}
}

func (a *agent) end(o outcome) {
	if o.output != "" {
		a.log(Event{Kind: Ran, Text: o.output})
	}
	a.record(o.last)
	a.log(Event{Kind: Ended, Text: o.last.Text})
}

func shell(command string) string {
	if command == "" {
		return ""
	}
	output, err := exec.Command("sh", "-c", command).CombinedOutput()
	if err != nil {
		return fmt.Sprintf("%s%v\n", output, err)
	}
	return string(output)
}

// ReplyCommand does what a model would: it takes the command that ends an envelope, and puts the
// answer in. It returns nothing if the prompt has no such command.
func ReplyCommand(prompt, answer string) string {
	const lead, end = "To answer, run:\n", "\nROUSE_END"
	from, to := strings.LastIndex(prompt, lead), strings.LastIndex(prompt, end)
	if from < 0 || to < from {
		return ""
	}
	return strings.Replace(prompt[from+len(lead):to], "\nyour answer", "\n"+answer, 1) + end
}

func (a *agent) once(stdin io.Reader, stdout io.Writer) error {
	prompt, err := io.ReadAll(stdin)
	if err != nil {
		return err
	}
	if len(prompt) == 0 {
		return errors.New("no prompt on standard input")
	}
	out := json.NewEncoder(stdout)
	if err := out.Encode(entry{"start", a.conversation}); err != nil {
		return err
	}
	o := a.begin(string(prompt))()
	a.end(o)
	if o.last.Role == "error" {
		a.err = errors.New(o.last.Text)
	}
	return errors.Join(out.Encode(o.last), a.err)
}
