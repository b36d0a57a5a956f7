package profiles

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

type oneShotSpec struct {
	Start    []string    `toml:"start"`
	Fresh    []string    `toml:"fresh"`
	Name     []string    `toml:"name"`
	Resume   []string    `toml:"resume"`
	Keep     []string    `toml:"keep"`
	Drop     pattern     `toml:"drop"`
	Settings []string    `toml:"settings"`
	Recorded records     `toml:"recorded"`
	Set      []narrowing `toml:"set"`
}

// narrowing sets a flag when a line of the pane's description matches. A later one overrides an earlier.
type narrowing struct {
	When  pattern `toml:"when"`
	Flag  string  `toml:"flag"`
	Value string  `toml:"value"`
}

type outputSpec struct {
	Started      records `toml:"started"`
	Conversation records `toml:"conversation"`
	Text         records `toml:"text"`
	Streamed     bool    `toml:"streamed"`
	Failed       records `toml:"failed"`
	Denied       records `toml:"denied"`
}

// Outcome is what a one-shot's output says.
type Outcome struct {
	Conversation string
	Text         string   // The last reply.
	Error        string   // Empty if it succeeded.
	Denied       []string // The tools or commands that were refused.
	Limited      bool
	Reached      bool // False only if the model provably got nothing.
}

// OneShot returns the command line that handles one prompt from stdin, with no wider permissions than the pane had.
func (p *Profile) OneShot(ctx context.Context, l Launch) ([]string, error) {
	spec := &p.spec.OneShot
	if len(spec.Start) == 0 {
		return nil, fmt.Errorf("profile %s has no one-shot command", p.Name)
	}
	program, err := p.prepare(l, spec.Resume)
	if err != nil {
		return nil, err
	}
	start, options, err := p.grant(ctx, l, program, p.narrow(l), true)
	if err != nil {
		return nil, err
	}
	end := slices.Concat(spec.Name, spec.Fresh)
	if l.Resume {
		end = spec.Resume
	}
	return slices.Concat(start, l.fill(spec.Start...), words(options), l.fill(end...)), nil
}

// narrow returns the user's options that a one-shot keeps.
func (p *Profile) narrow(l Launch) []option {
	spec := &p.spec.OneShot
	options, _ := p.spec.Flags.parse(l.Args)
	description := p.describePane(l, options)
	options = slices.DeleteFunc(options, func(o option) bool {
		return !slices.Contains(spec.Keep, o.flag) || spec.Drop.matches(oneLine(o.String()))
	})
	for _, n := range spec.Set {
		if n.When.allows(description) {
			options = append(without(options, n.Flag), newOption(n.Flag, cmp.Or(n.Value, n.When.group(description))))
		}
	}
	return options
}

// describePane lists what is known of the pane's permissions, a line each.
func (p *Profile) describePane(l Launch, options []option) string {
	spec := &p.spec.OneShot
	var lines []string
	for _, o := range options {
		lines = append(lines, oneLine(o.String()))
	}
	own := p.ownSettings(l.Env, options)
	for _, key := range spec.Settings {
		if values, ok := own.get(key); ok {
			lines = append(lines, "setting "+key+" "+strings.Join(values, " "))
		}
	}
	// The person may have changed the mode since the launch.
	if path, ok := p.Transcript(l.Conversation, l.Env); ok && len(spec.Recorded) > 0 {
		last := ""
		_ = eachLine(path, 0, func(n *node) bool {
			last = cmp.Or(spec.Recorded.text(n), last)
			return true
		})
		if last != "" {
			lines = append(lines, "recorded "+last)
		}
	}
	if l.Mode != "" {
		lines = append(lines, "mode "+l.Mode)
	}
	return strings.Join(lines, "\n")
}

// Outcome reads a one-shot's output. exitCode is negative if a signal ended it.
func (p *Profile) Outcome(stdout []byte, exitCode int) Outcome {
	spec := &p.spec.Output
	// Only a CLI that gave up by itself, before it announced a turn, is known to have sent nothing.
	o := Outcome{Reached: len(spec.Started) == 0 || exitCode <= 0 || exitCode > 128}
	if len(spec.Text) == 0 {
		o.Text = strings.TrimSpace(string(stdout))
	}
	var pieces []string
	for line := range bytes.Lines(stdout) {
		n := &node{raw: line}
		_, started := spec.Started.find(n)
		o.Reached = o.Reached || started
		o.Conversation = cmp.Or(spec.Conversation.text(n), o.Conversation)
		denied, _ := spec.Denied.find(n)
		o.Denied = append(o.Denied, denied...)
		if cause, failed := spec.Failed.find(n); failed {
			o.Error = cmp.Or(strings.Join(cause, "\n"), "the turn failed")
		} else if spec.Streamed {
			pieces = append(pieces, spec.Text.text(n))
		} else {
			o.Text = cmp.Or(spec.Text.text(n), o.Text)
		}
	}
	o.Text += strings.Join(pieces, "")
	if o.Error == "" && exitCode != 0 {
		o.Error = fmt.Sprintf("%s ended with status %d", p.Name, exitCode)
	}
	slices.Sort(o.Denied)
	o.Denied, o.Limited = slices.Compact(o.Denied), p.spec.Limit.Error.matches(o.Error)
	return o
}
