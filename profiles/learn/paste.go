package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"rouse/profiles"
	"rouse/screen"
)

// No Enter is pressed in a lesson, so the least gap cannot be measured. This is above that of every CLI that was.
const enterGap = 250 * time.Millisecond

// Paste is a test paste, and the screen that it led to.
type Paste struct {
	Text   string
	Screen *screen.Screen
}

// The short text has as few lines as any envelope. The long one's counts all differ, and are too large to be a serial number.
func shortText() string {
	return "[rouse test] from rouse: this is only a test of pasting.\nIt is never sent.\n\n[rouse test ends] It will be erased\nin a moment, by\nROUSE_END"
}

func longText() string {
	return strings.Repeat("This is only a test of pasting, and it is never sent.\n", 42) + "ROUSE_END"
}

// padded returns the short text at the lengths from which CLIs are apt to collapse a paste.
func padded() (texts []string) {
	for _, length := range []int{1001, len(longText())} {
		texts = append(texts, fmt.Sprintf("%-*s", length, shortText()))
	}
	return texts
}

// paste is a profile's [paste] table.
type paste struct {
	EnterGap string `toml:"enter_gap,omitempty"`
	Token    string `toml:"token,omitempty"`
	Counts   string `toml:"counts,omitempty"`
	PadTo    int    `toml:"pad_to,omitempty"`
}

func (p paste) String() string {
	data, _ := toml.Marshal(p)
	return "\n[paste]\n" + string(data)
}

// holds reports whether the profile sees that the input holds what it would have pasted for the short text.
func (paste) holds(p *profiles.Profile, pastes []Paste) bool {
	return slices.ContainsFunc(pastes, func(paste Paste) bool {
		return paste.Text == p.Paste(shortText()) && p.Holds(paste.Screen, paste.Text)
	})
}

// findPaste finds the token for a long paste, and how to be sure of getting one: text that is shown whole may scroll.
func (d *learner) findPaste() error {
	d.paste = paste{EnterGap: enterGap.String()}
	if d.Base != nil && d.Base.EnterGap > enterGap {
		d.paste.EnterGap = d.Base.EnterGap.String()
	}
	if len(d.Pastes) == 0 {
		return nil
	}
	long := d.Pastes[0]
	d.paste.Token, d.paste.Counts = token(d.try().Read(long.Screen).Input, long.Text)
	collapsed := func(p Paste) bool {
		pattern, counts := token(d.try().Read(p.Screen).Input, p.Text)
		return pattern != "" && counts == d.paste.Counts
	}
	i := slices.IndexFunc(d.Pastes[1:], collapsed)
	if i >= 0 && d.Pastes[i+1].Text != shortText() {
		d.paste.PadTo = len(d.Pastes[i+1].Text)
	}
	if d.paste.Token != "" {
		d.Found = append(d.Found, fmt.Sprintf("a long paste shows as %q, which counts %s", d.try().Read(long.Screen).Input, d.paste.Counts))
	}
	if i < 0 {
		d.Limits = append(d.Limits, "A message that does not fit in the input may scroll. rouse then leaves it for you to submit, as uncertain.")
	}

	// One row of input does not show how it grows.
	plain := d.input
	nearest, boxed := plain, plain
	nearest.EndLowest, boxed.Bar = false, &bar{}
	for _, d.input = range []input{plain, nearest, boxed} {
		if d.paste.holds(d.try(textRule().String()), d.Pastes) {
			return nil
		}
	}
	d.input = plain
	return nil // prove says what is wrong.
}

// token returns a pattern for what the input shows in place of text, if that is one short row with a count of it.
func token(shown, text string) (pattern, counts string) {
	const longest = 80
	if shown = strings.Join(strings.Fields(shown), " "); len(shown) > longest {
		return "", ""
	}
	breaks := strings.Count(text, "\n")
	units := map[int]string{breaks: "breaks", breaks + 1: "lines", utf8.RuneCountInString(text): "characters"}
	for _, at := range slices.Backward(regexp.MustCompile(`\d+`).FindAllStringIndex(shown, -1)) {
		if n, _ := strconv.Atoi(shown[at[0]:at[1]]); units[n] != "" {
			return literal(shown[:at[0]]) + `(\d+)` + literal(shown[at[1]:]), units[n]
		}
	}
	return "", ""
}
