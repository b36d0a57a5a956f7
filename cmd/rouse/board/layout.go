package board

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"rouse/internal/text"
)

const (
	margin    = " "
	minWidth  = 30
	minHeight = 5
)

// style is the parameters of an SGR sequence. The colours are the terminal's own, and those that read on
// both light and dark. Nothing is said by colour alone.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	reverse   style = "7"
	alarm     style = "1;31"
	good      style = "32"
	attention style = "1;35"
	working   style = "36"
)

func (s style) of(words string) string {
	if s == plain || words == "" {
		return words
	}
	return "\x1b[" + string(s) + "m" + words + "\x1b[m"
}

func (s style) each(lines []string) []string {
	for i, line := range lines {
		lines[i] = s.of(line)
	}
	return lines
}

func columns(s string) int { return ansi.StringWidthWc(s) }

func cut(s string, width int) string { return ansi.TruncateWc(s, max(0, width), "…") }

// pad makes s exactly width columns wide.
func pad(s string, width int) string {
	s = cut(s, width)
	return s + strings.Repeat(" ", max(0, width-columns(s)))
}

// spread puts right at the end of the line, and cuts left to make room.
func spread(left, right string, width int) string {
	return pad(left, width-columns(right)-1) + " " + right
}

// wrap breaks anyone's text into harmless lines, at spaces where it can, and drops none of it.
func wrap(s string, width int) []string {
	s = strings.ReplaceAll(text.Clean(s), "\t", "    ")
	return strings.Split(ansi.HardwrapWc(ansi.WrapWc(s, width, ""), width, true), "\n")
}

// few is wrap, for what must leave room for the rest of the screen.
func few(s string, width int) []string {
	const most = 3
	lines := wrap(s, width)
	return lines[:min(len(lines), most)]
}

// fill makes lines exactly height long.
func fill(lines []string, height int) []string {
	filled := make([]string, max(0, height))
	copy(filled, lines)
	return filled
}

func rule(title string, width int) string {
	if title != "" {
		title = faint.of("─ ") + cut(title, width-4) + " "
	}
	return title + faint.of(strings.Repeat("─", max(0, width-columns(title))))
}

// legend lays the keys out on as many lines as they need.
func legend(actions []action, width int) []string {
	var lines []string
	for _, a := range actions {
		entry := bold.of(a.key) + " " + a.label
		if last := len(lines) - 1; last >= 0 && columns(lines[last])+2+columns(entry) <= width {
			lines[last] += "  " + entry
		} else {
			lines = append(lines, entry)
		}
	}
	return lines
}

// scroll applies a key that moves through count things, of which page are in view.
func scroll(key string, at, page, count int) (int, bool) {
	switch key {
	case "j", "down":
		at++
	case "k", "up":
		at--
	case "space", "pgdown", "ctrl+f", "ctrl+d":
		at += page
	case "b", "pgup", "ctrl+u":
		at -= page
	case "g", "home":
		at = 0
	case "G", "end":
		at = count
	default:
		return at, false
	}
	return max(0, min(at, count-1)), true
}

// window returns the first of count things to show in height rows, so that the one at is in view.
func window(at, height, count int) int { return max(0, min(at-height/2, count-height)) }
