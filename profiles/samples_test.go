package profiles

import (
	"path/filepath"
	"testing"

	"rouse/screen"
)

func bundledProfile(t testing.TB, name string) *Profile {
	t.Helper()
	p, err := Open("").Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func sample(t testing.TB, name string) screen.Sample {
	t.Helper()
	s, err := screen.ReadSample(filepath.Join("samples", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// eachSample visits every recorded screen with the profile of its CLI.
func eachSample(t testing.TB, visit func(name string, s screen.Sample, p *Profile)) {
	t.Helper()
	set := Open("")
	paths, _ := filepath.Glob("samples/*/*.json")
	if len(paths) < 246 {
		t.Fatalf("found only %d samples", len(paths))
	}
	for _, path := range paths {
		s, err := screen.ReadSample(path)
		if err != nil {
			t.Fatal(err)
		}
		p, err := set.Get(s.CLI)
		if err != nil {
			t.Fatal(err)
		}
		visit(path, s, p)
	}
}

func TestEverySampleGetsItsState(t *testing.T) {
	eachSample(t, func(name string, s screen.Sample, p *Profile) {
		parsed := screen.Parse(s.Capture)
		v := p.Read(parsed)
		if s.Ambiguous == "" && string(v.State) != s.State {
			t.Errorf("%s: %s by rule %q (%s), want %s", name, v.State, v.Rule, v.Reason, s.State)
		}
		if s.State == "busy" && v.State == Idle && v.Settle == 0 {
			t.Errorf("%s: a running turn reads as idle with no time to settle", name)
		}
		steps := p.Explain(parsed)
		if last := steps[len(steps)-1]; v.State != Unknown && (!last.Matched || last.Rule != v.Rule) {
			t.Errorf("%s: Explain ends with %+v, but Read used %q", name, last, v.Rule)
		}
	})
}

func BenchmarkParseAndRead(b *testing.B) {
	for _, name := range []string{"claude/idle-answered-full80", "claude/idle-after-529-light200", "codex/idle-after-turn-80x24", "codex/idle-fresh-200x50"} {
		s := sample(b, name)
		p := bundledProfile(b, s.CLI)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Read(screen.Parse(s.Capture))
			}
		})
	}
}
