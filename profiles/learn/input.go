package learn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"rouse/profiles"
	"rouse/screen"
)

const (
	braille = `\x{2800}-\x{28ff}`
	nbsp    = "\u00a0"
	// Below this size a CLI drops the marks that the rules go by.
	leastCols, leastRows = 50, 12
)

// input is a profile's [input] table.
type input struct {
	MinCols   int      `toml:"min_cols"`
	MinRows   int      `toml:"min_rows"`
	Prompt    string   `toml:"prompt"`
	Margin    string   `toml:"margin"`
	Column    int      `toml:"column"`
	Top       string   `toml:"top,omitempty"`
	End       string   `toml:"end,omitempty"`
	EndLowest bool     `toml:"end_lowest,omitempty"`
	Open      bool     `toml:"open,omitempty"`
	Edge      string   `toml:"edge,omitempty"`
	Drawn     bool     `toml:"drawn_cursor,omitempty"`
	Ghost     []string `toml:"ghost,omitempty"`
	Noise     string   `toml:"noise,omitempty"`
	Notice    string   `toml:"notice,omitempty"`
	Mode      string   `toml:"mode,omitempty"`
	Bar       *bar     `toml:"bar,omitempty,inline"`

	ghostWhen string
	footer    place // Where the CLI says how it is doing.
}

type bar struct {
	Above int `toml:"above"`
	Below int `toml:"below"`
}

func (in input) String() string {
	data, _ := toml.Marshal(in)
	if in.ghostWhen != "" {
		data = fmt.Appendf(data, "ghost_when = [%s]\n", in.ghostWhen)
	}
	return "\n[input]\n" + string(data)
}

// spot is the cursor on an idle screen, and what stands to its left.
type spot struct {
	*screen.Screen
	x, y             int
	lead, glyph, gap string
}

func spotOf(s *screen.Screen) spot {
	x, y, _ := profiles.Cursor(s)
	cells := s.Row(y)
	cells = cells[:min(x, len(cells))]
	prefix := undecorated(screen.Text(cells))
	at := spot{Screen: s, x: x, y: y, glyph: strings.Trim(prefix, " "+nbsp)}
	at.lead, at.gap, _ = strings.Cut(prefix, at.glyph)
	at.gap += strings.Repeat(" ", max(x-width(prefix), 0))
	return at
}

// row returns the text of the row n below the cursor's.
func (at spot) row(n int) string {
	return strings.TrimRight(undecorated(screen.Text(at.Row(at.y+n))), " ")
}

func isBraille(r rune) bool { return r >= 0x2800 && r <= 0x28ff }
func isLine(r rune) bool    { return r >= 0x2500 && r <= 0x259f }

func undecorated(text string) string {
	return strings.Map(func(r rune) rune {
		if isBraille(r) {
			return ' '
		}
		return r
	}, text)
}

func width(text string) (columns int) {
	for _, r := range text {
		columns += screen.Width(r)
	}
	return columns
}

// findInput takes the cursor of an idle screen to be at the start of the input, and describes what surrounds it.
func (d *learner) findInput() error {
	var old struct{ Input input }
	_ = toml.Unmarshal([]byte(d.base.text("input")), &old) // It has loaded before.
	in := &d.input
	*in = input{MinCols: leastCols, MinRows: leastRows, Noise: old.Input.Noise, Notice: old.Input.Notice, Mode: old.Input.Mode, footer: place{region: "below"}}

	last := spotOf(d.Idle[len(d.Idle)-1])
	if last.glyph == "" {
		return errors.New("on the idle screen no prompt mark stands to the left of the cursor, so the input cannot be found")
	}
	var spots []spot
	lead := last.lead
	for _, s := range d.Idle {
		at := spotOf(s)
		if literal(at.glyph) != literal(last.glyph) || at.gap != last.gap {
			return fmt.Errorf("the idle screens differ left of the cursor (%q, then %q); the input must be empty each time", at.glyph+at.gap, last.glyph+last.gap)
		}
		if _, _, drawn := profiles.Cursor(s); drawn {
			in.Drawn = true
		}
		if at.lead != last.lead || len(at.lead) > 1 {
			lead = " *"
		}
		if strings.ContainsFunc(strings.Join(s.Lines(), ""), isBraille) {
			in.Noise = cmp.Or(in.Noise, "["+braille+"]")
		}
		in.MinCols, in.MinRows, spots = min(in.MinCols, s.Cols), min(in.MinRows, s.Rows), append(spots, at)
	}
	in.Prompt, in.Margin, in.Column = "^"+lead+literal(last.glyph), "^("+lead+literal(last.glyph)+")", width(last.gap)
	if last.gap != "" {
		in.Prompt += "(?:" + literal(string([]rune(last.gap)[0])) + "|$)"
	}
	if err := in.findFrame(spots); err != nil {
		return err
	}
	d.Found = append(d.Found, fmt.Sprintf("the input starts after %q", last.glyph))
	return d.findGhost(spots)
}

