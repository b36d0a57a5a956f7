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
	Bar       *bar        `toml:"bar"`
	Open      bool        `toml:"open"`
	Edge      pattern     `toml:"edge"`
	Column    int         `toml:"column"`
	Margin    pattern     `toml:"margin"`
	Drawn     bool        `toml:"drawn_cursor"`
	Ghost     []style     `toml:"ghost"`
	GhostWhen []condition `toml:"ghost_when"`
	Noise     pattern     `toml:"noise"`
	Notice    pattern     `toml:"notice"`
	Mode      pattern     `toml:"mode"`
}

// bar counts the rows above and below an input that start as its own rows do.
type bar struct {
	Above int `toml:"above"`
	Below int `toml:"below"`
}

// turnSpec says where the last turn is among the rows above the input, and how it ended.
type turnSpec struct {
	Start   pattern     `toml:"start"`
	End     pattern     `toml:"end"`
	Failed  []condition `toml:"failed"`
	Stopped []condition `toml:"stopped"`
	Resumed []condition `toml:"resumed"`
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
		if in.End.Regexp == nil || in.Bar != nil || in.Open {
			v.regions["below"] = rows[end:]
		}
	}
	above := v.regions["above"]
	start := max(lastMatch(above, p.spec.Turn.Start), 0)
	v.regions["turn"] = above[start:]
	v.regions["tail"] = above[max(start, lastMatch(above, p.spec.Turn.End)+1):]
	if found {
		v.readInput(in, in.clip(rows[first:end], rows[end:]))
	}
	return v
}

// clip cuts off what stands to the right of the input, such as a border or a sidebar.
func (in *inputSpec) clip(input, below []row) []row {
	i := slices.IndexFunc(below, func(r row) bool { return in.Edge.matches(r.text) })
	if i < 0 {
		return input
	}
	edge := width(below[i].text[:in.Edge.FindStringIndex(below[i].text)[1]])
	clipped := make([]row, len(input))
	for i, r := range input {
		cells := r.cells[:min(edge, len(r.cells))]
		clipped[i] = row{r.y, cells, screen.Text(cells)}
	}
	return clipped
}

func width(text string) (columns int) {
	for _, r := range text {
		columns += screen.Width(r)
	}
	return columns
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
	if in.Bar != nil {
		for top = first; top > 0 && in.Prompt.matches(rows[top-1].text); {
			top--
		}
		first, end = top+in.Bar.Above, first+1-in.Bar.Below
		return top, first, end, first < end
	}
	top = first
	if in.Top.Regexp != nil {
		if top--; top < 0 || !in.Top.matches(rows[top].text) {
			return 0, 0, 0, false
		}
	}
	bottom := len(rows) - 1
	for bottom > first && rows[bottom].text == "" {
		bottom--
	}
	if in.Open {
		return top, first, bottom + 1, true
	} else if in.End.Regexp == nil {
		return top, first, first + 1, true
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
	column := in.Column + width(in.Margin.group(first.text))
	cursorX, cursorY := v.cursor(in, rows)
	home := cursorY == first.y && cursorX == column
	v.facts["input"], v.facts["home"] = true, home
	v.facts["focused"] = cursorY >= first.y && cursorY <= last.y && (cursorX >= column || in.Open && cursorY > first.y)

	allGhost := home && len(rows) == 1 && len(in.GhostWhen) > 0 && v.all(in.GhostWhen)
	typed, blank, lastGhost := make([]row, len(rows)), true, false
	for i, r := range rows {
		if in.Open && i > 0 {
			column = 0
		}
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

// Region returns the rows of a region that are not blank, as conditions read them.
func (p *Profile) Region(s *screen.Screen, name string) (texts []string) {
	for _, r := range drawn(p.view(s).regions[region(name)]) {
		texts = append(texts, r.text)
	}
	return texts
}

// Cursor returns where typing would go on a screen whose input is not known, and whether the CLI draws that cursor itself.
func Cursor(s *screen.Screen) (x, y int, drawn bool) {
	in := &inputSpec{Drawn: true}
	rows := in.rows(s)
	v := &view{Screen: s, regions: map[region][]row{"screen": rows}}
	upwards := slices.Clone(rows)
	slices.Reverse(upwards)
	x, y = v.cursor(in, upwards)
	return x, y, x != s.CursorX || y != s.CursorY
}

// Resumed reports whether a CLI that was started on a conversation has loaded it. Some draw an idle input before that.
func (p *Profile) Resumed(s *screen.Screen) bool {
	return len(p.spec.Turn.Resumed) == 0 || p.view(s).any(p.spec.Turn.Resumed)
}

// Empty reports whether the input is on the screen, with the cursor at its start and no text.
func (p *Profile) Empty(s *screen.Screen) bool { return p.view(s).facts["empty"] }
