package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Glyph starts the input's first row. A no-break space follows it, as in Claude Code.
const Glyph = "»"

const (
	spinner = `|/-\`
	faint   = "2"
	indent  = 2
)

// render returns the bytes that draw the whole screen:
//
//	stand-in backend
//	> an earlier prompt
//	• its answer
//	──────────────────────
//	» the input
//	──────────────────────
//	  ready · CONVERSATION
//
// The input follows the transcript, so a tall pane is blank at the bottom, and a short one loses its top.
func (s *session) render(cols, rows int) string {
	header := "stand-in " + s.remote.Name
	if s.script.Animate {
		header += " " + s.spin()
	}
	lines := append([]string{style("1", runewidth.Truncate(header, cols, "")), ""}, s.history(cols, rows)...)
	if s.script.Banner != "" {
		lines = append(lines, wrap(s.script.Banner, cols)...)
	}

	x, y := 0, -1
	switch {
	case s.starting:
		lines = append(lines, wrap("Starting…", cols)...)
	case s.script.Dialog != "":
		lines = append(lines, wrap(s.script.Dialog, cols)...)
	default:
		rule, status := style(faint, strings.Repeat("─", cols)), "ready"
		if s.working != nil {
			status = "working " + s.spin()
		}
		var box []string
		box, x, y = s.box(cols)
		y += len(lines) + 1
		footer := runewidth.Truncate("  "+cmp.Or(s.script.Status, status)+" · "+s.conversation, cols, "")
		lines = slices.Concat(lines, []string{rule}, box, []string{rule, footer})
	}

	lost := max(0, len(lines)-rows)
	var b strings.Builder
	b.WriteString("\x1b[?25l")
	for row, line := range lines[lost:] {
		fmt.Fprintf(&b, "\x1b[%dH\x1b[K%s", row+1, line)
	}
	if len(lines) < rows {
		b.WriteString("\r\n\x1b[J")
	}
	if y >= lost {
		fmt.Fprintf(&b, "\x1b[%d;%dH\x1b[?25h", y-lost+1, x+1)
	}
	return b.String()
}

func (s *session) spin() string { return string(spinner[s.frame%len(spinner)]) }

// history returns the end of the transcript, at least as much as fits.
func (s *session) history(cols, rows int) (lines []string) {
	for _, e := range slices.Backward(s.entries) {
		if len(lines) >= rows {
			break
		}
		mark, colour := "• ", "32"
		switch e.Role {
		case "user":
			mark, colour = "> ", "36"
		case "error":
			mark, colour = "■ ", "31"
		}
		block := wrap(e.Text, cols-indent)
		for i, line := range block {
			block[i], mark = style(colour, mark+line), "  "
		}
		lines = slices.Concat(block, []string{""}, lines)
	}
	return lines
}

// box returns the input's rows, and the cursor's place among them.
func (s *session) box(cols int) (lines []string, x, y int) {
	var shown strings.Builder
	before := ""
	for i, p := range s.input.pieces {
		shown.WriteString(p.shown)
		if i < s.input.cursor {
			before = shown.String()
		}
	}
	upTo := wrap(before, cols-indent)
	x, y = indent+runewidth.StringWidth(upTo[len(upTo)-1]), len(upTo)-1

	colour := "39"
	if s.script.DraftColour != 0 {
		colour = fmt.Sprintf("38;5;%d", s.script.DraftColour)
	}
	lines = wrap(shown.String(), cols-indent)
	room := cols - indent - runewidth.StringWidth(lines[len(lines)-1])
	mark := cmp.Or(s.script.Glyph, Glyph) + "\u00a0"
	for i, line := range lines {
		lines[i], mark = mark+style(colour, line), "  "
	}
	lines[len(lines)-1] += style(faint, runewidth.Truncate(s.script.Ghost, max(0, room), ""))
	return lines, x, y
}

func wrap(text string, width int) []string {
	return strings.Split(runewidth.Wrap(strings.ReplaceAll(text, "\t", " "), max(1, width)), "\n")
}

func style(sgr, text string) string { return "\x1b[" + sgr + "m" + text + "\x1b[m" }
