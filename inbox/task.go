package inbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"rouse/internal/text"
)

// The verbs that rouse acts on.
const (
	VerbTask     = "TASK"
	VerbChanges  = "CHANGES"
	VerbDone     = "DONE"
	VerbApproved = "APPROVED"
	VerbBlocked  = "BLOCKED"
	VerbLowQuota = "LOWQUOTA"
)

// Verbs are the words that a team's message may start with.
func Verbs() []string {
	return []string{VerbTask, "START", VerbChanges, VerbDone, VerbApproved, VerbBlocked, VerbLowQuota}
}

// Task is what a body says of itself. Plain prose gives the zero Task.
type Task struct {
	Verb       string
	ID         string
	Worktrees  []string // every one that it names; a one-shot runs in the first
	Branches   []string
	Agent      string // whom a LOWQUOTA is about
	Structured bool   // it is a TASKJSON
	From, To   string
	Minutes    float64 // the longest that it may run
	NeedsHuman bool
	Fault      error // why it is malformed
}

var (
	taskID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,99}$`) })
	value  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^[ \t]*=[ \t]*(?:\"([^\"\n]+)\"|'([^'\n]+)'|`([^`\n]+)`|(\\S+))")
	})
)

// ParseTask reads a body as the agent will see it.
func ParseTask(body string) Task {
	body = strings.TrimLeft(text.Clean(body), "\ufeff\u200b \t\n")
	if rest, ok := strings.CutPrefix(body, "TASKJSON"); ok {
		return parseJSON(rest)
	}
	t := Task{Worktrees: settings(body, "worktree"), Branches: settings(body, "branch")}
	line, _, _ := strings.Cut(body, "\n")
	words := append(strings.Fields(line[:min(len(line), maxField)]), "", "")
	verb := strings.TrimSuffix(words[0], ":")
	id := strings.TrimRight(words[1], ":,.")
	// "Changes task-7" is a verb and its task, but "Done with it" and "Task 1" are prose.
	if strings.ContainsAny(id, "0123456789") && strings.Trim(id, "0123456789-") != "" && taskID().MatchString(id) {
		verb = strings.ToUpper(verb)
	}
	if !slices.Contains(Verbs(), verb) {
		return t
	}
	switch t.Verb = verb; {
	case verb == VerbLowQuota:
		t.Agent = id
	case taskID().MatchString(id):
		t.ID = id
	case id != "":
		t.Fault = badID(id)
	}
	return t
}

func badID(id string) error {
	return fmt.Errorf("%q is not a task id, which is letters, digits and hyphens", text.Brief(id, 40))
}

// settings finds the value of each key=value in prose.
func settings(body, key string) []string {
	var found []string
	for at := 0; at+len(key) < len(body); at++ {
		if body[at]|0x20 != key[0] || !strings.EqualFold(body[at:at+len(key)], key) {
			continue
		}
		if before, _ := utf8.DecodeLastRuneInString(body[:at]); before == '.' || before == '_' || before < utf8.RuneSelf && unicode.IsLetter(before) {
			continue // part of a longer name, as in code
		}
		if match := value().FindStringSubmatch(body[at+len(key):]); match != nil {
			bare := strings.TrimRight(match[4], ",;)`\"'")
			if strings.HasSuffix(bare, ".") && !strings.HasSuffix(bare, "..") && len(bare) > 1 {
				bare = bare[:len(bare)-1] // the end of a sentence
			}
			found = append(found, match[1]+match[2]+match[3]+bare)
			at += len(match[0])
		}
	}
	return slices.Compact(found)
}

func parseJSON(data string) Task {
	var j struct {
		Type     string  `json:"type"`
		TaskID   string  `json:"task_id"`
		From     string  `json:"from"`
		To       string  `json:"to"`
		Repo     string  `json:"repo"`
		Worktree string  `json:"worktree"`
		Branch   string  `json:"branch"`
		Action   string  `json:"action"`
		Minutes  float64 `json:"max_runtime_minutes"`
		Human    bool    `json:"requires_human_approval"`
	}
	decoder := json.NewDecoder(strings.NewReader(data))
	err := decoder.Decode(&j)
	j.TaskID = strings.TrimSpace(j.TaskID)
	t := Task{Structured: true, Verb: strings.ToUpper(strings.TrimSpace(j.Type)), From: j.From, To: j.To, Minutes: j.Minutes, NeedsHuman: j.Human}
	if taskID().MatchString(j.TaskID) {
		t.ID = j.TaskID
	}
	if j.Worktree != "" {
		t.Worktrees = []string{j.Worktree}
	}
	if j.Branch != "" {
		t.Branches = []string{j.Branch}
	}
	if t.Verb == VerbLowQuota {
		t.Agent = j.From
	}
	_, after := decoder.Token()
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case mistyped && wrong.Field != "":
		t.Fault = fmt.Errorf("its %s cannot be a %s", wrong.Field, wrong.Value)
	case mistyped:
		t.Fault = errors.New("it is not a JSON object")
	case err != nil:
		t.Fault = fmt.Errorf("it is not valid JSON (%w)", err)
	case !errors.Is(after, io.EOF):
		t.Fault = errors.New("text follows its closing brace")
	case !slices.Contains(Verbs(), t.Verb):
		t.Fault = fmt.Errorf("its type %q is not one of %s", text.Brief(j.Type, 40), strings.Join(Verbs(), " "))
		t.Verb = ""
	case t.ID == "":
		t.Fault = badID(j.TaskID)
	case j.Minutes < 0:
		t.Fault = errors.New("its max_runtime_minutes is negative")
	default:
		t.Fault = checkKeys(data)
	}
	return t
}

// checkKeys refuses the keys of a valid object that a model and we might read differently: one that is given twice,
// and a misspelling of one that restricts the task. Other unknown keys are the team's own business.
func checkKeys(object string) error {
	restricting := []string{"worktree", "max_runtime_minutes", "requires_human_approval"}
	decoder := json.NewDecoder(strings.NewReader(object))
	seen := map[string]bool{}
	for _, _ = decoder.Token(); decoder.More(); {
		token, _ := decoder.Token()
		key, _ := token.(string)
		key = strings.ToLower(strings.ToUpper(text.Brief(key, 100)))
		if seen[key] || decoder.Decode(new(json.RawMessage)) != nil {
			return fmt.Errorf("it gives %q twice", key)
		}
		if hint := text.Suggest(key, restricting); hint != "" && !slices.Contains(restricting, key) {
			return fmt.Errorf("it has the key %q%s", key, hint)
		}
		seen[key] = true
	}
	return nil
}
