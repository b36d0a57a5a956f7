package board

import (
	"testing"
	"time"
)

func at(ms int) time.Time { return time.Unix(1000, 0).Add(time.Duration(ms) * time.Millisecond) }

func TestAKeyWaitsUntilItsSubjectHasBeenSeen(t *testing.T) {
	var g gate
	g.show(at(0), true)
	if !g.admits(at(50), true) {
		t.Fatal("a key after the frame was refused")
	}
	if wait, again := g.decide(at(50), "y"); wait != glanceTime-50*time.Millisecond || again {
		t.Errorf("it waits %v, again %t", wait, again)
	}
	if wait, again := g.decide(at(5000), "y"); wait != repeatTime || !again {
		t.Errorf("the same key again waits %v, again %t", wait, again)
	}
	if wait, _ := g.decide(at(9000), "t"); wait != burstTime {
		t.Errorf("another key waits %v", wait)
	}
}

func TestKeysThatWereNotMeantAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*gate)
		drawn  bool
	}{
		"not drawn yet":     {func(*gate) {}, false},
		"typed ahead":       {func(g *gate) { g.typedAhead = true }, true},
		"in the midst of":   {func(g *gate) { g.stray(at(200)) }, true},
		"pressed twice":     {func(g *gate) { g.decide(at(850), "y") }, true},
		"appeared just now": {func(g *gate) { g.show(at(900), false) }, true},
	} {
		var g gate
		g.show(at(0), true)
		c.before(&g)
		for ms := 1000; ms < 5000; ms += 100 {
			if g.admits(at(ms), c.drawn || ms > 1000) {
				t.Errorf("%s: a key that is held down acted at %d ms", name, ms)
			}
		}
		if !g.admits(at(6000), true) {
			t.Errorf("%s: a key after a pause was refused", name)
		}
	}
}
