package profiles

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"rouse/screen"
)

// condition is one test of a screen: a fact, or a pattern in a region.
type condition struct {
	Is    word[fact]   `toml:"is"`
	Not   word[fact]   `toml:"not"`
	In    word[region] `toml:"in"`
	Last  int          `toml:"last"`
	Has   pattern      `toml:"has"`
	Lacks pattern      `toml:"lacks"`
	Style []style      `toml:"style"`
}

type region string

func (region) choices() string {
	return "screen, title, above, turn, tail, frame, prompt, input, below"
}

type fact string

func (fact) choices() string { return "input, focused, home, empty, ghost, cursor, margin, alternate" }

// describe says what is the case when the fact has the given value.
func (f fact) describe(value bool) string {
	no, yes := "", ""
	switch f {
	case "input":
		no, yes = "no input is on the screen", "an input is on the screen"
	case "focused":
		no, yes = "the cursor is outside the input", "the cursor is in the input"
	case "home":
		no, yes = "the cursor is not at the start of the input", "the cursor is at the start of the input"
	case "empty":
		no, yes = "the input is not empty", "the input is empty"
	case "ghost":
		no, yes = "the input shows no placeholder", "the input shows a placeholder"
	case "cursor":
		no, yes = "the cursor is hidden", "the cursor is visible"
	case "margin":
		no, yes = "the cursor is not in the first column", "the cursor is in the first column"
	case "alternate":
		no, yes = "the alternate screen is off", "the alternate screen is on"
	}
	if value {
		return yes
	}
	return no
}

// style is a named look, or a palette index.
type style struct{ word[look] }

type look string

func (look) choices() string { return "plain, dim, grey, coloured, bold, italic, reverse" }

func (s *style) UnmarshalText(text []byte) error {
	if n, err := strconv.ParseUint(string(text), 10, 8); err == nil {
		s.value = look(strconv.FormatUint(n, 10))
		return nil
	}
	return s.word.UnmarshalText(text)
}

func (s style) String() string { return string(s.value) }

func plain(c screen.Cell) bool { return c.FG == screen.DefaultColour && !c.Dim }

// styled reports whether the cell has any of the styles.
func styled(c screen.Cell, styles []style) bool {
	return slices.ContainsFunc(styles, func(s style) bool {
		switch s.value {
		case "plain":
			return plain(c)
		case "dim":
			return c.Dim
		case "grey":
			return c.FG.Grey()
		case "coloured":
			return c.FG != screen.DefaultColour
		case "bold":
			return c.Bold
		case "italic":
			return c.Italic
		case "reverse":
			return c.Reverse
		}
		return s.String() == strconv.Itoa(int(c.FG))
	})
}

func checkConditions(conditions []condition) (problem string) {
	for _, c := range conditions {
		tests := 0
		for _, set := range []bool{c.Is.value != "", c.Not.value != "", c.Has.Regexp != nil, c.Lacks.Regexp != nil} {
			if set {
				tests++
			}
		}
		isFact := c.Is.value != "" || c.Not.value != ""
		switch {
		case tests != 1:
			return "a condition takes exactly one of is, not, has and lacks"
		case isFact && (c.In.value != "" || c.Last != 0 || len(c.Style) > 0):
			return "is and not take no other key"
		case !isFact && c.In.value == "":
			return "has and lacks need a region, such as in = \"below\""
		case c.Last < 0:
			return "last must not be negative"
		case c.In.value == "title" && len(c.Style) > 0:
			return "the title has no style"
		}
	}
	return ""
}

// rows returns what the condition reads. Blank rows are left out, so that patterns need not allow for spacing.
func (c *condition) rows(v *view) []row {
	if c.In.value == "" {
		return v.regions["input"]
	}
	rows := drawn(v.regions[c.In.value])
	if c.Last > 0 {
		rows = rows[max(len(rows)-c.Last, 0):]
	}
	return rows
}

func (c *condition) holds(v *view) bool {
	switch {
	case c.Is.value != "":
		return v.facts[c.Is.value]
	case c.Not.value != "":
		return !v.facts[c.Not.value]
	case c.Has.Regexp != nil:
		return c.finds(c.Has, c.rows(v))
	}
	return !c.finds(c.Lacks, c.rows(v))
}

// failure says why the condition does not hold.
func (c *condition) failure() string {
	styles := ""
	if len(c.Style) > 0 {
		styles = fmt.Sprintf(" in style %v", c.Style)
	}
	switch {
	case c.Is.value != "":
		return c.Is.value.describe(false)
	case c.Not.value != "":
		return c.Not.value.describe(true)
	case c.Has.Regexp != nil:
		return fmt.Sprintf("region %s lacks '%s'%s", c.In.value, c.Has.source, styles)
	}
	return fmt.Sprintf("region %s has '%s'%s", c.In.value, c.Lacks.source, styles)
}

// finds looks for a match whose first group, or whole text if it has none, is in the condition's style.
func (c *condition) finds(p pattern, rows []row) bool {
	text := join(rows)
	if len(c.Style) == 0 {
		return p.MatchString(text)
	}
	return slices.ContainsFunc(p.FindAllStringSubmatchIndex(text, -1), func(m []int) bool {
		if len(m) > 2 && m[2] >= 0 {
			m = m[2:]
		}
		return spanStyled(rows, m[0], m[1], c.Style)
	})
}

// spanStyled checks the visible characters between two byte offsets of the joined rows.
func spanStyled(rows []row, from, to int, styles []style) bool {
	start := 0
	for _, r := range rows {
		at := start
		if start += len(r.text) + 1; start <= from {
			continue
		}
		for _, c := range r.cells {
			if at >= to {
				return true
			}
			if c.Rune == 0 {
				continue
			}
			if at >= from && !unicode.IsSpace(c.Rune) && !styled(c, styles) {
				return false
			}
			if at += utf8.RuneLen(c.Rune); at >= start-1 {
				break
			}
		}
	}
	return true
}

// firstFailed returns the index of the first condition that does not hold, or -1.
func (v *view) firstFailed(conditions []condition) int {
	return slices.IndexFunc(conditions, func(c condition) bool { return !c.holds(v) })
}

func (v *view) all(conditions []condition) bool { return v.firstFailed(conditions) < 0 }

func (v *view) any(conditions []condition) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.holds(v) })
}

// oneLine undoes wrapping.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
