package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/screen"
)

func bareInput() screen.Capture {
	return screen.Capture{ANSI: "> \nworking", Cols: 20, Rows: 2, CursorX: 2}
}

func TestEveryBundledProfilePassesItsCheck(t *testing.T) {
	set := Open("")
	for _, p := range set.All() {
		samples, _ := set.Samples(p.Name)
		files, _ := filepath.Glob(filepath.Join("samples", p.Name, "*.json"))
		if len(samples) < 20 || len(samples) != len(files) || len(p.Check(samples)) > 0 {
			t.Errorf("%s: %d samples of %d files; %v", p.Name, len(samples), len(files), p.Gate(samples))
		}
	}
}

func TestAWronglyIdleFileIsNeverInForce(t *testing.T) {
	codex := string(bundledProfile(t, "codex").Source)
	good := strings.Replace(codex, `provider = "openai"`, `provider = "mine"`, 1)
	reckless := strings.Replace(codex, "[[rules]]", "[[rules]]\nname = 'rash'\nstate = 'idle'\nwhen = [{ is = 'empty' }]\n[[rules]]", 1)
	for _, file := range []string{"codex.toml", "updated/codex.toml"} {
		dir, state := t.TempDir(), t.TempDir()
		running := Open(dir).KeepIn(state)
		expect := func(provider, problem string) {
			t.Helper()
			running.Reload()
			for _, set := range []*Set{running, Open(dir).KeepIn(state)} {
				p, err := set.Get("codex")
				problems := set.Problems()
				if err != nil || p.Provider != provider || p.barred != "" || len(problems) != min(len(problem), 1) ||
					problem != "" && !strings.Contains(problems[0].Error(), problem) {
					t.Fatalf("%s: %v, %v; want provider %s and problem %q", file, err, problems, provider, problem)
				}
			}
		}
		write(t, filepath.Join(dir, file), reckless)
		expect("openai", fmt.Sprintf(`codex.toml:%d: rule "rash" reads the`, lineOf([]byte(reckless), "[[rules]]", 0)))
		write(t, filepath.Join(dir, file), good)
		expect("mine", "")
		write(t, filepath.Join(dir, file), reckless)
		expect("mine", "as idle")
		write(t, filepath.Join(dir, file), "oops")
		expect("mine", "codex.toml:1")
		if _, err := running.Install("codex", Updated, []byte(reckless)); err == nil {
			t.Error("it was installed")
		}
	}
}

func TestANewSampleBarsTheProfileThatMisreadsIt(t *testing.T) {
	idle := sample(t, "codex/idle-after-turn-80x24").Capture
	for name, capture := range map[string]screen.Capture{"mine": bareInput(), "codex": idle} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "mine.toml"), minimal)
		set := Open(dir).KeepIn(t.TempDir())
		read := func() Verdict {
			set.Reload()
			p, err := set.Get(name)
			if err != nil {
				t.Fatal(err)
			}
			return p.Read(screen.Parse(capture))
		}
		before := read()
		path, err := set.SaveSample(screen.Sample{Capture: capture, CLI: name, State: " Busy"}, "busy")
		if err != nil {
			t.Fatal(err)
		}
		if v := read(); before.State != Idle || v.State != Unknown || v.InputReady || !strings.Contains(v.Reason, path) || len(set.Problems()) != 1 {
			t.Errorf("%s: %+v, then %+v; problems %v", name, before, v, set.Problems())
		}
		write(t, path, `{"cols": 1, "rows": 1, "state": "bsy"}`)
		if v := read(); v.State != Idle || len(set.Problems()) != 1 || !strings.Contains(set.Problems()[0].Error(), `"bsy" is not one of`) {
			t.Errorf("%s with a bad sample: %+v; problems %v", name, v, set.Problems())
		}
	}
}

func TestRollbackUndoesEachInstall(t *testing.T) {
	dir := t.TempDir()
	set := Open(dir).KeepIn(t.TempDir())
	dotfile := filepath.Join(t.TempDir(), "mine.toml")
	write(t, dotfile, "not a profile")
	if err := os.Symlink(dotfile, filepath.Join(dir, "Mine.toml")); err != nil {
		t.Fatal(err)
	}
	for i, layer := range []Layer{Updated, Updated, User} {
		if _, err := set.Install("mine", layer, []byte(strings.Replace(minimal, "one", "abc"[i:i+1], 1))); err != nil {
			t.Fatal(err)
		}
	}
	if data, _ := os.ReadFile(dotfile); !strings.Contains(string(data), `"c"`) {
		t.Errorf("the link's target holds %q", data)
	}
	for _, want := range []string{"b", "a", ""} {
		if _, _, err := set.Rollback("mine"); err != nil {
			t.Fatal(err)
		}
		if p, _ := set.Get("mine"); p == nil && want != "" || p != nil && p.Provider != want {
			t.Fatalf("got %+v, want provider %q", p, want)
		}
	}
	if _, _, err := set.Rollback("mine"); err == nil {
		t.Error("there was more to roll back")
	}
}

// BenchmarkUserFile is what a command pays for a profile of the user's, once it has passed the check.
func BenchmarkUserFile(b *testing.B) {
	dir, state := b.TempDir(), b.TempDir()
	if _, err := Open(dir).KeepIn(state).Install("codex", User, bundledProfile(b, "codex").Source); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := Open(dir).KeepIn(state).Get("codex"); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnInputIsNotYetAResumedConversation(t *testing.T) {
	for name, want := range map[string]bool{
		"gemini/idle-fresh": false, "gemini/idle-truecolor": false, "gemini/idle-answered": true, "gemini/idle-long-answer": true,
		"opencode/idle-fresh": false, "opencode/idle-long-answer": true,
	} {
		s := sample(t, name)
		if got := bundledProfile(t, s.CLI).Resumed(screen.Parse(s.Capture)); got != want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
