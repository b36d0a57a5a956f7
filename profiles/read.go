package profiles

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rouse/screen"
)

// State is what an agent's screen says it is doing.
type State string

// The states. Mail is typed only when Idle.
const (
	Idle     State = "idle"
	Busy     State = "busy"
	Draft    State = "draft"
	Dialog   State = "dialog"
	Limited  State = "limited"
	Starting State = "starting"
	Exited   State = "exited"
	Unknown  State = "unknown"
)

// SizeRule is the Verdict.Rule of a pane that is too small to read.
const SizeRule = "size"

// Ending is how a turn ended.
type Ending int

// The endings.
const (
	EndedWell     Ending = iota
	EndedError           // An API error or a usage limit.
	EndedByPerson        // Interrupted, or a tool was declined.
)

// Verdict is a profile's reading of one screen.
type Verdict struct {
	State      State
	Rule       string        // The rule that matched or, for Unknown, the idle rule that came nearest.
	Reason     string        // Short, for status. Empty when idle.
	Mode       string        // The permission mode, where it is shown.
	Input      string        // The text in the input, without placeholder or suggestion.
	InputReady bool          // The input is empty and would take a message: Idle, or Limited and otherwise idle.
	Ending     Ending        // Of the last turn shown.
	Settle     time.Duration // How long the screen must have stayed so before typing.
	Unsure     bool          // A running turn can look the same, so the transcript must agree.
	Above      uint64        // A hash of the text above the input, without decoration.
}

// Step is one rule that was tried.
type Step struct {
	Rule    string
	State   State
	Matched bool
	Failed  string // The condition that did not hold.
	Rows    []int  // From 0: the rows that the failed condition read, or all that the rule read if it matched.
}

type rule struct {
	Name    string      `toml:"name"`
	State   word[State] `toml:"state"`
	Reason  string      `toml:"reason"`
	When    []condition `toml:"when"`
	Any     []condition `toml:"any"`
	Settle  duration    `toml:"settle"`
	Unsure  bool        `toml:"unsure"`
	Submits bool        `toml:"submits"`
}

func (State) choices() string { return "idle, busy, draft, dialog, limited, starting, exited, unknown" }

func (r *rule) check() (problem string) {
	needs := func(f fact) bool {
		return slices.ContainsFunc(r.When, func(c condition) bool { return c.Is.value == f })
	}
	switch {
	case r.Name == "" || r.State.value == "":
		return "it needs a name and a state"
	case len(r.When)+len(r.Any) == 0:
		return "it needs a condition in when or any"
	case r.State.value == Idle && !needs("empty"):
		return `an idle rule needs { is = "empty" } in when`
	case r.Submits && (r.State.value != Draft || !needs("focused")):
		return `submits is for a draft rule with { is = "focused" } in when`
	}
	return checkConditions(slices.Concat(r.When, r.Any))
}

func (r *rule) matches(v *view) bool { return v.all(r.When) && (len(r.Any) == 0 || v.any(r.Any)) }

// try is matches with its working shown.
func (r *rule) try(v *view) Step {
	step := Step{Rule: r.Name, State: r.State.value, Matched: r.matches(v)}
	read := slices.Concat(r.When, r.Any)
	if i := v.firstFailed(r.When); i >= 0 {
		read = r.When[i : i+1]
	} else if !step.Matched {
		read = r.Any
	}
	var failures []string
	for _, c := range read {
		if !step.Matched {
			failures = append(failures, c.failure())
		}
		for _, row := range c.rows(v) {
			if row.y >= 0 {
				step.Rows = append(step.Rows, row.y)
			}
		}
	}
	slices.Sort(step.Rows)
	step.Rows, step.Failed = slices.Compact(step.Rows), strings.Join(failures, ", and ")
	return step
}

