package learn

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"rouse/internal/text"
	"rouse/profiles"
	"rouse/screen"
)

const (
	frames    = 4 // For each state, so that what moves is told from what stays.
	frameGap  = 150 * time.Millisecond
	stillTime = 500 * time.Millisecond // A screen that has not changed for this long has taken in what was typed.
	echoTime  = 10 * time.Second
)

// Pane is the CLI that is being shown.
type Pane interface {
	Look() (*screen.Screen, error)
	Paste(text string) error
	Press(keys string) error
}

// Guide leads a person through a lesson, with plain prompts.
type Guide struct {
	Pane Pane
	In   *bufio.Reader
	Out  io.Writer
}

var errSkipped = errors.New("skipped")

// Fill adds to a lesson what the person shows, and what the test pastes look like.
func (g Guide) Fill(l *Lesson) error {
	fmt.Fprint(g.Out, `Bring the CLI into each state, then press Enter here. If you cannot reach
its pane, as from a popup, work it from here: "type TEXT" types, "key enter"
presses a key (also esc, tab, up, down, backspace, ctrl-u), "look" shows it.
`)
	for i, step := range []struct {
		ask      string
		into     *[]*screen.Screen
		optional bool
	}{
		{"Idle: an empty input, with nothing running.", &l.Idle, false},
		{"A draft: type a prompt that takes ten seconds or so, but do not send it.", &l.Draft, false},
		{"A turn: send it, and press Enter here while the CLI is still working.", &l.Busy, false},
		{"Idle again: wait until it has finished.", &l.Idle, false},
		{`A dialog: open a permission prompt, or a menu ("skip" if it has none).`, &l.Dialog, true},
		{"Idle once more: close it. rouse then pastes test text, and erases it unsent.", &l.Idle, false},
	} {
		err := g.ask(fmt.Sprintf("%d/6 %s", i+1, step.ask), step.optional)
		if errors.Is(err, errSkipped) {
			continue
		}
		for n := 0; n < frames && err == nil; n++ {
			var s *screen.Screen
			s, err = g.Pane.Look()
			*step.into = append(*step.into, s)
			time.Sleep(frameGap)
		}
		if err != nil {
			return err
		}
	}
	return g.tryPastes(l)
}

// ask waits for an empty line, and meanwhile relays what the person wants typed.
func (g Guide) ask(question string, optional bool) error {
	fmt.Fprintf(g.Out, "\n%s\n", question)
	for {
		fmt.Fprint(g.Out, "[Enter] ")
		line, err := g.In.ReadString('\n')
		if err != nil {
			return errors.New("the input ended before the lesson did, so nothing was changed")
		}
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch verb = strings.ToLower(verb); {
		case verb == "":
			return nil
		case verb == "skip" && optional:
			return errSkipped
		case verb == "type" && rest != "":
			err = g.Pane.Press(text.Line(rest))
		case verb == "key" && keyBytes(rest) != "":
			err = g.Pane.Press(keyBytes(rest))
		case verb != "look":
			fmt.Fprintln(g.Out, `Press Enter alone to go on, or say "type TEXT", "key NAME" or "look". Ctrl-C stops.`)
			continue
		}
		if err == nil {
			err = g.show()
		}
		if err != nil {
			return err
		}
	}
}

func keyBytes(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if letter, ok := strings.CutPrefix(name, "ctrl-"); ok && len(letter) == 1 && letter[0] >= 'a' && letter[0] <= 'z' {
		return string(rune(letter[0] - 'a' + 1))
	}
	return map[string]string{
		"enter": "\r", "esc": "\x1b", "tab": "\t", "backspace": "\x7f", "up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	}[name]
}

// show prints the bottom of the pane.
func (g Guide) show() error {
	const rows, columns = 8, 72
	time.Sleep(stillTime)
	s, err := g.Pane.Look()
	if err != nil {
		return err
	}
	lines := slices.DeleteFunc(slices.Clone(s.Lines()), func(line string) bool { return line == "" })
	for _, line := range lines[max(len(lines)-rows, 0):] {
		fmt.Fprintln(g.Out, "  |", text.Brief(line, columns))
	}
	return nil
}

// tryPastes pastes nothing unless the screens so far give rules by which the pane is idle now.
func (g Guide) tryPastes(l *Lesson) error {
	result, err := l.Derive()
	if err != nil {
		return err
	}
	p, err := profiles.Parse(l.Name+".toml", result.Source)
	if err != nil {
		return err
	}
	fmt.Fprintln(g.Out, "\nTrying pastes; please leave the pane alone.")
	collapses := false
	for i, pasted := range append([]string{longText(), shortText()}, padded()...) {
		s, err := g.tryPaste(p, pasted)
		if err != nil {
			return err
		}
		l.Pastes = append(l.Pastes, Paste{pasted, s})
		pattern, _ := token(p.Read(s).Input, pasted)
		if i == 0 {
			collapses = pattern != ""
		} else if !collapses || pattern != "" {
			break
		}
	}
	return nil
}

func (g Guide) tryPaste(p *profiles.Profile, pasted string) (*screen.Screen, error) {
	idle := func(s *screen.Screen) bool { return p.Read(s).State == profiles.Idle }
	if s, err := g.await(p, idle); err != nil {
		return nil, err
	} else if v := p.Read(s); !idle(s) {
		return nil, fmt.Errorf("by the rules so far the pane is %s (%s), so nothing was pasted into it", v.State, v.Reason)
	}
	if err := g.Pane.Paste(pasted); err != nil {
		return nil, err
	}
	shown, err := g.await(p, func(s *screen.Screen) bool { return !idle(s) })
	if err != nil {
		return nil, err
	}
	// A token may go with one key, and the rest must not land in an empty input, where they may mean something.
	for s, left := shown, len(pasted); !p.Empty(s); {
		v := p.Read(s)
		if left <= 0 || v.State == profiles.Busy || v.State == profiles.Dialog {
			return shown, g.ask("Please clear the input.", false)
		}
		keys := 1
		if pattern, _ := token(v.Input, pasted); pattern == "" || s != shown {
			keys = max(len([]rune(v.Input)), 20)
		}
		if v.Input == "" && left == len(pasted) {
			keys = left // It has scrolled out of view.
		}
		if err := g.Pane.Press(strings.Repeat("\x7f", keys)); err != nil {
			return nil, err
		}
		before := s
		left -= keys
		if s, err = g.await(p, func(s *screen.Screen) bool { return s.Capture != before.Capture }); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// await returns the screen once it is as wanted and its input has stopped changing, or as it is when time is up.
func (g Guide) await(p *profiles.Profile, wanted func(*screen.Screen) bool) (*screen.Screen, error) {
	input, since := "", time.Now()
	for deadline := since.Add(echoTime); ; time.Sleep(frameGap / 3) {
		s, err := g.Pane.Look()
		if err != nil {
			return nil, err
		}
		if now := p.Read(s).Input; now != input || !wanted(s) {
			input, since = now, time.Now()
		}
		if time.Since(since) > stillTime || time.Now().After(deadline) {
			return s, nil
		}
	}
}
