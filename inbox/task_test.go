package inbox

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseTask(t *testing.T) {
	for body, want := range map[string]Task{
		"CHANGES task-001 -> backend fix the index": {Verb: "CHANGES", ID: "task-001"},
		"\ufeff\r\n  DONE task-001:\r\nmore":        {Verb: "DONE", ID: "task-001"},
		"Changes T-7 please":                        {Verb: "CHANGES", ID: "T-7"},
		"CHAN\x1bGES\u202e t-1":                     {Verb: "CHANGES", ID: "t-1"},
		"Done with the index":                       {},
		"TASKS are listed":                          {},
		"Task 1: self.worktree = root()":            {},
		"APPROVED":                                  {Verb: "APPROVED"},
		"LOWQUOTA backend 5%":                       {Verb: "LOWQUOTA", Agent: "backend"},
		`use WorkTree="/a b", branch=fix/x.`:        {Worktrees: []string{"/a b"}, Branches: []string{"fix/x"}},
		"(worktree = ../..)":                        {Worktrees: []string{"../.."}},
		"TASKJSON\r\n{\"type\":\"task\",\"task_id\":\"t\",\"worktree\":\"/w\",\"max_runtime_minutes\":5.0,\"note\":1}\r\n": {
			Structured: true, Verb: "TASK", ID: "t", Worktrees: []string{"/w"}, Minutes: 5,
		},
	} {
		if got := ParseTask(body); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", body, got, want)
		}
	}
}

func TestMalformedTaskJSON(t *testing.T) {
	const good = `"type":"TASK","task_id":"t"`
	for data, want := range map[string]string{
		``:                    "valid JSON",
		`null`:                "type",
		`[1]`:                 "not a JSON object",
		`{` + good + `} more`: "follows",
		`{` + good + `,"requires_human_approval":"yes"}`:   "requires_human_approval cannot be a string",
		`{` + good + `,"requiresHumanApproval":true}`:      "did you mean",
		`{` + good + `,"worktree":"/etc","Worktree":"/w"}`: "twice",
		`{` + good + `,"max_runtime_minutes":-1}`:          "negative",
		`{"type":"TASK"}`:              "task id",
		`{"type":"RUN","task_id":"t"}`: "type",
	} {
		if got := ParseTask("TASKJSON " + data); got.Fault == nil || !strings.Contains(got.Fault.Error(), want) {
			t.Errorf("%s: got %v, want a fault about %q", data, got.Fault, want)
		}
	}
}

func FuzzParseTask(f *testing.F) {
	f.Add("CHANGES t-1 worktree='/a'")
	f.Add(`TASKJSON {"type":"TASK","task_id":"t-1","branch":"b"}`)
	f.Fuzz(func(t *testing.T, body string) {
		task := ParseTask(body)
		if task.ID != "" && !taskID().MatchString(task.ID) {
			t.Fatalf("%q gave the task id %q", body, task.ID)
		}
		if task.Structured && task.Fault == nil && (task.ID == "" || task.Verb == "") {
			t.Fatalf("%q passed with no id or verb", body)
		}
	})
}
