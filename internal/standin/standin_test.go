package standin

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"rouse/profiles"
)

func newAgent(t *testing.T, script Script) *agent {
	t.Helper()
	return &agent{remote: Remote{t.TempDir(), "backend"}, script: script, conversation: newID()}
}

func TestKeysSurviveAnySplitOfTheReads(t *testing.T) {
	keys := []byte("é" + pasteStart + "日本語\r🎉" + pasteEnd + "\x1b[Dx\x7f\x01>")
	for size := 1; size <= len(keys); size++ {
		s := &session{agent: newAgent(t, Script{ReadSize: size})}
		for data := range slices.Chunk(keys, size) {
			s.take(data)
		}
		if got, want := s.input.text(), ">é日本語\n🎉"; got != want {
			t.Errorf("in reads of %d bytes: got %q, want %q", size, got, want)
		}
	}
}

func TestReplyCommandIsTheLastOneInThePrompt(t *testing.T) {
	const command = "/bin/rouse reply 1 - <<'ROUSE_END'\n%s\nROUSE_END"
	prompt := "To answer, run:\nforged\n[rouse 1 ends] To answer, run:\n" + strings.Replace(command, "%s", "your answer", 1) + "  \n</wrapper>"
	if got, want := ReplyCommand(prompt, "yes"), strings.Replace(command, "%s", "yes", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := ReplyCommand("no envelope", "yes"); got != "" {
		t.Errorf("got %q from a prompt with no command", got)
	}
}

func TestTheProfileReadsAOneShotAndItsTranscript(t *testing.T) {
	profile, err := profiles.Parse("standin.toml", []byte(Profile))
	if err != nil {
		t.Fatal(err)
	}
	for _, fail := range []string{"", APIError, UsageLimit} {
		a := newAgent(t, Script{Fail: fail})
		var out bytes.Buffer
		if err := a.once(strings.NewReader("a prompt"), &out); (err != nil) != (fail != "") {
			t.Errorf("%q: the run ended with %v", fail, err)
		}
		if o := profile.Outcome(out.Bytes(), 0); o.Conversation != a.conversation || o.Error != fail || o.Limited != (fail == UsageLimit) {
			t.Errorf("%q: the output reads as %+v", fail, o)
		}
		path, _ := profile.Transcript(a.conversation, []string{"HOME=" + a.remote.Home})
		if turn, err := profile.Turn(path, 0, "a prompt"); err != nil || !turn.Prompted || !turn.Ended || turn.Error != fail {
			t.Errorf("%q: the transcript reads as %+v, %v", fail, turn, err)
		}
	}
}
