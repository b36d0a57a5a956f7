package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/rig"
)

// demoWorld returns a world, and a check that the demo took away all that it made and touched nothing else.
func demoWorld(t *testing.T) (w world, leftNothing func()) {
	w = newWorld(t)
	scratch := filepath.Join(w.Dir, "tmp")
	w.Must(os.Mkdir(scratch, 0o700))
	w.Env["TMPDIR"] = scratch
	return w, func() {
		t.Helper()
		for _, dir := range []string{scratch, w.RouseHome()} {
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("the demo left %v in %s (%v)", left, dir, err)
			}
		}
	}
}

func TestTheDemoPrintsTheExchangeWithNoTerminal(t *testing.T) {
	w, leftNothing := demoWorld(t)
	out := w.Rouse("demo")
	for _, want := range []string{"TASK task-001", "│ DONE task-001", "e edit", "Backend has finished task-001."} {
		if !strings.Contains(out, want) {
			t.Errorf("the demo does not show %q:\n%s", want, out)
		}
	}
	leftNothing()
}

func TestTheDemoRunsInsideTheUsersTmux(t *testing.T) {
	w, leftNothing := demoWorld(t)
	shell := w.Shell("ready> ")
	shell.Type(rig.Binary() + " demo; echo exit=$?\n")
	shell.WaitText("TASK task-001")
	shell.WaitText("ctrl+g")
	shell.Keys("C-g", "a")
	shell.WaitText("e edit")
	shell.Keys("y")
	shell.WaitText("5. architect got the reply")
	w.waitClosed(shell)
	shell.Keys("q")
	shell.WaitText("exit=0")
	if panes := w.Tmux("list-panes", "-a", "-F", "#{pane_id}"); panes != shell.ID {
		t.Errorf("the user's server now has panes %q", panes)
	}
	leftNothing()
}
