package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/internal/proc"
	"rouse/internal/standin"
)

// killDaemon kills the daemon, and waits until another has come back with no command's help.
func (w world) killDaemon() {
	w.t.Helper()
	pid := w.Status().Daemon.PID
	w.kill(pid)
	w.Until("the daemon to come back", func() bool { now := w.Status().Daemon.PID; return now != 0 && now != pid })
}

// K14. ROUSE_TEST_KILLS sets the number of kills, and ROUSE_TEST_KILLS_CLI a real CLI to take the stand-in's place.
func TestKillingTheDaemonLosesAndRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("ROUSE_TEST_KILLS"), "20"))
	w.Must(err)
	names := []string{"a", "b", "c"}
	received := map[string]func(string) int{}
	for _, name := range names {
		if cli := os.Getenv("ROUSE_TEST_KILLS_CLI"); cli != "" {
			w.Up(name, cli)
			received[name] = func(text string) int { return len(w.Model.Prompts(text)) }
		} else {
			s := w.UpStandin(name, standin.Script{})
			received[name] = func(text string) int { return len(s.Prompts(text)) }
		}
	}
	random := rand.New(rand.NewPCG(14, 1))
	sent := map[string]string{}
	typing := 0
	for i := range kills {
		for _, a := range w.Status().Agents {
			for range 2 - min(2, a.Queued) {
				sent[w.Send(a.Name, fmt.Sprintf("round %d\nof the load", i))] = a.Name
			}
		}
		// A new daemon takes a second or two to settle what the last one left, so some kills must come later than that.
		time.Sleep(time.Duration(random.ExpFloat64() * float64(600*time.Millisecond)))
		for _, name := range names {
			sent[w.Send(name, "just before a kill")] = name
		}
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		w.killDaemon()
		for _, m := range w.List("--recent", "0") {
			if m.State == "typing" {
				typing++
			}
		}
	}
	uncertain := 0
	for id, name := range sent {
		m := w.WaitMessage(id, "done", "uncertain")
		if m.State == "uncertain" {
			uncertain++
			t.Log(m.Reason)
		}
		if n := received[name](header(id)); n > 1 || n == 0 && m.State == "done" {
			t.Errorf("%s is %s, and arrived %d times", id, m.State, n)
		}
	}
	t.Logf("%d kills, %d messages, %d left in typing, %d uncertain", kills, len(sent), typing, uncertain)
	if uncertain*100 >= len(sent) {
		t.Errorf("%d of %d are uncertain", uncertain, len(sent))
	}
}

func TestTextThatADeadDaemonLeftInTheInputIsSubmitted(t *testing.T) {
	w := newWorld(t)
	s, id := w.stalled("pasted by the first daemon")
	w.kill(w.Status().Daemon.PID)
	s.Cue(standin.Script{})
	w.standinGets(s, id)
	if n := len(s.Events(standin.Pasted)); n != 1 {
		t.Errorf("it was pasted %d times", n)
	}
}

func TestACorruptStoreFileIsSetAsideAndOtherMailFlows(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	w.Rouse("pause")
	bad, good := w.Send("backend", "spoilt"), w.Send("backend", "whole")
	w.Write(filepath.Join(w.RouseHome(), "state/mail/open", bad+".json"), `{"id":"`)
	w.Rouse("resume")
	w.standinGets(s, good)
	w.Until("status to report it", func() bool { return strings.Contains(w.Rouse("status"), bad) })
	w.told("corrupt")
}

func TestANewerBinaryTakesOverFromAnOlderDaemon(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	old := w.Status().Daemon.PID
	newer := filepath.Join(w.Dir, "newer-rouse")
	w.Must(w.Command("/bin/cp", rig.Binary(), newer).Run())
	id := strings.TrimSpace(rig.Run(w.Command(newer, "send", "backend", "by the new one"), "").Stdout)
	now := w.Status().Daemon.PID
	if argv, _ := proc.Args(now); now == old || len(argv) == 0 || argv[0] != newer {
		t.Errorf("the daemon was %d, and is %d: %q", old, now, argv)
	}
	if !strings.Contains(w.standinGets(s, id), rig.Binary()) {
		t.Error("the reply command is not the one that the agent was granted")
	}
	if w.standinGets(s, w.Send("backend", "by the old one")); w.Status().Daemon.PID != now {
		t.Error("the older binary took over again")
	}
}

func TestAStoppedDaemonStaysStopped(t *testing.T) {
	w := newWorld(t)
	w.UpStandin("backend", standin.Script{})
	w.kill(w.Status().Daemon.PID)
	w.Rouse("daemon", "stop")
	w.Never("the daemon came back", watch, func() bool { return w.Status().Daemon.PID != 0 })
	w.WaitAgent("backend", "idle")
}
