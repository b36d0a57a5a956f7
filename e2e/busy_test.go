package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/internal/standin"
)

func (w world) ranItsCourse(prompt string, next mock.Request) {
	w.t.Helper()
	if turn := w.WaitPrompt(prompt); turn.Aborted || next.Arrived.Before(turn.Ended) {
		w.t.Errorf("mail cut into the turn %q", prompt)
	}
}

func TestMailWaitsForTheTurnToEnd(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		silent, streaming, toolDone := make(chan struct{}), make(chan struct{}), filepath.Join(w.Project, "tool-done")
		w.replies(map[string]mock.Reply{
			"think silently": mock.Hold(silent),
			"stream slowly":  mock.Stream(100*time.Millisecond, streaming),
			"use a tool":     mock.Run(fmt.Sprintf("until [ -e %s ]; do sleep 0.1; done", toolDone)),
		})
		var args []string
		if cli == "claude" {
			args = append(asking(cli), "--allowedTools", "Bash")
		}
		w.Up("backend", cli, args...)
		for prompt, end := range map[string]func(){
			"think silently": func() { close(silent) },
			"stream slowly":  func() { close(streaming) },
			"use a tool":     func() { w.Write(toolDone, "") },
		} {
			// Both are queued at once: Codex looks idle for a moment after the first one's Enter.
			first, second := w.Send("backend", prompt), w.Send("backend", "afterwards")
			w.WaitMessage(first, "delivered")
			w.heldUp(second, "busy")
			end()
			w.modelGets(first)
			w.ranItsCourse(prompt, w.modelGets(second))
		}
	})
}

func TestStatusIsNeverIdleWhileADeliveredMessageAwaitsItsTurn(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		w.Up("backend", cli)
		for range 3 {
			release := make(chan struct{})
			w.replies(map[string]mock.Reply{"think silently": mock.Hold(release)})
			id := w.Send("backend", "think silently")
			w.WaitMessage(id, "delivered")
			w.Never("status says idle", watch/2, func() bool { return w.Agent("backend").State == "idle" })
			close(release)
			w.modelGets(id)
		}
	})
}

// With no colour and in vim's insert mode, nothing near Claude Code's input shows that a reply is streaming.
func TestMailWaitsForAStreamThatOnlyMovementShows(t *testing.T) {
	w := newWorld(t)
	w.Env["NO_COLOR"] = "1"
	w.Write(filepath.Join(w.Home, ".claude", "settings.json"), `{"editorMode":"vim"}`)
	release := make(chan struct{})
	w.replies(map[string]mock.Reply{"stream slowly": mock.Stream(250*time.Millisecond, release)})
	pane := w.Launch("backend", "claude")
	pane.WaitText("INSERT")
	pane.Submit("stream slowly")
	pane.WaitText("of a slow answer")

	id := w.Send("backend", "afterwards")
	w.stays(id, "queued", 4*watch)
	close(release)
	w.ranItsCourse("stream slowly", w.modelGets(id))
}

// Codex looks idle for about 100 ms between a turn and a follow-up that the person queued with Tab.
func TestMailWaitsThroughTheGapBeforeAQueuedTurn(t *testing.T) {
	w := newWorld(t)
	const turns = 6
	prompt := func(i int) string { return fmt.Sprintf("the person's turn %d.", i) }
	replies, releases := map[string]mock.Reply{}, make([]chan struct{}, turns)
	for i := range releases {
		releases[i] = make(chan struct{})
		replies[prompt(i)] = mock.Hold(releases[i])
	}
	w.replies(replies)
	pane := w.Up("backend", "codex")
	pane.Submit(prompt(0))
	w.WaitAgent("backend", "busy")
	id := w.Send("backend", "afterwards")

	for i := 1; i < turns; i++ {
		pane.Paste(prompt(i))
		pane.WaitText(prompt(i))
		pane.Keys("Tab")
		w.Until("the follow-up to leave the input", func() bool { return strings.Contains(pane.Screen(), "Ask Codex") })
		close(releases[i-1])
		w.WaitPrompt(prompt(i))
		w.stays(id, "queued", watch/4)
	}
	close(releases[turns-1])
	got := w.modelGets(id)
	for i := range turns {
		w.ranItsCourse(prompt(i), got)
	}
}

func TestATurnThatHasNotShownIsNotEndedOnAnOldLook(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{DropEnters: 1, Hold: true})
	server := w.serverPID()
	id := w.Send("backend", "a turn that is drawn late")
	s.WaitText("drawn late")
	s.Cue(standin.Script{Hold: true, Frozen: true})
	w.WaitMessage(id, "delivered")

	resume := w.suspend(server)
	defer resume()
	s.Cue(standin.Script{Hold: true})
	w.stays(id, "delivered", 4*time.Second)
	resume()
	w.WaitAgent("backend", "busy")
	s.Cue(standin.Script{})
	w.standinGets(s, id)
}
