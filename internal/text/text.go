// Package text makes other people's words harmless to terminals.
package text

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Clean removes what could steer a terminal or reorder what a person reads: control characters other than
// newline and tab, and direction overrides. Every kind of line end becomes a newline.
// Mail is shown and typed through this one function, so what is approved is what is typed.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case r < unicode.MaxASCII && r >= ' ':
			return r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		case r >= 0xE0000 && r <= 0xE007F:
			// Tag characters spell text that a model reads and a person cannot see.
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line is Clean on a single line.
func Line(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}

// Brief is Line, cut to at most width columns.
func Brief(s string, width int) string {
	const bytesPerColumn = 16
	s = strings.TrimSpace(s)
	if len(s) > width*bytesPerColumn {
		s = strings.ToValidUTF8(s[:width*bytesPerColumn], "") + "…"
	}
	return runewidth.Truncate(Line(s), width, "…")
}

// Age gives a duration in its largest whole unit, such as "4m".
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Shell quotes s as one word of a POSIX shell, where it needs quoting.
func Shell(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+:,"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Suggest returns `; did you mean "x"?` for the known word nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	best, least := "", min(3, len(word))
	for _, k := range known {
		if d := distance(strings.ToLower(word), strings.ToLower(k)); d < least {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
