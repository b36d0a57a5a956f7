package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
	"rouse/profiles"
)

// The most that a median may be, as a multiple of the unchecked paste's.
const (
	sendTarget = 1.5
	nextTarget = 4
)

// rest lets the CLI finish drawing, so that no run pays for the one before it.
const rest = 400 * time.Millisecond

// BenchmarkDelivery times the ways to the model's request, in one pane and in rotating order:
//
//	unchecked  from starting one tmux call that loads a buffer, pastes it and presses Enter
//	send       from starting `rouse send` with the same body, to an idle agent
//	next       from the end of the model's response, to a message that was queued behind that turn
//	queue      from starting `codex queue`, to a second Codex on its shared server
//
// A crowded run has 50 more agents and 100,000 finished messages.
func BenchmarkDelivery(b *testing.B) {
	for _, cli := range rig.AllCLIs() {
		b.Run(cli, func(b *testing.B) { benchDelivery(b, newBench(b), cli) })
		b.Run(cli+"-crowded", func(b *testing.B) {
			w := newBench(b)
			w.crowd(50, standin.Script{})
			w.history(100_000)
			benchDelivery(b, w, cli)
		})
	}
}

func benchDelivery(b *testing.B, w *bench, cli string) {
	pane := w.Up("backend", cli)
	w.modelGets(w.Send("backend", "warm up"))

	var unchecked, send, next, queue timings
	timed := func(into *timings, deliver func(body string)) func(string) {
		return func(body string) {
			start := time.Now()
			deliver(body)
			*into = append(*into, w.WaitPrompt(body).Arrived.Sub(start))
		}
	}
	runs := []func(body string){
		timed(&unchecked, w.uncheckedPaste(pane, cli)),
		timed(&send, func(body string) { w.Send("backend", body) }),
		func(body string) { next = append(next, w.afterATurn(body)) },
	}
	if cli == "codex" {
		runs = append(runs, timed(&queue, w.codexQueue()))
	}
	for round := 0; b.Loop(); round++ {
		for i := range runs {
			w.WaitAgent("backend", "idle")
			time.Sleep(rest)
			runs[(round+i)%len(runs)](fmt.Sprintf("Please add the missing index, run %d.%d.", round, i))
			time.Sleep(rest)
		}
	}

	b.ReportMetric(0, "ns/op")
	if queue != nil {
		b.Logf("codex queue: median %.0f ms, p99 %.0f ms", queue.ms(.5), queue.ms(.99))
	}
	w.compare("send", send, unchecked, sendTarget)
	w.compare("next", next, unchecked, nextTarget)
}

// BenchmarkLargeBody is the same comparison for a body of 100 KB. Each run has a new conversation, which would
// otherwise grow until the CLI compacts it.
func BenchmarkLargeBody(b *testing.B) {
	for _, cli := range rig.RealCLIs() {
		b.Run(cli, func(b *testing.B) {
			w := newBench(b)
			var times [2]timings
			for round := 0; b.Loop(); round++ {
				for i := range times {
					way, title := (round+i)%2, fmt.Sprintf("Please read this, run %d.%d.", round, i)
					name, body := fmt.Sprintf("backend-%d-%d", round, i), title+"\n"+numbered(100_000, "日本語")
					pane := w.Up(name, cli)
					w.modelGets(w.Send(name, "warm up"))
					w.WaitAgent(name, "idle")
					time.Sleep(3 * rest)
					start := time.Now()
					if way == 0 {
						pane.Submit(body)
					} else {
						w.Send(name, body)
					}
					times[way] = append(times[way], w.WaitPrompt(title).Arrived.Sub(start))
					w.Rouse("down", name)
				}
			}
			b.ReportMetric(0, "ns/op")
			w.compare("send", times[1], times[0], sendTarget)
		})
	}
}

// uncheckedPaste pastes and presses Enter. A CLI that would swallow that Enter gets the gap that its profile asks for.
func (w world) uncheckedPaste(pane rig.Pane, cli string) func(body string) {
	profile, err := profiles.Open(w.Dir).Get(cli)
	if w.Must(err); profile.EnterGap == 0 {
		return pane.Submit
	}
	return func(body string) {
		w.Tmux("set-buffer", body, ";", "paste-buffer", "-d", "-p", "-t", pane.ID)
		time.Sleep(profile.EnterGap)
		pane.Keys("Enter")
	}
}

// codexQueue starts a Codex as a person would, and returns its own way of being sent a message.
func (w world) codexQueue() func(body string) {
	w.byHand("codex").Submit("open a thread")
	thread := w.WaitPrompt("open a thread").Conversation
	return func(body string) {
		w.Must(w.Command(w.CLI("codex"), "queue", "--thread", thread, "--message", body).Run())
	}
}

// afterATurn queues body behind a running turn, and times it from that turn's end.
func (w world) afterATurn(body string) time.Duration {
	release, turn := make(chan struct{}), fmt.Sprintf("Take your time, turn %d.", len(w.Model.Requests()))
	w.replies(map[string]mock.Reply{turn: mock.Hold(release)})
	w.Send("backend", turn)
	w.WaitPrompt(turn)
	w.Send("backend", body)
	// The turn ends at any point between two of rouse's looks, and every other one after those have eased off.
	time.Sleep(rest + rand.N(rest) + time.Duration(3*rand.N(2))*time.Second)
	close(release)
	return w.WaitPrompt(body).Arrived.Sub(w.WaitPrompt(turn).Ended)
}

func (w *bench) compare(name string, got, unchecked timings, target float64) {
	w.t.Helper()
	ratio := got.ms(.5) / unchecked.ms(.5)
	w.figure(ratio <= target, fmt.Sprintf("%s: median %.0f ms, p99 %.0f ms; unchecked: %.0f ms, %.0f ms; %.2fx at the median (target %gx)",
		name, got.ms(.5), got.ms(.99), unchecked.ms(.5), unchecked.ms(.99), ratio, target))
}
