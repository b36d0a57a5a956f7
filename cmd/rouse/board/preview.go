package board

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"rouse/internal/text"
	"rouse/screen"
	"rouse/session/tmux"
)

// watch keeps the preview current.
func (b *agents) watch() tea.Cmd { return tea.Batch(b.look(), after(refreshEvery, b.watch)) }

// look captures the selected pane, one look at a time however fast the selection moves.
func (b *agents) look() tea.Cmd {
	if b.looking || b.review != nil || b.selected() == nil || b.selected().Pane == "" {
		return nil
	}
	r := *b.selected()
	b.looking = true
	return func() tea.Msg {
		s := b.capture(r)
		return step(func() tea.Cmd {
			b.preview, b.previewOf, b.looking = s, r.id(), false
			if now := b.selected(); now != nil && now.id() != r.id() {
				return b.look()
			}
			return nil
		})
	}
}

// capture returns nil for a pane that cannot be seen. The row says why.
func (b *agents) capture(r row) *screen.Screen {
	var server tmux.Server
	if r.kind == candidateRow {
		server, _ = b.server()
	} else if agent, err := b.Roster.Get(r.Address()); err == nil {
		server = agent.Server
	}
	view, _ := server.Look(b.ctx, r.Pane)
	if c := view.Panes[r.Pane].Capture; c != nil {
		return screen.Parse(*c)
	}
	return nil
}

// lastRows draws the end of a screen, where a CLI has its input and its dialogs. It is drawn anew from the cells,
// so none of the pane's own escape sequences reach this terminal. Runs of blank rows become one.
func lastRows(s *screen.Screen, width, height int) []string {
	var rows []string
	lines := s.Lines()
	for y, line := range lines {
		if line != "" {
			if len(rows) > 0 && lines[y-1] == "" {
				rows = append(rows, "")
			}
			rows = append(rows, drawCells(s.Row(y), width))
		}
	}
	return rows[max(0, len(rows)-height):]
}

func drawCells(cells []screen.Cell, width int) string {
	var line, run strings.Builder
	current := plain
	for x, cell := range cells {
		if cell.Rune == 0 {
			continue
		}
		if x+screen.Width(cell.Rune) > width {
			break
		}
		if s := styleOf(cell); s != current {
			line.WriteString(current.of(text.Clean(run.String())))
			run.Reset()
			current = s
		}
		run.WriteRune(cell.Rune)
	}
	return line.String() + current.of(text.Clean(run.String()))
}

// styleOf leaves out colour. Cells keep no background, and a text colour may not read without its own.
func styleOf(cell screen.Cell) style {
	switch {
	case cell.Reverse:
		return reverse
	case cell.Dim || cell.FG.Grey():
		return faint
	case cell.Bold:
		return bold
	}
	return plain
}
