package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/internal/standin"
	"rouse/internal/text"
)

// drawTarget is the most that the median may be, in milliseconds.
const drawTarget = 100

// BenchmarkScreens times the popup and the board, from starting the tmux call that presses the keys in a person's
// terminal until tmux has written the screen's last line to that terminal.
func BenchmarkScreens(b *testing.B) {
	for _, load := range []struct{ agents, messages int }{{1, 1}, {50, 1000}} {
		b.Run(fmt.Sprintf("%d-agents-%d-messages", load.agents, load.messages), func(b *testing.B) {
			w := newBench(b)
			for i := range load.agents {
				w.UpStandin(fmt.Sprint("agent-", i), standin.Script{})
			}
			for i := range load.messages {
				w.Send(fmt.Sprint("agent-", i%load.agents), numbered(500, "x"), "--from", "ci")
			}
			terminal := w.sitAt(w.Shell("$ "), 120, 40)
			drawn := w.tap(terminal)
			times := map[string]timings{}
			for b.Loop() {
				for name, key := range map[string]string{"popup": "a", "board": "A"} {
					time.Sleep(rest)
					start := time.Now()
					terminal.Keys("C-b", key)
					times[name] = append(times[name], drawn("close").Sub(start))
					terminal.Keys("q")
					w.waitClosed(terminal)
					drawn("")
				}
			}
			b.ReportMetric(0, "ns/op")
			for name, t := range times {
				w.figure(t.ms(.5) <= drawTarget, fmt.Sprintf("%s: median %.0f ms, p99 %.0f ms (target %d ms)", name, t.ms(.5), t.ms(.99), drawTarget))
			}
		})
	}
}

// tap listens to what is written to a terminal. The function that it returns gives the time at which text
// next came, or with "" drops all that has come so far.
func (w world) tap(terminal rig.Pane) func(text string) time.Time {
	path := filepath.Join(w.Dir, "tap")
	w.Must(syscall.Mkfifo(path, 0o600))
	terminal.Tmux("pipe-pane", "cat >"+text.Shell(path))
	pipe, err := os.Open(path)
	w.Must(err)
	w.t.Cleanup(func() { _ = pipe.Close() })
	return func(text string) time.Time {
		if text == "" {
			w.Must(pipe.SetReadDeadline(time.Now().Add(rest / 4)))
			_, _ = io.Copy(io.Discard, pipe) // it ends at the deadline
			return time.Time{}
		}
		w.Must(pipe.SetReadDeadline(time.Now().Add(rig.Patience)))
		var seen []byte
		for chunk := make([]byte, 1<<16); !bytes.Contains(seen, []byte(text)); {
			n, err := pipe.Read(chunk)
			w.Must(err)
			seen = append(seen, chunk[:n]...)
		}
		return time.Now()
	}
}
