package screen

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStyles(t *testing.T) {
	for sgr, want := range map[string]Cell{
		"2": {FG: DefaultColour, Dim: true}, "1;3": {FG: DefaultColour, Bold: true, Italic: true},
		"1;2;22": {FG: DefaultColour}, "5": {FG: DefaultColour}, "5:3": {FG: DefaultColour}, "2;0": {FG: DefaultColour},
		"38;5;2": {FG: 2}, "48;5;2": {FG: DefaultColour}, "58;2;1;7;2": {FG: DefaultColour},
		"31;7": {FG: 1, Reverse: true}, "2;4:3": {FG: DefaultColour, Dim: true},
		"38:2::1:2:3": {FG: 0x010203}, "38;2;0;0;7;3": {FG: 0x000107, Italic: true},
	} {
		want.Rune = 'x'
		if got := Parse(Capture{ANSI: "\x1b[" + sgr + "m\nx", Cols: 4, Rows: 2}).Row(1)[0]; got != want {
			t.Errorf("SGR %s: %+v, want %+v", sgr, got, want)
		}
	}
}

func TestText(t *testing.T) {
	for ansi, want := range map[string][]string{
		"❯\u00a0  \r\nb\nc\n":                        {"❯\u00a0", "b"},
		"0123456789abc\n012345678日":                  {"0123456789", "012345678"},
		"a\tb\ne\u0301\xff":                          {"a       b", "e\uFFFD"},
		"\x1b]8;;http://a/✳\x1b\\link\x1b]8;;\x1b\\": {"link", ""},
		"\x0eqq\x0fq\x1b[-5P\x1b[2J":                 {"──q", ""},
	} {
		if got := Parse(Capture{ANSI: ansi, Cols: 10, Rows: 2}).Lines(); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", ansi, got, want)
		}
	}
	if row := Parse(Capture{ANSI: "日x", Cols: 4, Rows: 1}).Row(0); row[1].Rune != 0 || row[2].Rune != 'x' {
		t.Errorf("a wide character does not take two cells: %+v", row)
	}
}

func TestGrey(t *testing.T) {
	for c, want := range map[Colour]bool{8: true, 102: true, 240: true, 248: true, 0x999999: true, 2: false, 16: false, 153: false, 231: false, 255: false, DefaultColour: false} {
		if c.Grey() != want {
			t.Errorf("colour %#x: grey is %v", c, !want)
		}
	}
}

func TestReadSample(t *testing.T) {
	base := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(base+".json", []byte("\uFEFF"+`{"cli":"c","cols":5,"rows":1,"cursor_x":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadSample(base + ".json"); err == nil || !strings.Contains(err.Error(), "a.ansi") {
		t.Errorf("with no screen: %v", err)
	}
	if err := os.WriteFile(base+".ansi", []byte("hi"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := ReadSample(base + ".json"); err != nil || s.CLI != "c" || s.CursorX != 2 || s.ANSI != "hi" {
		t.Errorf("%+v, %v", s, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\x1b[38;2;1m日\t\x1b[-5@\x1b]8;\n\x1b[", 3, 2)
	f.Add("a", -1, 0)
	f.Fuzz(func(t *testing.T, ansi string, cols, rows int) {
		s := Parse(Capture{ANSI: ansi, Cols: cols % 300, Rows: rows % 100})
		for y, line := range s.Lines() {
			if len(s.Row(y)) > s.Cols || strings.ContainsAny(line, "\x00\x1b\n") {
				t.Errorf("row %d is %q", y, line)
			}
		}
	})
}
