package board

import "time"

// A key must act only on what the person has seen. Keys that were typed ahead, pasted, held down or pressed twice
// differ from one that was meant only in their timing.
const (
	glanceTime = 350 * time.Millisecond // nothing is decided until it has been on the screen this long
	typingTime = time.Second            // text has ended once the keyboard has been quiet this long
	burstTime  = 25 * time.Millisecond  // a paste with no brackets has its next key by then
	repeatTime = 150 * time.Millisecond // and so has a key that is held down
)

// gate tells which keys were meant for what is shown.
type gate struct {
	typedAhead bool      // keys were waiting before anything was drawn
	shown      time.Time // when the present subject appeared
	closed     time.Time // no key acts until then
	last       string    // the last key that decided
}

// show starts a new subject. Any key that comes at once was meant for the one before, unless the person asked for it.
func (g *gate) show(now time.Time, asked bool) {
	if g.shown = now; !asked {
		g.closeFor(now, glanceTime)
	}
}

func (g *gate) closeFor(now time.Time, d time.Duration) {
	if until := now.Add(d); until.After(g.closed) {
		g.closed = until
	}
}

// stray notes a key that means nothing here, so the person is typing for something else.
func (g *gate) stray(now time.Time) { g.closeFor(now, typingTime) }

// admits reports whether a key may act. One that may not keeps the gate closed, as it may be the first of many.
func (g *gate) admits(now time.Time, drawn bool) bool {
	if g.typedAhead {
		g.typedAhead = false
		g.stray(now)
	}
	if drawn && !now.Before(g.closed) {
		return true
	}
	g.closeFor(now, glanceTime)
	return false
}

// decide returns how long an admitted key must stay the last one before it acts. again is set if it repeats the
// last decision, as a key that is held down does after its first pause.
func (g *gate) decide(now time.Time, key string) (wait time.Duration, again bool) {
	wait, again = burstTime, key == g.last
	if g.last = key; again {
		wait = repeatTime
	}
	g.closeFor(now, glanceTime)
	return max(wait, g.shown.Add(glanceTime).Sub(now)), again
}