// Read returns the verdict of the first rule that matches. A screen that none knows is Unknown.
func (p *Profile) Read(s *screen.Screen) Verdict {
	if verdict, ok := p.unreadable(s); ok {
		return verdict
	}
	v := p.view(s)
	verdict := Verdict{
		Mode:   strings.ToLower(p.spec.Input.Mode.group(v.text("below"))),
		Input:  strings.TrimSpace(v.text("input")),
		Ending: p.ending(v),
		Above:  p.hashAbove(v),
	}
	r := p.match(v, "")
	if r == nil {
		step := p.nearestIdle(v).try(v)
		verdict.State, verdict.Rule = Unknown, step.Rule
		verdict.Reason = fmt.Sprintf("rule %q failed: %s", step.Rule, step.Failed)
		return verdict
	}
	verdict.State, verdict.Rule, verdict.Reason = r.State.value, r.Name, cmp.Or(r.Reason, r.State.value.reason())
	if verdict.State == Busy && p.spec.Input.Open {
		verdict.Input = "" // What follows the prompt is the turn.
	}
	if verdict.State == Limited {
		verdict.Ending = EndedError
		r = p.match(v, Limited)
	}
	if r != nil && r.State.value == Idle {
		verdict.InputReady, verdict.Settle, verdict.Unsure = true, r.Settle.Duration, r.Unsure
	}
	if verdict.InputReady && p.barred != "" {
		verdict.State, verdict.Reason, verdict.InputReady = Unknown, p.barred, false
	}
	return verdict
}

// Explain returns each rule that Read tries, in order.
func (p *Profile) Explain(s *screen.Screen) []Step {
	if verdict, ok := p.unreadable(s); ok {
		return []Step{{Rule: verdict.Rule, State: verdict.State, Matched: true}}
	}
	v := p.view(s)
	var steps []Step
	for _, r := range p.spec.Rules {
		step := r.try(v)
		if steps = append(steps, step); step.Matched {
			break
		}
	}
	return steps
}

// unreadable gives the verdicts that no profile can override.
func (p *Profile) unreadable(s *screen.Screen) (Verdict, bool) {
	if IsShell(s.Command) {
		return Verdict{State: Exited, Rule: "shell", Reason: "a shell has the pane"}, true
	}
	if in := &p.spec.Input; s.Cols < in.MinCols || s.Rows < in.MinRows {
		reason := fmt.Sprintf("too small to read (%dx%d; it needs %dx%d)", s.Cols, s.Rows, in.MinCols, in.MinRows)
		return Verdict{State: Unknown, Rule: SizeRule, Reason: reason}, true
	}
	return Verdict{}, false
}

// IsShell reports whether a command, or its path, is that of a shell.
func IsShell(command string) bool {
	shells := []string{"sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "mksh", "csh", "tcsh", "nu", "elvish", "xonsh", "pwsh"}
	return slices.Contains(shells, strings.TrimPrefix(filepath.Base(command), "-"))
}

// match returns the first rule that matches, leaving out those for one state.
func (p *Profile) match(v *view, except State) *rule {
	for i := range p.spec.Rules {
		if r := &p.spec.Rules[i]; r.State.value != except && r.matches(v) {
			return r
		}
	}
	return nil
}

func (p *Profile) nearestIdle(v *view) *rule {
	var nearest *rule
	furthest := -1
	for i := range p.spec.Rules {
		r := &p.spec.Rules[i]
		held := v.firstFailed(r.When)
		if held < 0 {
			held = len(r.When)
		}
		// Among equals, the plain idle rule is the one worth naming.
		if r.State.value == Idle && (held > furthest || held == furthest && r.Name == string(Idle)) {
			nearest, furthest = r, held
		}
	}
	return nearest
}

func (p *Profile) ending(v *view) Ending {
	switch {
	case v.any(p.spec.Turn.Stopped):
		return EndedByPerson
	case v.any(p.spec.Turn.Failed):
		return EndedError
	}
	return EndedWell
}

func (p *Profile) hashAbove(v *view) uint64 {
	rows := v.regions["above"]
	if n := len(rows); n > 0 && p.spec.Input.Notice.matches(rows[n-1].text) {
		rows = rows[:n-1]
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(join(drawn(rows))))
	return h.Sum64()
}

func (s State) reason() string {
	switch s {
	case Busy:
		return "a turn is running"
	case Draft:
		return "you have unsent text in the input"
	case Dialog:
		return "a dialog is waiting for you"
	case Limited:
		return "a usage limit was reached"
	case Starting:
		return "the CLI is starting"
	case Exited:
		return "the CLI has quit"
	case Unknown:
		return "the screen cannot be read"
	}
	return ""
}
