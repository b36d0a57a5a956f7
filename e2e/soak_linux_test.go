package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

// soak is a night in fast motion: steady mail, a person at the keys, and everything that can go wrong.
type soak struct {
	world
	random   *rand.Rand
	agents   map[string]*rig.Standin
	names    []string
	terminal rig.Pane
	settled  int // uncertain messages that the person dealt with
}

const unsent = "PRIVATE"

// TestSoak runs for ROUSE_TEST_SOAK, such as 30m, at about seven messages a second. By default it makes each mishap happen once.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("ROUSE_TEST_SOAK"), "0s"))
	s := &soak{world: newWorld(t), random: rand.New(rand.NewPCG(8, 1)), agents: map[string]*rig.Standin{}}
	s.Must(err)
	s.Env["ROUSE_HOME"] = filepath.Join(rig.RoomyDisk(), "rouse")
	s.Config("[limits]\nbackoff = \"250ms\"\nretries = 20")
	for i := range 8 {
		s.names = append(s.names, fmt.Sprint("agent-", i))
		s.agents[s.names[i]] = s.UpStandin(s.names[i], standin.Script{})
	}
	s.attach()

	stop, sent := make(chan struct{}), map[string]string{}
	var sending sync.WaitGroup
	sending.Go(func() { s.sendUntil(stop, sent) })
	mishaps := map[string]func(string){
		"type": s.typeDraft, "scroll": s.scroll, "resize": s.resize, "move": s.move, "dialog": s.dialog, "dialog at paste": s.dialogAtPaste,
		"kill agent": s.killAgent, "stop agent": func(name string) { s.freeze(s.detail(name).PID) },
		"stop daemon": func(string) { s.freeze(s.Status().Daemon.PID) }, "stop tmux": func(string) { s.freeze(s.serverPID()) },
		"kill tmux": s.killServer, "fill disk": s.fillDisk, "kill daemon": func(string) { s.killDaemon() },
	}
	counts := map[string]int{}
	var vitals [][3]float64
	for start := time.Now(); len(counts) == 0 || time.Since(start) < length; {
		for _, mishap := range slices.Sorted(maps.Keys(mishaps)) {
			// One daemon lives through the last two thirds, so that a leak would show.
			if mishap == "kill daemon" && length > 0 && time.Since(start) > length/3 {
				continue
			}
			name := s.names[s.random.IntN(len(s.names))]
			s.Until(name+" to be at work", func() bool { s.settle(); return slices.Contains([]string{"idle", "busy"}, s.detail(name).State) })
			mishaps[mishap](name)
			counts[mishap]++
		}
		if length > 0 && time.Since(start) > length/2 {
			vitals = append(vitals, s.vitals())
		}
	}
	close(stop)
	sending.Wait()
	for open := -1; open != 0; {
		before := len(s.List("--recent", "0"))
		s.Until("the queue to shrink", func() bool { s.settle(); open = len(s.List("--recent", "0")); return open < before || open == 0 })
	}
	t.Logf("%d messages, %d settled by the person, mishaps %v", len(sent), s.settled, counts)
	s.audit(sent)
	s.checkFlat(vitals)
}

func (s *soak) sendUntil(stop <-chan struct{}, sent map[string]string) {
	for n, tick := 0, time.Tick(140*time.Millisecond); ; n++ {
		select {
		case <-stop:
			return
		case <-tick:
		}
		body := fmt.Sprintf("letter-%d-\n%s", n, numbered(20+n%7*300, "日本語 🎉"))
		if out := s.Try("send", s.names[n%len(s.names)], body); out.Code == 0 {
			sent[strings.TrimSpace(out.Stdout)] = body
		} else if !strings.Contains(out.Stderr, "no space") {
			s.t.Errorf("send: %s", out.Stderr)
		}
	}
}

// audit checks that every accepted message reached an agent once and whole, and that nothing else did.
func (s *soak) audit(sent map[string]string) {
	id := regexp.MustCompile(`^\[rouse (\w+)\]`)
	arrived := map[string]int{}
	for name, agent := range s.agents {
		if n := len(agent.Events(standin.Intruded)); n > 0 {
			s.t.Errorf("%s got Enter %d times in a dialog or a turn", name, n)
		}
		for _, prompt := range agent.Prompts("") {
			match := id.FindStringSubmatch(prompt)
			switch {
			case match == nil || strings.Contains(prompt, unsent) || strings.Count(prompt, "[rouse ") != 2:
				s.t.Errorf("%s got %.300q", name, prompt)
			case strings.Contains(prompt, "continue with"):
			case !strings.Contains(prompt, sent[match[1]]):
				s.t.Errorf("%s arrived changed", match[1])
			default:
				arrived[match[1]]++
			}
		}
	}
	for _, m := range s.List("--all") {
		if _, ours := sent[m.ID]; !ours || m.State != "done" || arrived[m.ID] != 1 {
			s.t.Errorf("%s is %s and arrived %d times\n%s", m.ID, m.State, arrived[m.ID], s.Rouse("log", m.ID))
		}
		delete(sent, m.ID)
	}
	if len(sent) > 0 {
		s.t.Errorf("%d messages are not in the store", len(sent))
	}
}

// vitals are the daemon's megabytes, goroutines and open files.
func (s *soak) vitals() [3]float64 {
	pid := s.Status().Daemon.PID
	var status struct{ Goroutines float64 }
	_ = json.Unmarshal([]byte(s.read(s.RouseHome()+"/state/status.json")), &status) // zero fails checkFlat
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	s.Must(err)
	return [3]float64{s.gauge(pid, "VmRSS") / 1024, status.Goroutines, float64(len(files))}
}

