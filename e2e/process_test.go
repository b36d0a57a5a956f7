package e2e

import (
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
)

// detail is the part of an agent's status that is about its process.
type detail struct {
	Name, Project, Pane, State, Reason, Life, Conversation string
	PID                                                    int
}

func (w world) detail(name string) detail {
	w.t.Helper()
	var status struct{ Agents []detail }
	w.Must(json.Unmarshal([]byte(w.Rouse("status", "--json")), &status))
	for _, agent := range status.Agents {
		if agent.Name == name {
			return agent
		}
	}
	return detail{}
}

func (w world) waitClosedAgent(name string) {
	w.t.Helper()
	w.Until(name+" to be closed", func() bool { return w.detail(name).Life == "closed" })
}

// crash kills an agent's process, and waits until another has taken its place.
func (w world) crash(name string) {
	w.t.Helper()
	pid := w.detail(name).PID
	w.kill(pid)
	w.Until(name+" to be respawned", func() bool { d := w.detail(name); return d.PID != 0 && d.PID != pid })
}

// kill ends a process that the test's rouse started.
func (w world) kill(pid int) {
	w.t.Helper()
	if pid <= 0 {
		w.t.Fatal("there is no process to kill")
	}
	w.Must(syscall.Kill(pid, syscall.SIGKILL))
}

// suspend stops a process until resume is first called, which is safe to defer as well.
func (w world) suspend(pid int) (resume func()) {
	w.t.Helper()
	if pid <= 0 {
		w.t.Fatal("there is no process to stop")
	}
	w.Must(syscall.Kill(pid, syscall.SIGSTOP))
	return sync.OnceFunc(func() { w.Must(syscall.Kill(pid, syscall.SIGCONT)) })
}

func (w world) serverPID() int {
	w.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(w.Tmux("display-message", "-p", "#{pid}")))
	w.Must(err)
	return pid
}

// remembers sends a message, and checks that the model's request for it holds each earlier text.
func (w world) remembers(name, body string, earlier ...string) mock.Request {
	w.t.Helper()
	q := w.modelGets(w.Send(name, body))
	for _, text := range earlier {
		if !q.Saw(text) {
			w.t.Fatalf("the request for %q has lost %q", body, text)
		}
	}
	return q
}

// told waits until the daemon has given a notice that holds text, and returns how many it has.
func (w world) told(text string) (n int) {
	w.t.Helper()
	w.Until("a notice that says "+text, func() bool {
		n = 0
		for line := range strings.Lines(w.read(w.RouseHome() + "/state/daemon.log")) {
			if strings.Contains(line, `"notice"`) && strings.Contains(line, text) {
				n++
			}
		}
		return n > 0
	})
	return n
}

func (w world) read(path string) string {
	return rig.Run(w.Command("/bin/cat", path), "").Stdout
}

// background starts rouse, and returns the way to wait for how it ended.
func (w world) background(args ...string) (wait func() rig.Result) {
	ended := make(chan rig.Result, 1)
	go func() { ended <- w.Try(args...) }()
	return func() rig.Result { return <-ended }
}
