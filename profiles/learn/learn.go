// Package learn derives a profile from a few screens that a person shows.
//
//	guide.go    the dialogue, and the test pastes; it fills a Lesson
//	learn.go    Lesson -> profile: derive, then prove on every screen
//	input.go    where the input is, and what in it is not typed text
//	rules.go    what tells idle from everything else
//	paste.go    what a long paste looks like
//	source.go   the profile's text, with the parts of an older one that are kept
package learn

import (
	"errors"
	"fmt"
	"slices"

	"rouse/profiles"
	"rouse/screen"
)

// Lesson is all that a profile is derived from.
type Lesson struct {
	Name    string            // The profile's.
	Program string            // For a CLI that has no profile yet.
	Version string            // The CLI's, if it says.
	Dir     string            // The CLI's folder, whose name must not pass for a part of its look.
	Base    *profiles.Profile // The profile to mend, or nil.
	Known   []profiles.Sample // None that is not idle may be read as idle.

	Idle, Draft, Busy, Dialog []*screen.Screen
	Pastes                    []Paste
}

// Result is a profile that has passed the check.
type Result struct {
	Source []byte
	Found  []string // What it goes by, for the person.
	Limits []string // What it cannot do.
}

// frame is one screen of a lesson, with its label.
type frame struct {
	*screen.Screen
	state profiles.State
}

func (l *Lesson) frames() (all []frame) {
	add := func(state profiles.State, screens ...*screen.Screen) {
		for _, s := range screens {
			all = append(all, frame{s, state})
		}
	}
	add(profiles.Idle, l.Idle...)
	add(profiles.Draft, l.Draft...)
	add(profiles.Busy, l.Busy...)
	add(profiles.Dialog, l.Dialog...)
	return all
}

// calm returns the screens on which nothing is running or being asked.
func (l *Lesson) calm() []*screen.Screen {
	calm := slices.Concat(l.Idle, l.Draft)
	for _, paste := range l.Pastes {
		calm = append(calm, paste.Screen)
	}
	return calm
}

// learner is a profile in the making.
type learner struct {
	*Lesson
	Result
	base  document
	input input
	paste paste

	holding []string // The rules that keep mail back, as TOML.
	idle    []string // The idle rules.
}

func (l *Lesson) begin() (*learner, error) {
	if len(l.Idle) == 0 || len(l.Draft) == 0 || len(l.Busy) == 0 {
		return nil, errors.New("it takes an idle screen, a draft and a turn")
	}
	d := &learner{Lesson: l, base: newDocument(l)}
	return d, d.findInput()
}

// Derive returns a profile that reads the lesson rightly, or says why there is none.
func (l *Lesson) Derive() (Result, error) {
	d, err := l.begin()
	if err != nil {
		return Result{}, err
	}
	for _, step := range []func() error{d.findPaste, d.findRules, d.fitKnown, d.prove} {
		if err := step(); err != nil {
			return Result{}, err
		}
	}
	d.keepOldIdleRules()
	d.Source = d.source()
	return d.Result, nil
}

// prove checks the profile as it would be installed.
func (d *learner) prove() error {
	p, err := profiles.Parse(d.Name+".toml", d.source())
	if err != nil {
		return fmt.Errorf("the rules that were derived do not load: %w", err)
	}
	for _, f := range d.frames() {
		// Any reading of a turn or a dialog is safe but these two.
		v := p.Read(f.Screen)
		if calm := f.state == profiles.Idle || f.state == profiles.Draft; calm && v.State != f.state || !calm && v.State == profiles.Idle {
			return fmt.Errorf("the samples do not separate: a screen that you showed as %s would be read as %s (rule %q: %s)", f.state, v.State, v.Rule, v.Reason)
		}
	}
	if len(d.Pastes) > 0 && !d.paste.holds(p, d.Pastes) {
		return errors.New("rouse cannot tell from the screen that the input holds a pasted message and nothing else, so it could never press Enter")
	}
	p.Path = ""
	return p.Gate(d.Known)
}

// keepOldIdleRules keeps what the old profile knew of other modes and themes, and its shorter waits, if they are still right.
func (d *learner) keepOldIdleRules() {
	learned := d.idle
	for _, r := range d.base.rules() {
		if r.State == profiles.Idle {
			d.idle = slices.Insert(slices.Clone(d.idle), len(d.idle)-len(learned), r.text)
		}
	}
	if d.prove() != nil {
		d.idle = learned
	}
}

// try builds a profile from the input as it is understood so far, and some rules.
func (d *learner) try(rules ...string) *profiles.Profile {
	anyIdle := rule{name: "empty", state: profiles.Idle, when: []string{is("empty")}}
	source := "format = 1\n" + d.input.String() + d.paste.String() + d.base.text("turn")
	for _, r := range append(slices.Clone(rules), anyIdle.String()) {
		source += r
	}
	p, err := profiles.Parse("trial.toml", []byte(source))
	if err != nil {
		panic(err) // Every pattern is built from quoted text, and every old rule has loaded before.
	}
	return p
}

// count returns on how many of the screens a condition holds.
func (d *learner) count(condition string, screens ...*screen.Screen) (n int) {
	p := d.try(rule{name: "trial", state: profiles.Busy, when: []string{condition}}.String())
	for _, s := range screens {
		if p.Read(s).Rule == "trial" {
			n++
		}
	}
	return n
}
