package learn

import (
	"fmt"
	"strings"
	"testing"

	"rouse/profiles"
	"rouse/screen"
)

const cols = 60

// look draws an invented CLI: what was said, the input's rows with the cursor after the last, and whether a turn runs.
type look func(said string, input []string, busy bool) (rows []string, x, y int)

func (draw look) screen(said, input string, busy bool) *screen.Screen {
	rows, x, y := draw(said, strings.Split(input, "\n"), busy)
	return screen.Parse(screen.Capture{ANSI: strings.Join(rows, "\n"), Cols: cols, Rows: 60, CursorX: x, CursorY: y, CursorVisible: true})
}

func (draw look) lesson() *Lesson {
	return &Lesson{
		Name: "new", Program: "new",
		Idle:   []*screen.Screen{draw.screen("Welcome", "", false), draw.screen("It is done", "", false)},
		Draft:  []*screen.Screen{draw.screen("Welcome", "ponder", false)},
		Busy:   []*screen.Screen{draw.screen("ponder", "", true)},
		Pastes: []Paste{{longText(), draw.screen("", longText(), false)}, {shortText(), draw.screen("", shortText(), false)}},
	}
}

func boxed(said string, input []string, busy bool) (rows []string, x, y int) {
	rows = []string{said, "╭" + strings.Repeat("─", cols-2) + "╮"}
	for i, line := range input {
		rows = append(rows, fmt.Sprintf("│ %-2s%-*s│", map[bool]string{true: ">"}[i == 0], cols-5, line))
	}
	status := map[bool]string{true: "crunching", false: "standby"}[busy]
	return append(rows, "╰"+strings.Repeat("─", cols-2)+"╯", "  "+status), 4 + len(input[len(input)-1]), len(input) + 1
}

// repl has no frame and no footer, and a number in its prompt.
func repl(said string, input []string, busy bool) (rows []string, x, y int) {
	prompt := fmt.Sprintf("[dev] %d%% > ", len(said)*13)
	if busy {
		return []string{prompt + said, "", "⠋ Thinking..."}, 13, 2
	}
	rows = append([]string{said, prompt + input[0]}, input[1:]...)
	return rows, len(rows[len(rows)-1]), len(rows) - 1
}

// unframed has its footer directly under the input, and a placeholder with no style.
func unframed(said string, input []string, busy bool) (rows []string, x, y int) {
	x, y = 3+len(input[len(input)-1]), len(input)
	if x == 3 && y == 1 {
		input = []string{"Say something"}
	}
	rows = []string{said, "'» " + strings.Join(input, "\n   ")}
	return append(rows, map[bool]string{true: "Ctrl+C to stop", false: "send with Enter"}[busy]), x, y
}

func TestLooksThatNoBundledCLIHas(t *testing.T) {
	for name, draw := range map[string]look{"boxed": boxed, "repl": repl, "unframed": unframed} {
		lesson := draw.lesson()
		lesson.Pastes[1].Screen = draw.screen("", strings.Replace(shortText(), ": this is only", ": this is\nonly", 1), false) // wrapped
		result, err := lesson.Derive()
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		p, err := profiles.Parse("new.toml", result.Source)
		if err != nil {
			t.Fatal(err)
		}
		const message = "[rouse abc] from a\n\n> quoted\nROUSE_END"
		for want, s := range map[profiles.State]*screen.Screen{
			profiles.Idle:    draw.screen("Something else entirely", "", false),
			profiles.Draft:   draw.screen("Hello", "x", false),
			profiles.Busy:    draw.screen("another prompt", "", true),
			profiles.Limited: draw.screen("You've hit your usage limit", "", false),
		} {
			if v := p.Read(s); v.State != want || want == profiles.Busy && v.Input != "" {
				t.Errorf("%s: %s reads as %+v", name, want, v)
			}
		}
		if !p.Holds(draw.screen("Hello", message, false), message) || p.Holds(draw.screen("Hello", message+" and more", false), message) {
			t.Errorf("%s: it cannot tell whether the input holds a message alone", name)
		}
		if got := p.Escape("@file $skill"); got != `\@file $\skill` {
			t.Errorf("%s: escaped as %s", name, got)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	for want, spoil := range map[string]func(*Lesson){
		"tells the turn from an idle screen":   func(l *Lesson) { l.Busy = []*screen.Screen{look(boxed).screen("Streamed words", "", false)} },
		"tells the dialog from an idle screen": func(l *Lesson) { l.Dialog = l.Idle },
		"shows no text in the draft":           func(l *Lesson) { l.Draft = l.Idle },
		"the input must be empty each time":    func(l *Lesson) { l.Idle[0] = l.Draft[0] },
		"could never press Enter":              func(l *Lesson) { l.Pastes[1].Screen = look(boxed).screen("", "[pasted]", false) },
		"no prompt mark":                       func(l *Lesson) { l.Idle[1] = screen.Parse(screen.Capture{Cols: 9, Rows: 9, CursorVisible: true}) },
		"the busy sample mine.json": func(l *Lesson) {
			l.Known = []profiles.Sample{{Path: "mine.json", Want: profiles.Busy, Screen: l.Idle[0]}}
		},
	} {
		lesson := look(boxed).lesson()
		lesson.Pastes[1].Screen = look(boxed).screen("", strings.Replace(shortText(), " is only", " is\nonly", 1), false)
		spoil(lesson)
		if _, err := lesson.Derive(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A grant's content may look like TOML's own tables.
func TestSplitKeepsEveryBundledProfileWhole(t *testing.T) {
	for _, p := range profiles.Open("").All() {
		var joined strings.Builder
		for _, b := range split(p.Source) {
			if joined.WriteString(b.text); b.key == "rule" {
				t.Errorf("%s: a string was cut", p.Name)
			}
		}
		if got, want := len(split(p.Source).rules()), strings.Count(string(p.Source), "[[rules]]"); got != want || joined.String() != string(p.Source)+"\n" {
			t.Errorf("%s: %d rules of %d, or the text changed", p.Name, got, want)
		}
	}
}
