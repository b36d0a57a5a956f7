package standin

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// A longer paste shows as a token, as in the real CLIs.
	maxShownRunes = 1000
	maxShownLines = 12
)

// piece is one character of the input, or one collapsed paste.
type piece struct{ text, shown string }

// input is the text that has been typed and not yet submitted.
type input struct {
	pieces []piece
	cursor int
}

func (in *input) insert(p piece) {
	in.pieces = slices.Insert(in.pieces, in.cursor, p)
	in.cursor++
}

func (in *input) text() string {
	var b strings.Builder
	for _, p := range in.pieces {
		b.WriteString(p.text)
	}
	return b.String()
}

// take acts on every whole key and paste that has come, however the reads split them.
func (s *session) take(data []byte) {
	s.pending = append(s.pending, data...)
	if string(s.pending) == "\x1b" && s.script.ReadSize == 0 {
		s.pending = nil
		s.interrupt()
	}
	for n := nextKey(s.pending); n > 0; n = nextKey(s.pending) {
		s.press(string(s.pending[:n]))
		s.pending = s.pending[n:]
	}
}

// nextKey returns the length of the first key or paste, or 0 if it is not yet whole.
func nextKey(data []byte) int {
	switch {
	case bytes.HasPrefix(data, []byte(pasteStart)):
		if end := bytes.Index(data, []byte(pasteEnd)); end >= 0 {
			return end + len(pasteEnd)
		}
	case bytes.HasPrefix(data, []byte("\x1b[")):
		if final := bytes.IndexFunc(data[2:], func(r rune) bool { return r >= '@' }); final >= 0 {
			return final + 3
		}
	case utf8.FullRune(data) && string(data) != "\x1b":
		_, size := utf8.DecodeRune(data)
		return size
	}
	return 0
}

func (s *session) press(key string) {
	switch {
	case key == "\r" && (s.script.Dialog != "" || s.working != nil):
		s.log(Event{Kind: Intruded, Text: s.input.text()})
	case s.script.Dialog != "":
	case strings.HasPrefix(key, pasteStart):
		s.paste(strings.ReplaceAll(key[len(pasteStart):len(key)-len(pasteEnd)], "\r", "\n"))
	case key == "\r":
		s.enter()
	case key == "\x01": // Ctrl-A
		s.input.cursor = 0
	case key == "\x15": // Ctrl-U
		s.input = input{}
	case key == "\x03", key == "\x04": // Ctrl-C, Ctrl-D
		s.script.Exit = true
	case key == "\x7f" && s.input.cursor > 0:
		s.input.cursor--
		s.input.pieces = slices.Delete(s.input.pieces, s.input.cursor, s.input.cursor+1)
	case key == "\n", key[0] >= ' ' && key != "\x7f":
		s.input.insert(piece{key, key})
	}
}

func (s *session) paste(text string) {
	if runes := utf8.RuneCountInString(text); runes > maxShownRunes || strings.Count(text, "\n") >= maxShownLines {
		s.input.insert(piece{text, fmt.Sprintf("[Pasted %d characters]", runes)})
	} else {
		for _, r := range text {
			s.input.insert(piece{string(r), string(r)})
		}
	}
	s.pastedAt = time.Now()
	if s.script.OnPaste != nil {
		s.script = *s.script.OnPaste
	}
	s.log(Event{Kind: Pasted, Text: text})
}

func (s *session) enter() {
	switch prompt := cmp.Or(s.input.text(), s.script.Ghost); {
	case time.Since(s.pastedAt) < s.script.EnterGuard:
		s.input.insert(piece{"\n", "\n"})
	case s.script.DropEnters > 0:
		s.script.DropEnters--
	case prompt == "/new":
		s.input, s.conversation, s.entries, s.prompts = input{}, newID(), nil, 0
		s.announce()
	case prompt != "":
		work, done := s.begin(prompt), make(chan outcome, 1)
		s.input, s.working = input{}, done
		go func() { done <- work() }()
	}
}

func (s *session) interrupt() {
	if s.working != nil {
		s.working = nil
		s.end(outcome{last: entry{"assistant", "Interrupted."}})
	}
}
