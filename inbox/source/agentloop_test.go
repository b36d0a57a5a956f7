package source

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"rouse/internal/disk"
)

const (
	loopRoot = `sources = [{kind = "agent-loop", path = "agents"}]`
	loopMail = `{"id": "a1", "from": "Architect", "to": "backend", "created_at": 1798908000.25, "subject": "索引",
 "body": "追加して", "reply_to": null, "correlation_id": "c-7", "cwd": "/srv"}`
)

func TestWaitingFilesAreTakenInOrderAndMoved(t *testing.T) {
	for _, path := range []string{"agents", "agents/backend", "agents/backend/inbox", "agents/*/inbox/*.json"} {
		inFakeTime(t, strings.Replace(loopRoot, "agents", path, 1), func(d *desk) {
			d.write("agents/backend/inbox/1_a.json", `{"created_at": 1.9, "body": "second"}`)
			d.write("agents/backend/inbox/1_b.json", "\ufeff{\"created_at\": 1.1, \"id\": 7,\r\n\"body\": \"first\"}")
			d.write("agents/kiro/inbox/1.json", `{"body": "for an agent of agent-loop's own"}`)
			d.pass(time.Minute)
			d.want("first", "second")
			d.wantProblem("")
			if d.read("agents/backend/inbox/.processed/1_a.json") == "" || d.read("agents/backend/inbox/1_a.json") != "" || d.read("agents/kiro/inbox/1.json") == "" {
				t.Errorf("%s: the wrong files were moved", path)
			}
		})
	}
}

func TestAHalfWrittenFileIsTriedAgainAndABadOneKept(t *testing.T) {
	inFakeTime(t, loopRoot, func(d *desk) {
		d.write("agents/backend/inbox/1.json", loopMail[:40])
		d.pass(time.Second)
		d.wantProblem("")
		d.write("agents/backend/inbox/0.json", `{"body": ["no"]}`)
		d.write("agents/backend/inbox/1.json", loopMail)
		d.pass(time.Minute)
		d.want("追加して")
		d.wantProblem("0.json is left where it is")
		d.must(os.Remove(d.path("agents/backend/inbox/0.json")))
		d.pass(time.Second)
		d.wantProblem("")
	})
}

func TestAFileThatCannotBeMovedIsStoredOnce(t *testing.T) {
	inFakeTime(t, loopRoot, func(d *desk) {
		d.write("agents/backend/inbox/.processed", "a file in the folder's place")
		d.write("agents/backend/inbox/1.json", loopMail)
		d.pass(time.Second)
		d.want("追加して")
		d.wantProblem("cannot be moved")
		d.stop()
		d.forget()
		d.pass(time.Second)
		d.want()
	})
}

func TestAReplyGoesBackInAgentLoopsFormat(t *testing.T) {
	inFakeTime(t, loopRoot, func(d *desk) {
		d.write("agents/backend/inbox/1.json", loopMail)
		d.pass(time.Second)
		reply := d.answer(d.mail()[0], "了解")
		d.pass(time.Second)
		files, _ := filepath.Glob(d.path("agents/Architect/inbox/*"))
		if len(files) != 1 || !regexp.MustCompile(`/\d+_[0-9a-f]{32}\.json$`).MatchString(files[0]) {
			t.Fatalf("the sender's inbox has %q", files)
		}
		got, err := disk.Load[map[string]json.RawMessage](files[0])
		d.must(err)
		for key, want := range map[string]string{
			"from": `"backend"`, "to": `"Architect"`, "subject": `"Re: 索引"`, "body": `"了解"`, "reply_to": `"a1"`, "correlation_id": `"c-7"`, "created_at": "946684801",
		} {
			if string(got[key]) != want {
				t.Errorf("%s is %s, want %s", key, got[key], want)
			}
		}
		d.write("agents/backend/inbox/2.json", `{"from": "../../x", "body": "thanks", "reply_to": `+string(got["id"])+`}`)
		d.pass(time.Second)
		if thanks := d.mail()[1]; thanks.ReplyTo != reply.ID {
			t.Errorf("its answer is in reply to %q, want %q", thanks.ReplyTo, reply.ID)
		}
		d.answer(d.mail()[1], "no way back")
		d.wantTold("no way back")
	})
}

func FuzzAgentLoop(f *testing.F) {
	f.Add([]byte(loopMail))
	f.Add([]byte(`{"from": "..", "reply_to": "a/b", "id": -1e3, "subject": "x"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parseLoopFile(data)
		if err != nil {
			return
		}
		if !utf8.ValidString(file.Body) || strings.TrimSpace(file.Body) == "" {
			t.Fatalf("%q passed as a body", file.Body)
		}
		if back := inboxOf("/none/agents/backend/inbox", file); back != "" && filepath.Dir(filepath.Dir(back)) != "/none/agents" {
			t.Fatalf("replies would go to %s", back)
		}
	})
}
