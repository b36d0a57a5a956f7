package profiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/screen"
)

const minimal = `format = 1
provider = "one"

[input]
prompt = '^> ?'
column = 2

[[rules]]
name = "idle"
state = "idle"
when = [{ is = "empty" }]
`

func TestFilesInOrderAndReloaded(t *testing.T) {
	dir := t.TempDir()
	set := Open(dir)
	expect := func(provider string, problems int) *Profile {
		t.Helper()
		set.Reload()
		p, err := set.Get("codex")
		if err != nil || p.Provider != provider || len(set.Problems()) != problems {
			t.Fatalf("got %v, problems %v; want provider %s", err, set.Problems(), provider)
		}
		return p
	}
	own := filepath.Join(dir, "codex.toml")
	expect("openai", 0)
	write(t, own, "format = ")
	expect("openai", 1)
	write(t, filepath.Join(dir, "updated/codex.toml"), minimal)
	expect("one", 1)
	write(t, own, strings.Replace(minimal, "one", "own", 1))
	good := expect("own", 0)
	write(t, own, minimal+"oops")
	if expect("own", 1) != good {
		t.Error("the last good profile was replaced")
	}
	if err := os.Remove(own); err != nil {
		t.Fatal(err)
	}
	expect("one", 0)
	if _, err := set.Get("codx"); err == nil || !strings.Contains(err.Error(), "claude, codex, gemini, opencode") {
		t.Error(err)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"column", "colum", `x.toml:6: unknown key "input.colum"`},
		{"'^> ?'", "'^(>'", "x.toml:5: error parsing regexp"},
		{"'^> ?'", "5x", "x.toml:5:"},
		{`state = "idle"`, `state = "idel"`, `x.toml:10: "idel" is not one of`},
		{`"empty"`, `"emty"`, `x.toml:11: "emty" is not one of`},
		{`{ is = "empty" }`, `{ is = "empty" }, { in = "blow", has = "a" }`, `x.toml:11: "blow" is not one of`},
		{`{ is = "empty" }`, `{ is = "empty" }, { in = "below", has = "a", style = ["dimm"] }`, `x.toml:11: "dimm" is not one of`},
		{`{ is = "empty" }`, `{ is = "empty" }, { has = "a" }`, `x.toml:8: rule "idle": has and lacks need a region`},
		{`"empty"`, `"input"`, `x.toml:8: rule "idle": an idle rule needs`},
		{"[input]", "[paste]\ncounts = 'words'\n[input]", `x.toml:5: "words" is not one of`},
		{"[input]", "[paste]\nenter_gap = 50\n[input]", `x.toml:5:`},
		{"[input]", "[[output.text]]\nwhen = { type = '(' }\n[input]", "x.toml:5: error parsing regexp"},
		{"format = 1", "format = 2\nnew = 1", "x.toml:1: format 2 needs a newer rouse"},
		{"format = 1", "", "x.toml:1: the file must start with format = 1"},
	} {
		if _, err := Parse("x.toml", []byte(strings.Replace(minimal, c.from, c.to, 1))); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: %v, want %s", c.to, err, c.want)
		}
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	saved := "\uFEFF\r\n" + strings.NewReplacer("\n", " \r\n", `"idle"`, `"Idle"`, `"empty"`, `"EMPTY"`).Replace(minimal)
	p, err := Parse("Mine.TOML", []byte(saved))
	if err != nil {
		t.Fatal(err)
	}
	if v := p.Read(screen.Parse(screen.Capture{ANSI: "> ", Cols: 9, Rows: 2, CursorX: 2})); v.State != Idle || p.Name != "mine" {
		t.Errorf("%s: %+v", p.Name, v)
	}
}

func TestTheManualsExample(t *testing.T) {
	manual, err := os.ReadFile("../docs/profile-format.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	p, err := Parse("myagent.toml", []byte(example))
	if err != nil {
		t.Fatal(err)
	}
	draw := func(input string) *screen.Screen {
		return screen.Parse(screen.Capture{ANSI: "> " + input + "\nready", Cols: 9, Rows: 2, CursorX: 2 + len(input)})
	}
	if v := p.Read(draw("")); v.State != Idle || !p.Holds(draw("hi"), "hi") {
		t.Errorf("%+v", v)
	}
}
