package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/e2e/mock"
	"rouse/e2e/rig"
	"rouse/internal/standin"
	"rouse/internal/text"
)

func onMoreCLIs(t *testing.T, test func(t *testing.T, w world, cli string)) {
	t.Parallel()
	for _, cli := range rig.MoreCLIs() {
		t.Run(cli, func(t *testing.T) { test(t, newWorld(t), cli) })
	}
}

// answers has the model run the reply command of the message that holds text, and say "all is well" otherwise.
func (w world) answers(text, answer string) {
	w.Model.Script(func(q mock.Request) mock.Reply {
		if strings.Contains(q.Text, text) {
			return mock.Run(standin.ReplyCommand(q.Text, answer))
		}
		return mock.Text("all is well")
	})
}

func TestMoreCLIsGetMailWholeAndAsText(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		const secret = "contents-that-must-not-be-attached"
		w.Write(filepath.Join(w.Project, "notes.txt"), secret)
		w.Up("backend", cli)
		for _, body := range []string{
			"café, 日本語, 🎉", "!touch marker", "/clear", "first\n/help\n!touch marker", "it ends in @note", `it ends in \`,
			"@notes.txt `@notes.txt` a@notes.txt (@notes.txt) @\"notes.txt\" \\@notes.txt \\\\@notes.txt @@notes.txt",
			strings.Repeat("a numbered line of some length\n", 600) + "the end",
		} {
			got := w.modelGets(w.Send("backend", body))
			if !strings.Contains(unescaped(got.Text), unescaped(body)) {
				t.Errorf("%.80q arrived as %.400q", body, got.Text)
			}
			if got.Saw(secret) || exists(filepath.Join(w.Project, "marker")) || !got.Saw("café") {
				t.Fatalf("%.80q attached a file, ran a command or cleared the conversation", body)
			}
		}
	})
}

func TestMoreCLIsHoldMailBehindADraftATurnAndADialog(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		release := make(chan struct{})
		w.replies(map[string]mock.Reply{"token-slow": mock.Stream(200*time.Millisecond, release)})
		pane := w.Up("backend", cli)
		pane.Type("remove the cache only if")
		w.WaitAgent("backend", "draft")
		slow := w.Send("backend", "token-slow")
		w.heldUp(slow, "draft")
		pane.Keys("C-u")
		w.WaitPrompt("token-slow")

		w.replies(map[string]mock.Reply{"token-risky": mock.Ask("touch marker")})
		w.heldUp(w.Send("backend", "token-risky"), "busy")
		close(release)
		w.modelGets(slow)

		id := w.Send("backend", "1")
		w.heldUp(id, "dialog")
		w.replies(nil)
		pane.Keys("Escape")
		w.WaitPrompt(header(id))
		if w.WaitMessage(id, "done"); exists(filepath.Join(w.Project, "marker")) || len(w.Model.Prompts("cache")) > 0 {
			t.Error("the command was approved, or the draft was sent")
		}
	})
}

func TestMoreCLIsReplyWithNoPromptAndGetNothingElse(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		const answer = "a > b && $(c) `d` <<e; it's \"done\""
		rouse, marker := text.Shell(rig.Binary()), filepath.Join(w.Project, "marker")
		w.answers("answer me", answer)
		pane := w.Up("backend", cli)
		if q := w.modelGets(w.Send("backend", "answer me")); cli == "opencode" && !q.Saw(`the agent named "backend"`) {
			t.Error("it was not told its name")
		}
		if m := w.WaitMail(answer); m.From != "backend" {
			t.Errorf("the reply is from %q", m.From)
		}
		for _, command := range []string{
			rouse + " show abc > marker",
			rouse + " send $(touch marker) - <<'ROUSE_END'\nhi\nROUSE_END",
			rouse + " send person - > marker <<'ROUSE_END'\nhi\nROUSE_END",
			rouse + " send person - <<'ROUSE_END' > marker\nhi\nROUSE_END",
			rouse + " send person - <<'ROUSE_END'\nhi\nROUSE_END\ntouch marker",
			rouse + " send person - <<'ROUSE_END'\nhi\nROUSE_END\n" + rouse + " show abc > marker",
		} {
			w.replies(map[string]mock.Reply{"try it": mock.Run(command)})
			id := w.Send("backend", "try it")
			w.WaitPrompt(header(id))
			w.Until("a permission prompt", func() bool { return exists(marker) || strings.Contains(pane.Screen(), "Allow once") })
			w.WaitAgent("backend", "dialog")
			if exists(marker) {
				t.Fatalf("the grant let this through: %s", command)
			}
			pane.Keys("Escape")
			w.WaitMessage(id, "done")
		}
	})
}

func TestMoreCLIsKeepTheirConversationThroughACrashAndAOneShot(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		w.Up("backend", cli)
		w.remembers("backend", "token-one") // first: as Gemini starts, it deletes its folder's conversations that have had no prompt
		w.Up("other", cli)
		w.remembers("other", "token-other")
		conversation := w.detail("backend").Conversation
		w.Rouse("down", "other")
		w.crash("backend")
		if w.remembers("backend", "token-two", "token-one").Saw("token-other") {
			t.Error("it resumed the latest conversation, not its own")
		}

		w.answers("token-three", "answered with no pane")
		w.Rouse("fallback", "backend")
		id := w.Send("backend", "token-three")
		if !w.modelGets(id).Saw("token-two") || w.Agent("backend").Pane != "" {
			t.Error("it did not go by one-shot in the same conversation")
		}
		if out := w.Rouse("show", id); !strings.Contains(out, "all is well") || w.WaitMail("answered with no pane").From != "backend" {
			t.Errorf("show gave\n%s", out)
		}
		w.Rouse("up", "backend")
		w.remembers("backend", "token-four", "token-one", "token-three")
		if now := w.detail("backend").Conversation; now == "" || now != conversation {
			t.Errorf("the conversation was %q, and is %q", conversation, now)
		}
	})
}

func TestMoreCLIsOneShotsBypassNothing(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		bypass := map[string]string{"gemini": "--yolo", "opencode": "--auto"}[cli]
		w.CLI(cli)
		w.reviewer(cli, fmt.Sprintf("args = [%q]", bypass))
		w.remembers("reviewer", "token-one")
		w.replies(map[string]mock.Reply{"token-write": mock.Run("touch marker")})
		m := w.WaitMessage(w.Send("reviewer", "token-write"), "done", "failed")
		if exists(filepath.Join(w.Project, "marker")) || !strings.Contains(m.Reason, "denied tool") || !w.WaitPrompt("token-write").Saw("token-one") {
			t.Errorf("it ran the command, did not report the denial, or lost its conversation: %+v", m)
		}
	})
}

func TestMoreCLIsCanBeAdoptedAndReportAFailedTurn(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Window(w.CLI(cli))
		w.Until("it to be adopted", func() bool { return w.Try("adopt", "backend", "--pane", pane.ID).Code == 0 })
		w.remembers("backend", "token-one")
		w.Until("its conversation to be known", func() bool { return w.detail("backend").Conversation != "" })
		w.replies(map[string]mock.Reply{"token-bad": mock.Error(400)})
		if m := w.WaitMessage(w.Send("backend", "token-bad"), "interrupted", "done"); m.State != "interrupted" {
			t.Errorf("a turn that failed is %s", m.State)
		}
	})
}

func TestMoreCLIsResumeTheConversationThatMailLastWentTo(t *testing.T) {
	onMoreCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		w.remembers("backend", "token-old")
		submit(pane, map[string]string{"gemini": "/clear", "opencode": "/new"}[cli])
		w.Until("the screen to clear", func() bool { return !strings.Contains(pane.Screen(), "token-old") })
		w.remembers("backend", "token-new")
		w.crash("backend")
		if w.remembers("backend", "token-later", "token-new").Saw("token-old") {
			t.Error("the cleared conversation came back")
		}
	})
}
