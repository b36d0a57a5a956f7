package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/inbox"
	"rouse/internal/standin"
)

// crowd launches stand-ins named agent-0 and up, and waits until all are idle.
func (w world) crowd(n int, script standin.Script) (names []string) {
	w.t.Helper()
	for i := range n {
		names = append(names, fmt.Sprint("agent-", i))
		w.Standin(names[i], script)
		w.Rouse("up", names[i], "--cli", "standin")
	}
	w.waitAll(names, "idle")
	return names
}

func (w world) waitAll(names []string, state string) {
	w.t.Helper()
	w.Until("every agent to be "+state, func() bool {
		n := 0
		for _, a := range w.Status().Agents {
			if a.State == state && strings.HasPrefix(a.Name, "agent-") {
				n++
			}
		}
		return n == len(names)
	})
}

// history writes n finished messages straight into the store, which is much quicker than delivering them.
func (w world) history(n int) {
	w.t.Helper()
	mail := filepath.Join(w.RouseHome(), "state", "mail")
	var index strings.Builder
	for i := range n {
		at := time.Now().Add(time.Duration(i-n) * time.Second)
		m := inbox.Message{
			ID: inbox.IDOf(fmt.Sprint("old", i)), From: "architect", FromProject: "ledger", To: "agent-0", ToProject: "ledger",
			Origin: inbox.Proved, State: inbox.Done, Release: inbox.ByPolicy, Created: at, Changed: at, Body: numbered(100+i%900, "an old message"),
		}
		data, err := json.Marshal(m)
		w.Must(err)
		w.Must(os.WriteFile(filepath.Join(mail, "closed", m.ID+".json"), data, 0o600))
		fmt.Fprintln(&index, m.ID)
	}
	w.Write(filepath.Join(mail, "closed.index"), index.String())
}

// cpu returns the processor time of a process and of its children that have ended. Linux only.
func (w world) cpu(pid int) time.Duration {
	w.t.Helper()
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	w.Must(err)
	var total time.Duration
	for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[11:15] {
		ticks, err := strconv.Atoi(field)
		w.Must(err)
		total += time.Duration(ticks) * tick
	}
	return total
}

// gauge returns a number from a process's status, such as VmRSS in kB. Linux only.
func (w world) gauge(pid int, name string) (n float64) {
	w.t.Helper()
	_, rest, _ := strings.Cut(w.read(fmt.Sprintf("/proc/%d/status", pid)), name+":")
	_, err := fmt.Sscan(rest, &n)
	w.Must(err)
	return n
}

// BenchmarkFleet measures what watching costs, as a share of one core: the daemon, the tmux clients that it starts,
// and the tmux server's work beyond what it does with no daemon.
func BenchmarkFleet(b *testing.B) {
	const window = 30 * time.Second
	for _, c := range []struct {
		state             string
		agents            int
		percent, megabyte float64
	}{{"idle", 50, 1, 30}, {"busy", 50, 10, 300}, {"idle", 500, 10, 300}, {"busy", 500, 100, 300}} {
		b.Run(fmt.Sprint(c.agents, "-", c.state), func(b *testing.B) {
			once(b)
			w := newBench(b)
			// 500 frames a second in all. Ten times that takes a whole core of tmux's, which would hide our share.
			names := w.crowd(c.agents, standin.Script{Hold: c.state == "busy", FrameTime: time.Duration(c.agents) * time.Second / 500})
			if c.state == "busy" {
				start := time.Now()
				w.Rouse("send", "ledger/*", "a long turn")
				w.waitAll(names, "busy")
				b.Logf("one message to each: all are busy after %.1f s", time.Since(start).Seconds())
				w.Rouse("send", "ledger/*", "mail that waits")
			}
			server := w.serverPID()
			share := func(pids ...int) float64 {
				var used time.Duration
				for _, pid := range pids {
					used -= w.cpu(pid)
				}
				time.Sleep(window)
				for _, pid := range pids {
					used += w.cpu(pid)
				}
				return 100 * used.Seconds() / window.Seconds()
			}
			time.Sleep(5 * time.Second)
			daemon := w.Status().Daemon.PID
			percent, megabyte := share(daemon, server), w.gauge(daemon, "VmRSS")/1024
			w.Rouse("daemon", "stop")
			percent -= share(server)
			b.ReportMetric(0, "ns/op")
			w.figure(percent < c.percent, fmt.Sprintf("%.2f%% of a core (target under %g%%)", percent, c.percent))
			w.figure(megabyte < c.megabyte, fmt.Sprintf("%.0f MB (target under %g MB)", megabyte, c.megabyte))
		})
	}
}

// BenchmarkCommands times whole commands against the start of an empty Go program, in turn, with 50 agents.
func BenchmarkCommands(b *testing.B) {
	const target = 3
	for _, old := range []int{0, 100_000} {
		b.Run(fmt.Sprint(old, "-old"), func(b *testing.B) {
			w := newBench(b)
			w.crowd(50, standin.Script{})
			w.history(old)
			empty := filepath.Join(w.Dir, "empty")
			w.Write(empty+".go", "package main\n\nfunc main() {}\n")
			w.Must(exec.Command("go", "build", "-o", empty, empty+".go").Run())
			// Paused, so that the time is the command's own and not shared with a delivery.
			w.Rouse("pause")
			var id string
			times := map[string]timings{}
			timed := func(name, program string, args ...string) string {
				cmd := w.Command(program, args...)
				time.Sleep(20 * time.Millisecond)
				start := time.Now()
				out, err := cmd.Output()
				times[name] = append(times[name], time.Since(start))
				w.Must(err)
				return strings.TrimSpace(string(out))
			}
			for b.Loop() {
				timed("empty", empty)
				id = timed("send", rig.Binary(), "send", "agent-7", "Please add the missing index.")
				timed("status", rig.Binary(), "status")
				timed("list", rig.Binary(), "list")
				timed("show", rig.Binary(), "show", id)
				w.Rouse("reject", id)
			}
			b.ReportMetric(0, "ns/op")
			for _, name := range []string{"send", "status", "list", "show"} {
				got, base := times[name].ms(.5), times["empty"].ms(.5)
				w.figure(got/base <= target, fmt.Sprintf("%s: median %.1f ms; empty: %.1f ms; %.2fx (target %dx)", name, got, base, got/base, target))
			}
		})
	}
}

// BenchmarkBurst times 1,000 sends from 20 processes at once, while the mail is being delivered.
func BenchmarkBurst(b *testing.B) {
	const senders, each = 20, 50
	once(b)
	w := newBench(b)
	names := w.crowd(4, standin.Script{})
	start := time.Now()
	var all sync.WaitGroup
	for i := range senders {
		all.Go(func() {
			for range each {
				if out := w.Try("send", names[i%len(names)], "one of many"); out.Code != 0 {
					b.Error(out.Stderr)
				}
			}
		})
	}
	all.Wait()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	if n := len(w.List("--all")); n != senders*each {
		b.Errorf("%d messages were stored", n)
	}
}
