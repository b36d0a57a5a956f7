package e2e

import (
	"math"
	"slices"
	"testing"
	"time"

	"rouse/e2e/rig"
)

// bench is a world in which figures are held against their targets.
type bench struct {
	world
	missed bool
}

// newBench fails b for a missed target only after the rig has closed, or the rig's report would bury the figures.
func newBench(b *testing.B) *bench {
	w := &bench{}
	b.Cleanup(func() {
		if w.missed {
			b.Fail()
		}
	})
	w.world = world{rig.New(b), b}
	return w
}

// figure prints a result, and whether it met its target.
func (w *bench) figure(met bool, text string) {
	w.t.Helper()
	if !met {
		w.missed, text = true, text+": MISSED"
	}
	w.t.Log(text)
}

// once is for a benchmark that is one measurement, whatever -benchtime says.
func once(b *testing.B) {
	for b.Loop() {
	}
}

type timings []time.Duration

// ms returns a quantile by nearest rank, in milliseconds.
func (t timings) ms(quantile float64) float64 {
	rank := int(math.Ceil(quantile * float64(len(t))))
	return slices.Sorted(slices.Values(t))[rank-1].Seconds() * 1000
}