func (s *soak) checkFlat(vitals [][3]float64) {
	if len(vitals) < 6 {
		return
	}
	median := func(samples [][3]float64, i int) float64 {
		return slices.SortedFunc(slices.Values(samples), func(a, b [3]float64) int { return cmp.Compare(a[i], b[i]) })[len(samples)/2][i]
	}
	for i, name := range []string{"megabytes", "goroutines", "open files"} {
		first, last := median(vitals[:len(vitals)/3], i), median(vitals[2*len(vitals)/3:], i)
		if s.t.Logf("%s: %.0f, later %.0f", name, first, last); first == 0 || last > first*1.2+3 {
			s.t.Errorf("%s grew from %.0f to %.0f", name, first, last)
		}
	}
}

// settle does what a person would about uncertain mail: look at the agent, then submit it, send it again or tick it off.
func (s *soak) settle() {
	for _, m := range s.List("--recent", "0") {
		if m.State != "uncertain" || s.detail(m.To).State == "dialog" {
			continue
		}
		s.settled++
		switch s.t.Log("uncertain:", m.Reason); {
		case s.Try("retry", m.ID, "--submit").Code == 0:
		case len(s.agents[m.To].Prompts(header(m.ID))) > 0:
			s.Try("retry", m.ID, "--delivered")
		default:
			s.Try("retry", m.ID)
		}
	}
}

func (s *soak) pane(name string) rig.Pane { return s.Pane(s.detail(name).Pane) }

func (s *soak) attach() { s.terminal = s.Attach(s.Pane("%0"), 120, 40) }

func (s *soak) typeDraft(name string) {
	pane := s.pane(name)
	pane.Tmux("select-window")
	pane.Tmux("select-pane")
	defer s.Pane("%0").Tmux("select-window")
	// A person who sees mail being typed waits for it to go.
	s.Until("an empty input", func() bool {
		s.terminal.Keys("C-b", "F12")
		time.Sleep(watch / 2)
		if strings.Contains(pane.Screen(), standin.Glyph+"\u00a0[") {
			time.Sleep(quiet + watch)
			return false
		}
		return true
	})
	s.terminal.Type(unsent)
	typed := regexp.MustCompile(standin.Glyph + "\u00a0" + unsent + " *\n─")
	s.Until("the draft to show", func() bool { return typed.MatchString(pane.Screen()) })
	s.Never("the draft was changed", quiet+watch, func() bool { return !typed.MatchString(pane.Screen()) })
	s.terminal.Keys(slices.Repeat([]string{"BSpace"}, len(unsent))...)
	s.Until("the draft to go", func() bool { return !strings.Contains(pane.Screen(), unsent) })
}

func (s *soak) scroll(name string) {
	pane := s.pane(name)
	pane.Tmux("copy-mode")
	s.Never("copy mode was ended", 2*watch, func() bool { return pane.Format("#{pane_in_mode}") != "1" })
	pane.Tmux("send-keys", "-X", "cancel")
}

func (s *soak) resize(name string) {
	pane := s.pane(name)
	for _, size := range [][2]int{{10, 3}, {200, 50}, {60, 20}, {120, 40}} {
		pane.Resize(size[0], size[1])
		time.Sleep(watch / 4)
	}
}

func (s *soak) move(name string) {
	pane := s.pane(name)
	s.Tmux("join-pane", "-d", "-s", pane.ID, "-t", "%0")
	time.Sleep(watch)
	s.Tmux("break-pane", "-d", "-s", pane.ID)
	if screen := s.Pane("%0").Screen(); strings.Contains(screen, "rouse") {
		s.t.Errorf("the shell got mail:\n%s", screen)
	}
}

// dialog opens one during a turn, as CLIs do.
func (s *soak) dialog(name string) {
	agent := s.agents[name]
	agent.Cue(standin.Script{Hold: true})
	s.Until("a turn", func() bool { return strings.Contains(s.pane(name).Screen(), "  working") })
	agent.Cue(standin.Script{Hold: true, Dialog: permission})
	before := len(agent.Events(standin.Read))
	if time.Sleep(2 * watch); len(agent.Events(standin.Read)) != before {
		s.t.Errorf("%s's dialog got keys", name)
	}
	agent.Cue(standin.Script{})
}

func (s *soak) dialogAtPaste(name string) {
	s.agents[name].Cue(standin.Script{OnPaste: &standin.Script{Dialog: permission}})
	s.WaitAgent(name, "dialog")
	time.Sleep(watch)
	s.agents[name].Cue(standin.Script{})
}

func (s *soak) killAgent(name string) { s.crash(name) }

func (s *soak) freeze(pid int) {
	defer s.suspend(pid)()
	time.Sleep(time.Duration(1+s.random.IntN(7)) * time.Second)
}

func (s *soak) killServer(string) {
	s.KillServer()
	time.Sleep(watch)
	s.Rouse("restore")
	s.attach()
}

func (s *soak) fillDisk(string) {
	filler, err := os.Create(filepath.Join(rig.RoomyDisk(), "filler"))
	s.Must(err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	if time.Sleep(3 * watch); !errors.Is(err, syscall.ENOSPC) {
		s.t.Errorf("filling the disk: %v", err)
	}
	s.Must(errors.Join(filler.Close(), os.Remove(filler.Name())))
}
