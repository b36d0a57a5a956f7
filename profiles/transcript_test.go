package profiles

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const claudeID = "2f87c6f1-9642-4cb3-9218-1852e4a7a1ac"

func recordedEnv() []string {
	return []string{"CLAUDE_CONFIG_DIR=testdata/claude", "CODEX_HOME=testdata/codex"}
}

func TestTurnsOfRecordedTranscripts(t *testing.T) {
	well := Turn{Prompted: true, Ended: true}
	failed := Turn{Prompted: true, Ended: true, Ending: EndedError}
	limited := Turn{Prompted: true, Ended: true, Ending: EndedError, Limited: true}
	stopped := Turn{Prompted: true, Ended: true, Ending: EndedByPerson}
	for _, c := range []struct {
		cli, id, searched string
		turns             map[string]Turn
	}{
		{"claude", claudeID, "[rouse x1]", map[string]Turn{
			"hello": well, "ELIMIT": limited, "E400": failed, "SLOW20": stopped, "BASH": stopped, "[rouse x1]": well,
			"Done.": {}, "doesn't want": {},
		}},
		{"codex", someID, "STALL", map[string]Turn{"hello": well, "LIMIT": limited, "E400": failed, "STALL": stopped, "ASK": stopped, "Done.": {}}},
	} {
		p := bundledProfile(t, c.cli)
		path, ok := p.Transcript(c.id, recordedEnv())
		if !ok {
			t.Fatalf("%s: no transcript", c.cli)
		}
		for marker, want := range c.turns {
			got, err := p.Turn(path, 0, marker)
			hasCause := got.Error != ""
			if got.Error = ""; err != nil || got != want || hasCause != (want.Ending == EndedError) {
				t.Errorf("%s %q: %+v, %v", c.cli, marker, got, err)
			}
		}
		if got, _ := p.Turn(path, 1500, "hello"); got.Prompted {
			t.Errorf("%s: found a prompt from before the offset", c.cli)
		}
		if id := p.Search(c.searched, time.Time{}, recordedEnv()); id != c.id {
			t.Errorf("%s: search gave %q", c.cli, id)
		}
		if id := p.Search("ello", time.Time{}, recordedEnv()) + p.Search("hello", time.Now().Add(time.Hour), recordedEnv()); id != "" {
			t.Errorf("%s: search gave %q for text inside a prompt, or in an old file", c.cli, id)
		}
	}
}

func TestATurnAsItIsWritten(t *testing.T) {
	p, home := bundledProfile(t, "claude"), filepath.Join(t.TempDir(), "odd [name]")
	path, content := filepath.Join(home, "projects/a", claudeID+".jsonl"), ""
	for _, step := range []struct {
		text string
		want Turn
	}{
		{`{"type":"mode"}` + "\n" + `{"type":"user","message":{"content":"[rouse m1]`, Turn{}},
		{`"}}` + "\n", Turn{Prompted: true}},
		{`{"type":"assistant","isApiErrorMessage":true,"message":{"content":[{"text":"usage limit"}]}}` + "\n" +
			`{"type":"system","subtype":"turn_duration"}` + "\n", Turn{true, true, EndedError, "usage limit", true}},
		{`{"type":"user","isMeta":true,"message":{"content":"continue"}}` + "\n" +
			`{"type":"assistant","message":{"model":"m","stop_reason":"tool_use"}}` + "\n", Turn{Prompted: true}},
		{`{"type":"assistant","message":{"model":"m","stop_reason":"end_turn"}}` + "\n", Turn{Prompted: true, Ended: true}},
	} {
		content += step.text
		write(t, path, content)
		_, ok := p.Transcript(claudeID, []string{"CLAUDE_CONFIG_DIR=" + home})
		if got, err := p.Turn(path, 0, "[rouse m1]"); err != nil || got != step.want || ok != got.Prompted {
			t.Errorf("after %s: %+v, %v, has a turn: %v", step.text, got, err, ok)
		}
	}
}

func TestOutcome(t *testing.T) {
	for _, c := range []struct {
		file, cause      string
		exit, denied     int
		limited, reached bool
	}{
		{"claude-denied", "", 0, 1, false, true},
		{"claude-limit", "usage limit", 1, 0, true, true},
		{"claude-missing", "No conversation found", 1, 0, false, false},
		{"codex-denied", "", 0, 1, false, true},
		{"codex-limit", "usage limit", 1, 0, true, true},
	} {
		stdout, err := os.ReadFile("testdata/" + c.file + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		cli, _, _ := strings.Cut(c.file, "-")
		o := bundledProfile(t, cli).Outcome(stdout, c.exit)
		if !strings.Contains(o.Error, c.cause) || (o.Error == "") != (c.exit == 0) || (o.Text != "") != (c.exit == 0) ||
			len(o.Denied) != c.denied || o.Limited != c.limited || o.Reached != c.reached || (o.Conversation != "") != c.reached {
			t.Errorf("%s: %+v", c.file, o)
		}
	}
	if p := bundledProfile(t, "codex"); p.Outcome(nil, 1).Reached || !p.Outcome(nil, -1).Reached {
		t.Error("only a CLI that gave up by itself is known to have sent nothing")
	}
}

// sleeper starts a process under another name, with the given files open.
func sleeper(t *testing.T, name string, paths ...string) int {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "echo; read line")
	cmd.Args[0] = name
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Close() })
		cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	}
	_, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	_, _ = stdout.Read(make([]byte, 1))
	return cmd.Process.Pid
}

func TestConversationFromAStatusFile(t *testing.T) {
	p, home := bundledProfile(t, "claude"), t.TempDir()
	env := []string{"CLAUDE_CONFIG_DIR=" + home}
	live, reused := sleeper(t, "claude"), sleeper(t, "other")
	for _, pid := range []int{live, reused} {
		write(t, filepath.Join(home, "sessions", strconv.Itoa(pid)+".json"), `{"sessionId":"`+claudeID+`","status":"busy"}`)
	}
	if p.Conversation(live, env) != claudeID || !p.Working(live, env) {
		t.Error("the live process's file was not read")
	}
	if p.Conversation(reused, env) != "" || p.Working(reused, env) {
		t.Error("a dead process's file was believed")
	}
}

func TestConversationFromOpenFiles(t *testing.T) {
	home, subagent := t.TempDir(), strings.Replace(someID, "01", "02", 1)
	paths := []string{
		filepath.Join(home, "rollout-t-"+claudeID+".jsonl"),
		filepath.Join(home, "thread-writer-locks", someID+".lock"),
		filepath.Join(home, "rollout-t-"+subagent+".jsonl"),
	}
	for i, content := range []string{`{"type":"session_meta","payload":{"source":"cli"}}`, "", `{"type":"session_meta","payload":{"source":{"subagent":"review"}}}`} {
		write(t, paths[i], content)
		if err := os.Chtimes(paths[i], time.Time{}, time.Unix(int64(1e9+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	p := bundledProfile(t, "codex")
	if id := p.Conversation(sleeper(t, "codex", paths...), nil); id != someID {
		t.Errorf("got %q, want the newest that is not a subagent's", id)
	}
	if !slices.Equal(p.HomeVars(), []string{"HOME", "CODEX_HOME"}) {
		t.Error(p.HomeVars())
	}
}
