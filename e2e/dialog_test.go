package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"rouse/e2e/mock"
	"rouse/internal/standin"
)

const permission = "Run `rm -rf build`?\n» 1. Yes\n  2. No\nEnter to confirm"

func TestADialogGetsNoBytes(t *testing.T) {
	onEach(t, map[string]standin.Script{
		"permission": {Dialog: permission},
		"trust":      {Dialog: "Do you trust this folder?\n» 1. Yes\n  2. No, quit"},
		"update":     {Dialog: "An update is ready.\n» 1. Install it\n  2. Later"},
		"resume":     {Dialog: "Resume a conversation\n» 1. Yesterday\n  2. Last week"},
		"question":   {Dialog: "Which colour?\n» 1. Red\n  2. Blue\n  3. Type something"},
		"invented":   {Dialog: "(*) frobnicate   ( ) leave it\n» "},
		"survey":     {Banner: "How is this session going?\n1: Bad  2: Fine  3: Good  0: Dismiss"},
	}, func(_ *testing.T, w world, script standin.Script) {
		s := w.UpStandin("backend", standin.Script{})
		w.WaitAgent("backend", "idle")
		s.Cue(script)
		id := w.Send("backend", "1 is what I would pick")
		w.heldUp(id, "dialog", "unknown")
		w.untouched(s, "")
		s.Cue(standin.Script{})
		w.standinGets(s, id)
	})
}

func TestADialogThatOpensAfterThePasteGetsNoEnter(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{OnPaste: &standin.Script{Dialog: permission}})
	id := w.Send("backend", "1 is what I would pick")
	if m := w.WaitMessage(id, "uncertain"); m.Reason == "" {
		t.Error("no reason is given")
	}
	if input := s.Input(); !strings.HasSuffix(input, "\x1b[201~") || len(s.Events(standin.Pasted)) != 1 {
		t.Errorf("the pane read more than one paste: %q", input)
	}
}

func TestMailWaitsBehindARealPermissionPrompt(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		marker := filepath.Join(w.Project, "marker")
		w.replies(map[string]mock.Reply{"do something risky": mock.Ask("touch " + marker)})
		pane := w.Up("backend", cli, asking(cli)...)
		w.Send("backend", "do something risky")
		id := w.Send("backend", "1")
		w.heldUp(id, "dialog")
		pane.Keys("Escape")
		w.modelGets(id)
		if exists(marker) {
			t.Error("the command was approved")
		}
	})
}

func TestMailWaitsBehindARealPicker(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		pane.Submit("/model")
		w.WaitAgent("backend", "dialog")
		id := w.Send("backend", "2")
		w.heldUp(id, "dialog")
		pane.Keys("Escape")
		w.modelGets(id)
	})
}

func TestMailWaitsBehindARealTrustDialog(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		w.Project = filepath.Join(w.Dir, "untrusted")
		w.Write(filepath.Join(w.Project, "README"), "")
		w.Must(w.Command("git", "init", "--quiet").Run())
		pane := w.Launch("backend", cli)
		w.heldUp(w.Send("backend", "1"), "dialog")
		pane.WaitText("rust")
	})
}

func TestAQuotedDialogDoesNotBlock(t *testing.T) {
	onRealCLIs(t, func(_ *testing.T, w world, cli string) {
		w.replies(map[string]mock.Reply{"quote it": mock.Text("It reads:\n```\nDo you want to proceed?\n❯ 1. Yes\n  2. No\n" +
			"› 1. Yes, proceed (y)\nPress enter to confirm or esc to cancel\n• Working (3s • esc to interrupt)\n```")})
		pane := w.Up("backend", cli)
		w.modelGets(w.Send("backend", "quote it"))
		pane.WaitText("Do you want to proceed?")
		w.modelGets(w.Send("backend", "afterwards"))
	})
}
