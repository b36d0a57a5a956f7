package profiles

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/screen"
)

// FuzzParse also leaves out a run of lines, as changed bytes seldom give a file that is still TOML.
func FuzzParse(f *testing.F) {
	f.Add([]byte(minimal), uint(0), uint8(0))
	for _, p := range Open("").All() {
		f.Add(p.Source, uint(20), uint8(1))
	}
	screens := []*screen.Screen{
		drawClaude(claudeLimit, "", 0, claudeFooter),
		drawClaude(claudeDone, "[Pasted text #1 +2 lines]", 25, claudeFooter),
		drawCodex(codexDone, "日本", 4, codexFooter),
		screen.Parse(screen.Capture{ANSI: "> ", Cols: 80, Rows: 24, CursorX: 2, CursorVisible: true}),
	}
	f.Fuzz(func(t *testing.T, source []byte, from uint, count uint8) {
		lines := bytes.SplitAfter(source, []byte("\n"))
		start := int(from % uint(len(lines)))
		p, err := Parse("mine.toml", bytes.Join(slices.Delete(lines, start, min(start+int(count), len(lines))), nil))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "mine.toml:") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		pasted := p.Paste(p.Escape("one @file\n$skill\n"))
		for _, s := range screens {
			if v := p.Read(s); v.State == Idle && p.Holds(s, pasted) {
				t.Errorf("idle with our text in the input: %+v", v)
			}
			p.Explain(s)
			p.ResetAt(s, time.Time{})
			p.Resumed(s)
			p.WasQuit(s)
		}
		p.UserArgs([]string{"cli", "--model", "m", "-c", "prompt"})
		p.Outcome([]byte(`{"type":"result"}`), 1)
	})
}
