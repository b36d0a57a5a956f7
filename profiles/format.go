package profiles

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// spec is a profile's file. docs/profile-format.md describes each key.
type spec struct {
	Format       int              `toml:"format"`
	Provider     string           `toml:"provider"`
	Checked      []string         `toml:"checked"`
	Program      programSpec      `toml:"program"`
	Input        inputSpec        `toml:"input"`
	Turn         turnSpec         `toml:"turn"`
	Rules        []rule           `toml:"rules"`
	Limit        limitSpec        `toml:"limit"`
	Paste        pasteSpec        `toml:"paste"`
	Escapes      []escape         `toml:"escapes"`
	Flags        flagsSpec        `toml:"flags"`
	Settings     settingsSpec     `toml:"settings"`
	Launch       launchSpec       `toml:"launch"`
	Grants       []grant          `toml:"grants"`
	OneShot      oneShotSpec      `toml:"oneshot"`
	Output       outputSpec       `toml:"output"`
	Conversation conversationSpec `toml:"conversation"`
	Transcript   transcriptSpec   `toml:"transcript"`
	Overnight    []overnightSpec  `toml:"overnight"`
}

// pattern is a regular expression in which ^ and $ match at each row. One that is not set matches nothing.
type pattern struct {
	*regexp.Regexp
	source string
}

func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.source = string(text)
	if p.Regexp, err = regexp.Compile("(?m)" + p.source); err != nil {
		return fmt.Errorf("%s", strings.Replace(err.Error(), "(?m)", "", 1))
	}
	return nil
}

func (p pattern) matches(s string) bool { return p.Regexp != nil && p.MatchString(s) }

// allows is matches for an optional pattern.
func (p pattern) allows(s string) bool { return p.Regexp == nil || p.MatchString(s) }

// group returns the first group of the last match that is not empty.
func (p pattern) group(s string) string {
	if p.Regexp == nil {
		return ""
	}
	for _, m := range slices.Backward(p.FindAllStringSubmatch(s, -1)) {
		for _, g := range m[1:] {
			if g != "" {
				return g
			}
		}
	}
	return ""
}

type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration < 0 {
		return &valueError{string(text), `is not a time such as "150ms"`}
	}
	return nil
}

// word is one of a fixed set, in any letter case. It is a struct because the decoder does not check plain string types.
type word[T interface {
	~string
	choices() string
}] struct{ value T }

func (w *word[T]) UnmarshalText(text []byte) error {
	w.value = T(strings.ToLower(string(text)))
	if !slices.Contains(strings.Split(w.value.choices(), ", "), string(w.value)) {
		return &valueError{string(text), "is not one of: " + w.value.choices()}
	}
	return nil
}

// valueError keeps the value, since the decoder gives no position for one that lacks its quotes.
type valueError struct{ text, problem string }

func (e *valueError) Error() string { return fmt.Sprintf("%q %s", e.text, e.problem) }
