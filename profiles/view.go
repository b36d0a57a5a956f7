package profiles

import (
	"slices"
	"strings"
	"unicode"

	"rouse/screen"
)

// inputSpec says how to find the input, and what in it is not typed text.
type inputSpec struct {
	MinCols   int         `toml:"min_cols"`
	MinRows   int         `toml:"min_rows"`
	Prompt    pattern     `toml:"prompt"`
	Top       pattern     `toml:"top"`
	End       pattern     `toml:"end"`
	EndLowest bool        `toml:"end_lowest"`
	Column    int         `toml:"column"`
	Margin    pattern     `toml:"margin"`
	Drawn     bool        `toml:"drawn_cursor"`
	Ghost     []style     `toml:"ghost"`
	GhostWhen []condition `toml:"ghost_when"`
	Noise     pattern     `toml:"noise"`
	Notice    pattern     `toml:"notice"`
	Mode      pattern     `toml:"mode"`
}

// turnSpec says where the last turn is among the rows above the input, and how it ended.
type turnSpec struct {
	Start   pattern     `toml:"start"`
	End     pattern     `toml:"end"`
	Failed  []condition `toml:"failed"`
	Stopped []condition `toml:"stopped"`
}

// row is a row of the screen, or the part of one that lies in a region.
type row struct {
	y     int // -1 for text that is not on the screen.
	cells []screen.Cell
	text  string
}

// view is a screen cut into the regions that conditions read.
type view struct {
	*screen.Screen
	regions map[region][]row
	facts   map[fact]bool
}

func (p *Profile) view(s *screen.Screen) *view {
	in := &p.spec.Input
	rows := in.rows(s)
	v := &view{Screen: s}
	v.regions = map[region][]row{"screen": rows, "above": rows, "title": {{y: -1, text: s.Title}}}
	v.facts = map[fact]bool{"cursor": s.CursorVisible, "margin": s.CursorX == 0, "alternate": s.Alternate}
	top, first, end, found := in.locate(rows)
	if found {
		v.regions["above"], v.regions["frame"] = rows[:top], rows[top:first]
		v.regions["prompt"], v.regions["below"] = rows[first:first+1], rows[min(end+1, len(rows)):]
		if in.End.Regexp == nil {
			v.regions["below"] = rows[end:]
		}
	}
	above := v.regions["above"]
	start := max(lastMatch(above, p.spec.Turn.Start), 0)
	v.regions["turn"] = above[start:]
	v.regions["tail"] = above[max(start, lastMatch(above, p.spec.Turn.End)+1):]
	if found {
		v.readInput(in, rows[first:end])
	}
	return v
}

// rows returns the screen's rows with decoration blanked. Plain characters are never decoration: a person may have typed them.
func (in *inputSpec) rows(s *screen.Screen) []row {
	rows := make([]row, s.Rows)
	for y, text := range s.Lines() {
		cells := s.Row(y)
		if in.Noise.matches(text) {
			cells = slices.Clone(cells)
			for x, c := range cells {
				if !plain(c) && in.Noise.matches(string(c.Rune)) {
					cells[x].Rune = ' '
				}
			}
			text = screen.Text(cells)
		}
		rows[y] = row{y, cells, text}
	}
	return rows
}

// locate finds the lowest input: its upper edge, its first row, and the row after its last.
func (in *inputSpec) locate(rows []row) (top, first, end int, found bool) {
	if first = lastMatch(rows, in.Prompt); first < 0 {
		return 0, 0, 0, false
	}
	top = first
	if in.Top.Regexp != nil {
		if top--; top < 0 || !in.Top.matches(rows[top].text) {
			return 0, 0, 0, false
		}
	}
	if in.End.Regexp == nil {
		return top, first, first + 1, true
	}
	bottom := len(rows) - 1
	for bottom > first && rows[bottom].text == "" {
		bottom--
	}
	for y := first + 1; y < len(rows) && (!found || in.EndLowest && y <= bottom); y++ {
		if in.End.matches(rows[y].text) {
			end, found = y, true
		}
	}
	return top, first, end, found
}

// readInput separates typed text from placeholders and suggestions.
func (v *view) readInput(in *inputSpec, rows []row) {
	first, last := rows[0], rows[len(rows)-1]
	column := in.Column
	for _, r := range in.Margin.group(first.text) {
		column += screen.Width(r)
	}
	cursorX, cursorY := v.cursor(in, rows)
	home := cursorY == first.y && cursorX == column
	v.facts["input"], v.facts["home"] = true, home
	v.facts["focused"] = cursorY >= first.y && cursorY <= last.y && cursorX >= column

	allGhost := home && len(rows) == 1 && len(in.GhostWhen) > 0 && v.all(in.GhostWhen)
	typed, blank, lastGhost := make([]row, len(rows)), true, false
	for i, r := range rows {
		cells := slices.Clone(r.cells[min(column, len(r.cells)):])
		lastGhost = false
		// Right to left, because a drawn cursor hides the style of a suggestion's first character.
		for x := len(cells) - 1; x >= 0; x-- {
			c := cells[x]
			if c.Rune == 0 || unicode.IsSpace(c.Rune) {
				continue
			}
			underCursor := home && i == 0 && x == 0 && c.Reverse
			if allGhost || styled(c, in.Ghost) || underCursor && lastGhost && blank {
				cells[x].Rune, lastGhost, v.facts["ghost"] = ' ', true, true
			} else {
				blank = false
			}
		}
		typed[i] = row{r.y, cells, screen.Text(cells)}
	}
	v.regions["input"] = typed
	// A blank last row is a line break that somebody typed.
	v.facts["empty"] = blank && home && (len(rows) == 1 || lastGhost)
}

// cursor returns where typing would go. A CLI that draws its own cursor parks the terminal's, hidden, below all it drew.
func (v *view) cursor(in *inputSpec, input []row) (x, y int) {
	parked := !v.CursorVisible && v.CursorX == 0 &&
		!slices.ContainsFunc(v.regions["screen"], func(r row) bool { return r.y >= v.CursorY && r.text != "" })
	if in.Drawn && parked {
		for _, r := range input {
			if x := slices.IndexFunc(r.cells, func(c screen.Cell) bool { return c.Reverse }); x >= 0 {
				return x, r.y
			}
		}
	}
	return v.CursorX, v.CursorY
}

func (v *view) text(r region) string { return join(v.regions[r]) }

func lastMatch(rows []row, p pattern) int {
	for y, r := range slices.Backward(rows) {
		if p.matches(r.text) {
			return y
		}
	}
	return -1
}

// drawn returns the rows that are not blank.
func drawn(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.text == "" })
}

func join(rows []row) string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = r.text
	}
	return strings.Join(texts, "\n")
}
