package board

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"rouse/internal/text"
)

// prompt is a line of text that the person is writing. The library's own input would bring in a clipboard
// package whose init searches PATH, at a cost to every rouse command.
type prompt struct {
	ui     *ui
	label  string
	text   []rune
	cursor int
	submit func(string) tea.Cmd
}

func (u *ui) ask(label, initial string, submit func(string) tea.Cmd) tea.Cmd {
	u.prompt = &prompt{ui: u, label: label, submit: submit}
	u.prompt.insert(initial)
	return nil
}

func (p *prompt) insert(s string) {
	added := []rune(text.Clean(s))
	p.text = slices.Insert(p.text, p.cursor, added...)
	p.cursor += len(added)
}

func (p *prompt) erase(from, to int) {
	from, to = max(0, from), min(to, len(p.text))
	p.text, p.cursor = slices.Delete(p.text, from, to), from
}

func (p *prompt) press(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "enter":
		return p.submit(string(p.text))
	case "esc":
		p.ui.prompt, p.ui.note = nil, outcome{}
	case "ctrl+o":
		return p.ui.edit(string(p.text), func(edited string, _ func(error) error) tea.Cmd {
			p.erase(0, len(p.text))
			p.insert(strings.TrimRight(edited, "\r\n"))
			return nil
		})
	case "left":
		p.cursor = max(0, p.cursor-1)
	case "right":
		p.cursor = min(p.cursor+1, len(p.text))
	case "home", "ctrl+a":
		p.cursor = 0
	case "end", "ctrl+e":
		p.cursor = len(p.text)
	case "backspace", "ctrl+h":
		p.erase(p.cursor-1, p.cursor)
	case "delete", "ctrl+d":
		p.erase(p.cursor, p.cursor+1)
	case "ctrl+u":
		p.erase(0, p.cursor)
	case "ctrl+k":
		p.erase(p.cursor, len(p.text))
	case "ctrl+w":
		before := strings.TrimRight(string(p.text[:p.cursor]), " ")
		p.erase(len([]rune(before[:strings.LastIndexByte(before, ' ')+1])), p.cursor)
	default:
		p.insert(key.Text)
	}
	return nil
}

func (p *prompt) view(width int) []string {
	flat := strings.NewReplacer("\n", "↵", "\t", " ")
	before := flat.Replace(string(p.text[max(0, p.cursor-width):p.cursor]))
	rest := []rune(flat.Replace(string(p.text[p.cursor:min(len(p.text), p.cursor+width)])) + " ")
	if over := columns(before) - (width - 6); over > 0 {
		before = ansi.TruncateLeftWc(before, over, "…")
	}
	keys := []action{{key: "enter", label: "done"}, {key: "ctrl+o", label: "editor"}, {key: "esc", label: "back"}}
	return append([]string{
		bold.of(text.Line(p.label) + ":"),
		"> " + before + reverse.of(string(rest[0])) + string(rest[1:]),
	}, legend(keys, width)...)
}
