package board

import (
	"math/rand/v2"
	"strings"
	"testing"

	"rouse/internal/text"
)

func TestWrapFitsAndLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", " ", "    ", "\t", "\n", "\r\n", "-", "日本語", "　", "\u00a0", "é", "e\u0301", "😀", "✳", "\x1b[2J", "\u202e", strings.Repeat("x", 50)}
	bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for range 2000 {
		var b strings.Builder
		for range random.IntN(40) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		width := 10 + random.IntN(70)
		lines := wrap(b.String(), width)
		for _, line := range lines {
			if columns(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		if got, want := bare(strings.Join(lines, "")), bare(text.Clean(b.String())); got != want {
			t.Fatalf("at width %d, %q became %q", width, want, got)
		}
	}
}
