// Package screen turns a tmux capture into styled cells. It knows no CLI.
package screen

import (
	"strings"

	"github.com/hinshun/vt10x"
)

// Larger panes are read only this far, which bounds the memory that a bad sample can claim.
const maxCols, maxRows = 2000, 1000

// vt10x keeps its attribute bits private; a test pins these to its revision.
const vtReverse, vtBold, vtItalic, vtBlink = 1, 4, 16, 32

// Capture is one look at a pane. ANSI is the output of `capture-pane -p -e -N`.
type Capture struct {
	ANSI          string `json:"-"`
	Cols          int    `json:"cols"`
	Rows          int    `json:"rows"`
	CursorX       int    `json:"cursor_x"`
	CursorY       int    `json:"cursor_y"`
	CursorVisible bool   `json:"cursor_visible"`
	Alternate     bool   `json:"alternate"`
	Title         string `json:"title"`
	Command       string `json:"command"`
}

// Cell is one column of one row. The second column of a wide character has Rune 0.
type Cell struct {
	Rune                       rune
	FG                         Colour
	Bold, Dim, Italic, Reverse bool
}

// Screen is a parsed capture. It never changes, so goroutines may share it.
type Screen struct {
	Capture
	cells [][]Cell
	lines []string
}

// Parse reads a capture. Whatever does not fit the capture's size is dropped.
func Parse(c Capture) *Screen {
	c.Cols, c.Rows = min(max(c.Cols, 0), maxCols), min(max(c.Rows, 0), maxRows)
	s := &Screen{Capture: c, cells: make([][]Cell, c.Rows), lines: make([]string, c.Rows)}
	stream, widths := adapt(c.ANSI, c.Cols, c.Rows)
	widest, total := 0, 0
	for _, w := range widths {
		widest, total = max(widest, w), total+w
	}
	if total == 0 {
		return s
	}
	term := vt10x.New(vt10x.WithSize(widest, len(widths)))
	_, _ = term.Write(stream) // It reads from memory, and cannot fail.
	cells := make([]Cell, total)
	for y, w := range widths {
		row := cells[:w:w]
		cells = cells[w:]
		for x := range row {
			row[x] = cellOf(term.Cell(x, y))
		}
		s.cells[y], s.lines[y] = row, Text(row)
	}
	return s
}

func cellOf(g vt10x.Glyph) Cell {
	c := Cell{
		Rune: g.Char, FG: Colour(g.FG),
		Bold: g.Mode&vtBold != 0, Dim: g.Mode&vtBlink != 0,
		Italic: g.Mode&vtItalic != 0, Reverse: g.Mode&vtReverse != 0,
	}
	if c.Reverse {
		c.FG = Colour(g.BG) // vt10x has swapped them.
	}
	if c.Rune == widePad {
		c.Rune = 0
	}
	return c
}

// Lines returns each row's text without trailing spaces. The caller must not change it.
func (s *Screen) Lines() []string { return s.lines }

// Row returns the cells that were drawn on row y, which may be fewer than Cols. The caller must not change them.
func (s *Screen) Row(y int) []Cell {
	if y < 0 || y >= len(s.cells) {
		return nil
	}
	return s.cells[y]
}

// Text returns the characters of cells without trailing spaces.
func Text(cells []Cell) string {
	for len(cells) > 0 && cells[len(cells)-1].Rune == ' ' {
		cells = cells[:len(cells)-1]
	}
	var b strings.Builder
	b.Grow(len(cells))
	for _, c := range cells {
		if c.Rune != 0 {
			b.WriteRune(c.Rune)
		}
	}
	return b.String()
}
