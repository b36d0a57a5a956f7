package profiles

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"rouse/screen"
)

const (
	maxPad = 1 << 16
	// escapeContext is how many bytes an escape sees to its right. To its left it sees one character.
	escapeContext = 128
)

type pasteSpec struct {
	EnterGap duration   `toml:"enter_gap"`
	PadTo    int        `toml:"pad_to"`
	Token    pattern    `toml:"token"`
	Counts   word[unit] `toml:"counts"`
}

type unit string

func (unit) choices() string { return "characters, lines, breaks" }

func (u unit) count(text string) int {
	switch u {
	case "lines":
		return strings.Count(text, "\n") + 1
	case "breaks":
		return strings.Count(text, "\n")
	}
	return utf8.RuneCountInString(text)
}

// escape replaces Text with With, where the text around it would make the CLI act on it.
type escape struct {
	Text   string  `toml:"text"`
	With   string  `toml:"with"`
	Left   pattern `toml:"left"`
	Right  pattern `toml:"right"`
	Unless pattern `toml:"unless"`
}

// Escape changes what the CLI would act on, such as a file mention, so that it stays text.
func (p *Profile) Escape(text string) string {
	for _, e := range p.spec.Escapes {
		text = e.apply(text)
	}
	return text
}

func (e *escape) apply(text string) string {
	var out strings.Builder
	for at := 0; ; {
		i := strings.Index(text[at:], e.Text)
		if i < 0 {
			return out.String() + text[at:]
		}
		out.WriteString(text[at : at+i])
		_, size := utf8.DecodeLastRuneInString(text[:at+i])
		left := text[at+i-size : at+i]
		at += i + len(e.Text)
		right := text[at:min(at+escapeContext, len(text))]
		if e.Left.allows(left) && e.Right.allows(right) && !e.Unless.matches(right) {
			out.WriteString(e.With)
		} else {
			out.WriteString(e.Text)
		}
	}
}

// Paste returns the bytes to paste for an envelope.
func (p *Profile) Paste(envelope string) string {
	return envelope + strings.Repeat(" ", max(p.spec.Paste.PadTo-utf8.RuneCountInString(envelope), 0))
}

// Holds reports whether Enter would now submit what was pasted, and nothing else.
func (p *Profile) Holds(s *screen.Screen, pasted string) bool {
	if _, ok := p.unreadable(s); ok {
		return false
	}
	v := p.view(s)
	if r := p.match(v, Limited); r == nil || !r.Submits {
		return false
	}
	input, paste := v.text("input"), &p.spec.Paste
	if shown := visible(input); shown != "" && shown == visible(pasted) {
		return true
	}
	if paste.Token.Regexp == nil {
		return false
	}
	input = oneLine(input)
	m := paste.Token.FindStringSubmatch(input)
	return m != nil && m[0] == input && m[1] == strconv.Itoa(paste.Counts.value.count(pasted))
}

// visible leaves out white space, which wrapping changes, and characters that take no cell.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || screen.Width(r) == 0 {
			return -1
		}
		return r
	}, text)
}
