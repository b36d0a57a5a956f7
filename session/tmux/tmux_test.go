package tmux

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// onEachTmux runs a test on a private server of the system's tmux, and of each one that scripts/test has installed.
func onEachTmux(t *testing.T, test func(t *testing.T, s Server)) {
	system, err := exec.LookPath("tmux")
	if err != nil {
		t.Fatal(err)
	}
	others, _ := filepath.Glob("../../.cache/tmux-*/bin/tmux")
	for _, binary := range append(others, system) {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(binary))), func(t *testing.T) {
			dir, err := filepath.Abs(filepath.Dir(binary))
			check(t, err)
			sockets, err := os.MkdirTemp("", "rouse") // a socket's path must be short
			check(t, err)
			for name, value := range map[string]string{"PATH": dir + ":/usr/bin:/bin", "TMUX_TMPDIR": sockets, "TMUX": "", "HOME": sockets, "XDG_CONFIG_HOME": sockets, "SHELL": "/bin/sh"} {
				t.Setenv(name, value)
			}
			if _, err := Find(t.Context()); !errors.Is(err, ErrNoServer) {
				t.Fatalf("with no server, Find gave %v", err)
			}
			s, err := Start(t.Context())
			check(t, err)
			t.Cleanup(func() {
				_ = errors.Join(exec.Command(s.Binary, "-S", s.Socket, "kill-server").Run(), os.RemoveAll(sockets))
			})
			test(t, s)
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, s Server, id string, holds func(Pane) bool) Pane {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		view, err := s.Look(t.Context(), id)
		if check(t, err); holds(view.Panes[id]) {
			return view.Panes[id]
		}
		if time.Now().After(deadline) {
			t.Fatalf("the pane is %+v", view.Panes[id])
		}
	}
}

func TestAnyTextSurvivesAScript(t *testing.T) {
	check(t, flag.Set("rapid.seed", "1"))
	onEachTmux(t, func(t *testing.T, s Server) {
		pieces := rapid.SampledFrom([]string{"~", "$HOME", `"`, "'", `\`, ";", " ", "\n", "#", "#{pid}", "#(false)", "%if", "%endif", "{", "}", "-", "\t", "\x1b", "日本", "a", "0"})
		rapid.Check(t, func(rt *rapid.T) {
			text := strings.Join(rapid.SliceOfN(pieces, 1, 12).Draw(rt, "text"), "")
			if out, err := s.run(t.Context(), command("set-buffer", "-b", "x", "--", text), command("show-buffer", "-b", "x")); err != nil || out != text {
				rt.Fatalf("got %q, %v", out, err)
			}
		})
	})
}

func TestTheGuardRefusesAPaneThatHasChanged(t *testing.T) {
	onEachTmux(t, func(t *testing.T, s Server) {
		w, err := s.NewWindow(t.Context(), "", "#{pid};", []string{"/bin/sh", "-c", "echo ready; exec head -n 1"})
		check(t, errors.Join(err, s.KeepOnExit(t.Context(), w.Pane)))
		keys := s.Keyboard(w.Pane)
		defer keys.Close()
		empty := await(t, s, w.Pane, func(p Pane) bool { return p.Capture.Command == "head" && p.Capture.CursorY == 1 })
		check(t, keys.Paste(t.Context(), empty, "one"))
		typed := await(t, s, w.Pane, func(p Pane) bool { return p.Capture.CursorX == 3 })
		if err := keys.Paste(t.Context(), empty, "two"); !errors.Is(err, ErrChanged) {
			t.Errorf("with the cursor moved: %v", err)
		}
		check(t, keys.Enter(t.Context(), typed))
		await(t, s, w.Pane, func(p Pane) bool { return p.Dead })
		if err := keys.Paste(t.Context(), typed, "three"); !errors.Is(err, ErrChanged) {
			t.Errorf("into a dead pane: %v", err)
		}
		if out, err := s.run(t.Context(), command("list-buffers"), command("display-message", "-p", "-t", w.Pane, "#{window_name}")); err != nil || out != "#{pid};\n" {
			t.Errorf("the buffers and the window's name are %q, %v", out, err)
		}
		again, err := s.Respawn(t.Context(), w.Pane, []string{"/bin/cat", "-"})
		if err != nil || again.Pane != w.Pane || again.PID == w.PID {
			t.Errorf("respawning gave %+v, %v", again, err)
		}
		live := await(t, s, w.Pane, func(p Pane) bool { return !p.Dead })
		check(t, s.Kill(t.Context(), w.Pane, again.PID))
		if err := keys.Paste(t.Context(), live, "four"); !errors.Is(err, ErrChanged) {
			t.Errorf("into a pane that has gone: %v", err)
		}
		check(t, s.Kill(t.Context(), w.Pane, again.PID))
		await(t, s, "%0", func(p Pane) bool { return p.ID == "%0" })
	})
}

func TestAMissingPaneDoesNotSpoilABatch(t *testing.T) {
	onEachTmux(t, func(t *testing.T, s Server) {
		view, err := s.Look(t.Context(), "%9", "%0", "%8")
		if err != nil || len(view.Panes) != 1 || view.Panes["%0"].Capture == nil {
			t.Errorf("got %+v, %v", view, err)
		}
	})
}

func TestAnotherRunOfTheServerGetsNoCommand(t *testing.T) {
	onEachTmux(t, func(t *testing.T, s Server) {
		earlier := s
		earlier.Started--
		if _, err := earlier.run(t.Context(), command("kill-server")); !errors.Is(err, ErrNoServer) {
			t.Errorf("got %v", err)
		}
		_, err := s.List(t.Context())
		check(t, err)
	})
}

func TestAnEnvironmentIsRememberedWholeAndNotInherited(t *testing.T) {
	onEachTmux(t, func(t *testing.T, s Server) {
		env := []string{"A=two\nlines", "BIG=" + strings.Repeat("é", 50_000)}
		check(t, s.Remember(t.Context(), "ledger+backend", env))
		if got, err := s.Recall(t.Context(), "ledger+backend"); err != nil || !slices.Equal(got, env) {
			t.Errorf("got %.40q, %v", got, err)
		}
		w, err := s.NewWindow(t.Context(), "", "env", []string{"/bin/sh", "-c", "echo found $(env | grep -c ROUSE_ENV); exec cat"})
		check(t, err)
		await(t, s, w.Pane, func(p Pane) bool { return strings.Contains(p.Capture.ANSI, "found 0") })
	})
}