// findFrame describes the rows above and below the input.
func (in *input) findFrame(spots []spot) error {
	last := spots[len(spots)-1]
	barred := func(step int) (n int) {
		for isLine([]rune(last.glyph)[0]) && strings.HasPrefix(last.row((n+1)*step), last.lead+last.glyph) {
			n++
		}
		return n
	}
	b := bar{barred(-1), barred(1)}
	under := last.row(b.Below + 1)
	if line := []rune(strings.TrimSpace(under)); len(line) > 1 && isLine(line[0]) && isLine(line[1]) && line[0] != line[1] {
		in.Edge = "^ *" + literal(string(line[:2])) + "+" // It starts with a corner, so it is a box's.
	}
	if b != (bar{}) {
		in.Bar = &b
		return nil
	}
	footer := 0
	for n := 1; last.y+n < last.Rows; n++ {
		if last.row(n) != "" {
			footer++
		}
	}
	if footer == 0 {
		in.Open, in.footer = true, place{"screen", 2}
		return nil
	}
	in.Top, in.End = edgePattern(spots, -1), edgePattern(spots, 1)
	in.EndLowest = strings.Contains(in.End, "^$")
	if in.End == "" {
		if len(under)-len(strings.TrimLeft(under, " ")) >= last.x {
			return errors.New("nothing marks where the input ends: the row below it is indented like typed text")
		}
		in.End, in.footer = fmt.Sprintf(`^ {0,%d}\S`, min(last.x-1, 999)), place{"screen", footer}
	}
	return nil
}

// edgePattern matches the row n below the cursor if that is always blank or a drawn line, and is otherwise empty.
func edgePattern(spots []spot, n int) string {
	var shapes []string
	for _, at := range spots {
		row := at.row(n)
		text, shape := strings.TrimLeft(row, " "), "^$"
		if at.y+n < 0 || text != "" && !isLine([]rune(text)[0]) {
			return ""
		} else if text != "" {
			shape = "^" + row[:len(row)-len(text)] + literal(string([]rune(text)[0]))
		}
		shapes = append(shapes, shape)
	}
	slices.Sort(shapes)
	return strings.Join(slices.Compact(shapes), "|")
}

// findGhost finds what tells a placeholder from typed text: its style, or else its words.
func (d *learner) findGhost(spots []spot) error {
	bare := d.try()
	typed := map[string]bool{}
	for _, s := range d.Draft {
		if bare.Read(s).Input == "" {
			return errors.New("the samples do not separate: the input that was idle shows no text in the draft")
		}
		x, y, _ := profiles.Cursor(s)
		for _, style := range stylesOf(s.Row(y), spots[0].x, x) {
			typed[style] = true
		}
	}
	in := &d.input
	if !typed["dim"] {
		in.Ghost = []string{"dim"} // The usual style of a suggestion, which the lesson may not have shown.
	}
	for _, at := range spots {
		rows := bare.Region(at.Screen, "input")
		if len(rows) == 0 {
			continue
		}
		for _, style := range stylesOf(at.Row(at.y), at.x, at.x+width(rows[0])) {
			if style != "plain" && style != "coloured" && !typed[style] && !slices.Contains(in.Ghost, style) {
				in.Ghost = append(in.Ghost, style)
			}
		}
		if d.try().Read(at.Screen).Input != "" {
			in.ghostWhen = place{region: "prompt"}.has(in.Margin + `[ \x{a0}]*` + literal(strings.TrimSpace(rows[0])) + `\W*$`)
		}
	}
	return nil
}

// stylesOf names the style of each character in some columns, but for one under a drawn cursor.
func stylesOf(row []screen.Cell, from, to int) (styles []string) {
	for _, c := range row[min(from, len(row)):max(min(to, len(row)), min(from, len(row)))] {
		switch {
		case c.Rune == 0 || unicode.IsSpace(c.Rune) || isBraille(c.Rune) || c.Reverse:
		case c.Dim:
			styles = append(styles, "dim")
		case c.FG == screen.DefaultColour:
			styles = append(styles, "plain")
		case c.FG < 256:
			styles = append(styles, strconv.Itoa(int(c.FG)))
		case c.FG.Grey():
			styles = append(styles, "grey")
		default:
			styles = append(styles, "coloured")
		}
	}
	return styles
}
