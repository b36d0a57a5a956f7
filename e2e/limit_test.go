package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/internal/standin"
)

// K17
func TestAUsageLimitHoldsTheWholeProvider(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		var limited atomic.Bool
		w.Model.Script(func(mock.Request) mock.Reply {
			if limited.Load() {
				return mock.Limit(time.Now().Add(2 * time.Hour))
			}
			return mock.Done()
		})
		w.reviewer(cli, "")
		w.Up("backend", cli)
		limited.Store(true)
		first := w.Send("backend", "token-first")
		w.WaitMessage(first, "interrupted")
		w.WaitAgent("backend", "limited")
		rest := []string{w.Send("backend", "token-rest"), w.Send("reviewer", "token-rest")}
		w.Never("mail went to a provider at its limit", 2*watch, func() bool { return len(w.Model.Prompts("token-rest")) > 0 })
		if n := w.told("usage limit"); n != 1 {
			t.Errorf("%d notices", n)
		}
		limited.Store(false)
		w.Rouse("resume")
		for _, id := range append(rest, first) {
			w.WaitMessage(id, "done")
		}
		if len(w.Model.Prompts("continue with "+first)) != 1 {
			t.Error("the turn that met the limit was not continued once")
		}
	})
}

func TestAfterALimitOneMessageGoesFirst(t *testing.T) {
	w := newWorld(t)
	w.Config("[limits]\nbackoff = \"200ms\"\nretries = 0")
	a := w.UpStandin("a", standin.Script{Fail: standin.UsageLimit})
	b := w.UpStandin("b", standin.Script{})
	first := w.Send("a", "first")
	w.WaitMessage(first, "interrupted")
	var rest []string
	for range 5 {
		rest = append(rest, w.Send("a", "rest"))
	}
	a.Wait(standin.Ended, 2)
	w.WaitMessage(first, "interrupted")
	rest = append(rest, w.Send("b", "rest"))
	w.Never("mail went while the limit stood", watch, func() bool { return len(a.Prompts("rest"))+len(b.Prompts("rest")) > 0 })
	a.Cue(standin.Script{})
	for _, id := range rest {
		w.WaitMessage(id, "done")
	}
	if prompts := a.Prompts(""); len(a.Prompts("\nfirst\n")) != 1 || !strings.Contains(prompts[2], "continue with "+first) {
		t.Errorf("got %q", prompts)
	}
}
