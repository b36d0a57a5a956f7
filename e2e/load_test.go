package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/inbox"
	"rouse/internal/standin"
)

// K21: the number of tmux calls does not grow with the panes, and ticks that were missed are not made up for.
func TestWatchingManyPanesTakesFewCalls(t *testing.T) {
	w := newWorld(t)
	wrapper, calls := filepath.Join(w.Bin, "tmux"), filepath.Join(w.Dir, "calls")
	tmux, err := os.Readlink(wrapper)
	w.Must(errors.Join(err, os.Remove(wrapper)))
	w.Must(w.Command("/bin/sh", "-c", `printf %s "$1" >"$2" && chmod +x "$2"`, "sh", fmt.Sprintf("#!/bin/sh\necho >>%q\nexec %q \"$@\"\n", calls, tmux), wrapper).Run())
	w.crowd(60, standin.Script{})
	for i := range 5 {
		w.Standin(fmt.Sprint("agent-", i), standin.Script{}).Cue(standin.Script{Animate: true})
	}
	daemon := w.Status().Daemon.PID
	time.Sleep(6 * time.Second)
	resume := w.suspend(daemon)
	time.Sleep(5 * time.Second)
	before, start := len(w.read(calls)), time.Now()
	resume()
	time.Sleep(5 * time.Second)
	// Each second: a listing, and one capture of all that changed. The rest is for the tmux options.
	if n, most := len(w.read(calls))-before, 3*(int(time.Since(start).Seconds())+1); n > most {
		t.Errorf("%d calls, want at most %d", n, most)
	}
}

// K21: unchecked, the clients of a few hundred deliveries keep a server from answering any of them.
func TestMailForACrowdIsTypedAFewAtATime(t *testing.T) {
	w := newWorld(t)
	names := w.crowd(70, standin.Script{Hold: true, FrameTime: time.Second})
	w.Rouse("send", "ledger/*", "a long turn")
	w.waitAll(names, "busy")
	w.Until("every message to be delivered", func() bool {
		return !slices.ContainsFunc(w.List(), func(m rig.Message) bool { return m.State != "delivered" })
	})
	var log []inbox.Entry
	w.Must(json.Unmarshal([]byte(w.Rouse("log", "--json")), &log))
	typing, most := map[string]bool{}, 0
	for _, entry := range log {
		if delete(typing, entry.ID); entry.Event == string(inbox.Typing) {
			typing[entry.ID] = true
		}
		most = max(most, len(typing))
	}
	if most < 1 || most > 8 {
		t.Errorf("%d messages were typed at once", most)
	}
	// More panes are moving than one call captures, and each is still read.
	for _, name := range names {
		w.Standin(name, standin.Script{}).Cue(standin.Script{Dialog: permission, Animate: true})
	}
	w.waitAll(names, "dialog")
}

// K21
func TestAHungServerAndAFloodingPaneDelayNoOther(t *testing.T) {
	w := newWorld(t)
	stuck := w.UpStandin("stuck", standin.Script{})
	w.WaitAgent("stuck", "idle")
	server := w.serverPID()
	first := maps.Clone(w.Env)
	w.Env["TMUX_TMPDIR"] = filepath.Join(w.Dir, "2")
	w.Must(os.Mkdir(w.Env["TMUX_TMPDIR"], 0o700))
	free := w.UpStandin("free", standin.Script{})
	other := func(args ...string) {
		w.Must(w.Command(filepath.Join(w.Bin, "tmux"), append([]string{"-S", w.Env["TMUX_TMPDIR"] + "/tmux-" + strconv.Itoa(os.Getuid()) + "/default"}, args...)...).Run())
	}
	other("new-window", "-d", "nice yes")
	defer func() { other("kill-server"); w.Env = first }()

	resume := w.suspend(server)
	defer resume()
	waiting := w.Send("stuck", "behind a hung server")
	for range 5 {
		w.standinGets(free, w.Send("free", "meanwhile"))
	}
	if a := w.WaitAgent("stuck", "unknown"); !strings.Contains(a.Reason, "did not answer") {
		t.Errorf("got %+v", a)
	}
	resume()
	w.standinGets(stuck, waiting)
}

// K22
func TestAHundredDaemonsLeaveTheServerAsItWas(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.Attach(s.Pane, 180, 50)
	look := func() string {
		return w.Tmux("list-clients", "-F", "#{client_tty} #{client_width}x#{client_height}", ";", "list-buffers", ";",
			"list-panes", "-a", "-F", "#{pid} #{pane_id} #{pane_width}x#{pane_height} #{session_attached}")
	}
	w.Until("the pane to take the client's size", func() bool { return s.Format("#{pane_width}") == "180" })
	before := look()
	for range 100 {
		w.Rouse("daemon", "stop")
		w.Rouse("daemon", "start")
	}
	if w.standinGets(s, w.Send("backend", "still here")); look() != before {
		t.Errorf("the server had\n%s\nand has\n%s", before, look())
	}
}
