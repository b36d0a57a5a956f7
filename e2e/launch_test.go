package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rouse/internal/standin"
)

func TestUpOutsideTmuxSaysHowToAttach(t *testing.T) {
	w := newWorld(t)
	w.Standin("backend", standin.Script{})
	result := w.Try("up", "backend", "--cli", "standin")
	if said := result.Stdout + result.Stderr; result.Code != 0 || !strings.Contains(said, "tmux attach") {
		t.Errorf("exit %d: %s", result.Code, said)
	}
	w.WaitAgent("backend", "idle")
}

func TestALaunchedAgentHasItsCallersEnvironmentAndNoShell(t *testing.T) {
	w := newWorld(t)
	w.Env["STALE"] = "the server's"
	w.Window("cat") // the server starts before the caller's environment changes
	delete(w.Env, "STALE")
	w.Env["FRESH"] = "two words; $HOME #{pane_id} 'quoted'\nand a line;"
	w.Env["PATH"] += ":/the/callers/own"
	s := w.UpStandin("backend", standin.Script{Turns: []standin.Turn{{Run: `printf '%s|' "$FRESH" "$STALE" "$PWD" "$PATH"`}}})
	w.standinGets(s, w.Send("backend", "hello"))

	got := s.Wait(standin.Ran, 1)
	if want := w.Env["FRESH"] + "||" + w.Project + "|"; !strings.HasPrefix(got.Text, want) || !strings.Contains(got.Text, w.Env["PATH"]) {
		t.Errorf("the agent has %q, want %q and the PATH %q", got.Text, want, w.Env["PATH"])
	}
	if pid := s.Format("#{pane_pid}"); pid != strconv.Itoa(got.PID) {
		t.Errorf("the pane runs process %s, and the agent is %d", pid, got.PID)
	}
}

func TestOneAgentOneProcess(t *testing.T) {
	w := newWorld(t)
	w.Window("cat")
	s := w.UpStandin("backend", standin.Script{})
	w.Try("up", "backend", "--cli", "standin") // it may refuse or do nothing
	w.Never("a second process", watch, func() bool { return len(s.Events(standin.Started)) > 1 })

	pid := s.Wait(standin.Started, 1).PID
	w.Rouse("down", "backend")
	w.Until("the agent to end", func() bool { return syscall.Kill(pid, 0) != nil })
	if panes := strings.Fields(w.Tmux("list-panes", "-a", "-F", "#{pane_id}")); len(panes) != 1 || panes[0] == s.ID {
		t.Errorf("the panes are now %v, want only the person's", panes)
	}
}
