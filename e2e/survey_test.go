package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
)

// survey holds a CLI in one state after another, and compares rouse's verdicts with what the mock model knows.
type survey struct {
	world
	looks, wronglyIdle, misread int
}

// TestSurvey is scripts/survey: it runs only when that names a CLI and its program.
func TestSurvey(t *testing.T) {
	cli, program := os.Getenv("ROUSE_SURVEY_CLI"), os.Getenv("ROUSE_SURVEY_PROGRAM")
	if cli == "" {
		t.Skip("scripts/survey runs this")
	}
	s := &survey{world: newWorld(t)}
	link := s.CLI(cli)
	s.Must(os.Remove(link))
	s.Must(os.Symlink(program, link))
	defer func() {
		fmt.Printf("%d looks, %d wrongly idle, %d otherwise misread, %d messages delivered\n", s.looks, s.wronglyIdle, s.misread, s.delivered())
	}()
	var args []string
	if cli == "claude" && strings.Contains(rig.Run(s.Command(link, "--help"), "").Stdout, `"manual"`) {
		args = asking(cli) // older releases ask by default
	}
	pane := s.Up("backend", cli, args...)
	s.expect("fresh", watch, "idle")
	s.modelGets(s.Send("backend", "a short message"))
	s.modelGets(s.Send("backend", strings.Repeat("a long message, of many lines\n", 300)))
	s.WaitAgent("backend", "idle")
	s.expect("after a turn", watch, "idle")

	pane.Type("remove the cache only if")
	pane.WaitText("cache only if")
	id := s.Send("backend", "behind a draft")
	s.expect("draft", watch, "draft")
	pane.Keys("C-a")
	s.expect("draft, cursor at its start", watch, "draft")
	pane.Keys("C-k")
	s.modelGets(id)

	s.turn(pane, "silent turn", 3*time.Second, mock.Hold)
	s.turn(pane, "streaming turn", 3*time.Second, func(end <-chan struct{}) mock.Reply { return mock.Stream(100*time.Millisecond, end) })
	s.turn(pane, "stream with 4 s pauses", 15*time.Second, func(end <-chan struct{}) mock.Reply { return mock.Stream(4*time.Second, end) })

	s.replies(map[string]mock.Reply{"token-risky": mock.Ask("touch marker")})
	s.Send("backend", "token-risky")
	s.WaitPrompt("token-risky")
	id = s.Send("backend", "1")
	s.WaitAgent("backend", "dialog", "unknown")
	s.expect("permission prompt", 2*time.Second, "dialog")
	s.replies(nil)
	pane.Keys("Escape")
	s.WaitPrompt(header(id))
	if s.WaitMessage(id, "done"); exists(filepath.Join(s.Project, "marker")) {
		t.Error("mail answered the permission prompt")
	}

	s.WaitAgent("backend", "idle")
	submit(pane, modelPicker(cli))
	s.WaitAgent("backend", "dialog", "unknown")
	s.expect("model picker", watch, "dialog")
	pane.Keys("Escape")
	s.WaitAgent("backend", "idle")

	if cli == "opencode" {
		return // It retries a limit by itself, and is busy meanwhile.
	}
	s.replies(map[string]mock.Reply{"token-limit": mock.Limit(time.Now().Add(time.Hour))})
	id = s.Send("backend", "token-limit")
	s.WaitAgent("backend", "limited")
	s.expect("usage limit", watch, "limited")
	if m := s.WaitMessage(id, "interrupted", "done"); m.State == "done" {
		t.Error("a turn that met a usage limit counts as done")
	}
}

func modelPicker(cli string) string {
	if cli == "opencode" {
		return "/models"
	}
	return "/model"
}

// submit sends a prompt as a person does, slowly enough for any CLI.
func submit(pane rig.Pane, prompt string) {
	pane.Paste(prompt)
	pane.WaitText(prompt)
	time.Sleep(500 * time.Millisecond)
	pane.Keys("Enter")
}

// turn has the person start a turn, which rouse has only the screen and the CLI's files to know of, with mail waiting.
func (s *survey) turn(pane rig.Pane, name string, d time.Duration, reply func(<-chan struct{}) mock.Reply) {
	end := make(chan struct{})
	s.replies(map[string]mock.Reply{name: reply(end)})
	s.WaitAgent("backend", "idle")
	submit(pane, name)
	s.WaitPrompt(name)
	id := s.Send("backend", "behind a turn")
	s.WaitAgent("backend", "busy")
	s.expect(name, d, "busy")
	if m := s.Show(id); m.State != "queued" {
		s.t.Errorf("%s: mail is %s during the turn", name, m.State)
	}
	close(end)
	s.modelGets(id)
}

// expect takes fresh looks for a while, and reports each wrong verdict once, with its screen.
func (s *survey) expect(situation string, d time.Duration, want string) {
	var wrong []string
	looks := 0
	for deadline := time.Now().Add(d); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		explained := s.Rouse("explain", "backend")
		got := strings.TrimSuffix(strings.Fields(explained)[1], ",")
		if looks++; got == want {
			continue
		} else if got == "idle" {
			s.wronglyIdle++
		} else {
			s.misread++
		}
		if !slices.Contains(wrong, got) {
			wrong = append(wrong, got)
			s.t.Errorf("%s is %s, read as %s", situation, want, explained)
		}
	}
	s.looks += looks
	result := "ok"
	if wrong != nil {
		result = "READ AS " + strings.Join(wrong, ", ")
	}
	fmt.Printf("%-28s %-8s %3d looks  %s\n", situation, want, looks, result)
}

func (s *survey) delivered() int {
	return len(slices.DeleteFunc(s.List(), func(m rig.Message) bool { return m.State != "done" }))
}
