package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
)

var (
	architect = inbox.Address{Project: "ledger", Name: "architect"}
	backend   = inbox.Address{Project: "ledger", Name: "backend"}
	now       = time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
)

// scene is a message from architect that backend's config lets through, for a test to spoil.
type scene struct {
	m *inbox.Message
	Facts
}

func newScene(body string) *scene {
	task := inbox.ParseTask(body)
	c := config.Default()
	s := &scene{
		m: &inbox.Message{
			ID: "aaaaaaaa", From: "architect", FromProject: "ledger", To: "backend", ToProject: "ledger",
			Origin: inbox.Proved, Body: body, Verb: task.Verb, Task: task.ID,
		},
		Facts: Facts{
			Now: now, Task: task, Provider: "openai", Limits: c.Limits, Places: Places{Allowed: []string{"/workspace"}},
			Agent: config.Agent{Mode: config.Auto, Senders: []string{"architect"}}.Over(c.Agent("ledger", "backend")),
			Brakes: &inbox.Brakes{
				LowQuota: map[string]string{}, Wakes: map[string][]time.Time{}, Notices: map[string][]time.Time{},
				Tasks: map[string]inbox.TaskRecord{}, Trusted: map[string]time.Time{},
			},
		},
	}
	for _, path := range task.Worktrees {
		s.Places.Named = append(s.Places.Named, Place{Path: path, Exists: true})
	}
	return s
}

func taskJSON(extra string) string {
	return `TASKJSON {"type":"TASK","task_id":"t-1"` + extra + `}`
}

func question() *inbox.Message {
	return &inbox.Message{ID: "bbbbbbbb", From: "backend", FromProject: "ledger", To: "architect", ToProject: "ledger", Release: inbox.ByPerson}
}

func TestDecide(t *testing.T) {
	approveMode := func(s *scene) { s.Agent.Mode = config.Approve }
	verbs := func(s *scene) { s.Agent.Verbs = []string{"TASK"} }
	branches := func(s *scene) { s.Agent.Branches = []string{"feature/*"} }
	spent := func(s *scene) { s.Brakes.Tasks["ledger/t-1"] = inbox.TaskRecord{Rounds: 3, Given: []string{"backend"}} }
	woken := func(ago time.Duration) func(*scene) {
		return func(s *scene) { s.Brakes.Wakes["ledger/backend"] = slices.Repeat([]time.Time{now.Add(-ago)}, 30) }
	}
	trust := func(d time.Duration) func(*scene) {
		return func(s *scene) { s.Brakes.Trusted[inbox.TrustKey(architect, backend)] = now.Add(d) }
	}
	origin := func(o inbox.Origin) func(*scene) { return func(s *scene) { s.m.Origin = o } }
	reply := func(s *scene) { s.Parent = question() }
	awaited := func(s *scene) { s.Awaited = true }
	type with = []func(*scene)

	for name, c := range map[string]struct {
		body   string
		with   with
		action Action
		reason string
	}{
		"listed sender":             {"hello", nil, Allow, "allowed sender"},
		"approve mode":              {"hello", with{approveMode}, Hold, "needs approval"},
		"the person":                {"hello", with{approveMode, woken(0), origin(inbox.FromPerson)}, Allow, "you sent it"},
		"unlisted sender":           {"hello", with{func(s *scene) { s.m.From = "intern" }}, Hold, "intern is not one of"},
		"another project's sender":  {"hello", with{func(s *scene) { s.m.FromProject = "shop" }}, Hold, "shop/architect is not"},
		"a pattern of senders":      {"hello", with{func(s *scene) { s.m.FromProject, s.Agent.Senders = "shop", []string{"*/arch*"} }}, Allow, ""},
		"forged":                    {"hello", with{origin(inbox.Forged), trust(time.Hour)}, Hold, "claims"},
		"for the person":            {"hello", with{func(s *scene) { s.m.To, s.m.ToProject = "person", "" }}, Hold, "for you"},
		"trusted":                   {"hello", with{approveMode, trust(time.Minute)}, Allow, "trust"},
		"trust has run out":         {"hello", with{approveMode, trust(-time.Second)}, Hold, ""},
		"trust is under the brakes": {"hello", with{approveMode, trust(time.Minute), woken(0)}, Hold, "wakes"},

		"listed verb":              {"TASK t-1 go", with{verbs}, Allow, ""},
		"unlisted verb":            {"DONE t-1", with{verbs}, Hold, "verbs"},
		"prose under a verb list":  {"hello", with{verbs}, Hold, "verbs"},
		"a first reply":            {"hello", with{verbs, reply}, Allow, ""},
		"a second reply":           {"hello", with{verbs, reply, func(s *scene) { s.Parent.Reply = "cccccccc" }}, Hold, "verbs"},
		"a reply to held mail":     {"hello", with{verbs, reply, func(s *scene) { s.Parent.Release = "" }}, Hold, "verbs"},
		"a reply in approve mode":  {"hello", with{approveMode, reply}, Hold, ""},
		"an awaited reply":         {"hello", with{approveMode, reply, awaited}, Allow, "answers"},
		"a bystander's reply":      {"hello", with{approveMode, reply, awaited, func(s *scene) { s.Parent.To = "intern" }}, Hold, ""},
		"only TASKJSON, and prose": {"TASK t-1", with{func(s *scene) { s.Agent.TaskJSONOnly = new(true) }}, Hold, "only TASKJSON"},
		"only TASKJSON, and one":   {taskJSON(""), with{func(s *scene) { s.Agent.TaskJSONOnly = new(true) }}, Allow, ""},

		"malformed":           {`TASKJSON {"type":`, nil, Refuse, "malformed"},
		"bad id in TASKJSON":  {`TASKJSON {"type":"TASK","task_id":"../x"}`, nil, Refuse, "task id"},
		"bad id in prose":     {"CHANGES t_1;rm", nil, Hold, "task id"},
		"another's name":      {taskJSON(`,"from":"boss"`), nil, Refuse, "is from architect"},
		"another recipient":   {taskJSON(`,"to":"frontend"`), nil, Refuse, "sent to backend"},
		"full names":          {taskJSON(`,"from":"Ledger/Architect","to":"backend"`), nil, Allow, ""},
		"wants a human":       {taskJSON(`,"requires_human_approval":true`), with{trust(time.Hour), reply, awaited}, Hold, "person's approval"},
		"own worktree":        {taskJSON(`,"worktree":"/workspace/a"`), nil, Allow, ""},
		"a longer name":       {taskJSON(`,"worktree":"/workspace-evil"`), nil, Refuse, "not allowed"},
		"missing worktree":    {taskJSON(`,"worktree":"/workspace/a"`), with{func(s *scene) { s.Places.Named[0].Exists = false }}, Refuse, "does not exist"},
		"worktree in prose":   {"TASK t-1 worktree=/workspace then worktree=/etc", nil, Hold, `"/etc" is not allowed`},
		"listed branch":       {taskJSON(`,"branch":"feature/a/b"`), with{branches}, Allow, ""},
		"unlisted branch":     {taskJSON(`,"branch":"main"`), with{branches}, Refuse, "branch"},
		"branch in prose":     {"TASK t-1 branch=main", with{branches}, Hold, "branch"},
		"a worktree's branch": {"TASK t-1 worktree=/workspace", with{branches, func(s *scene) { s.Places.Named[0].Branch = "main" }}, Hold, "branch"},

		"out of rounds":          {"CHANGES t-1", with{spent}, Hold, "3 rounds"},
		"in another letter case": {"changes T-1", with{spent}, Hold, "3 rounds"},
		"a round by way of ask":  {"CHANGES t-1", with{spent, reply, awaited}, Hold, "3 rounds"},
		"a repeated TASK":        {"TASK t-1", with{spent}, Hold, "3 rounds"},
		"DONE is no round":       {"DONE t-1", with{spent}, Allow, ""},
		"another task":           {"CHANGES t-2", with{spent}, Allow, ""},
		"out of wakes":           {"hello", with{woken(59 * time.Minute)}, Hold, "30 automatic wakes"},
		"an hour later":          {"hello", with{woken(time.Hour)}, Allow, ""},
		"wakes yet to come":      {"hello", with{func(s *scene) { s.Pending = 30 }}, Hold, "wakes"},
		"low quota":              {"hello", with{func(s *scene) { s.Brakes.LowQuota["openai"] = "5%" }}, Hold, "quota"},
		"another's low quota":    {"hello", with{func(s *scene) { s.Brakes.LowQuota["anthropic"] = "5%" }}, Allow, ""},
		"our notice":             {"BLOCKED t-1 by x", with{approveMode, origin(inbox.FromRouse)}, Allow, "notice"},
		"too many notices": {"BLOCKED t-1 by x", with{origin(inbox.FromRouse), func(s *scene) {
			s.Brakes.Notices["ledger/backend"] = slices.Repeat([]time.Time{now}, noticesPerHour)
		}}, Hold, "BLOCKED notices"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(c.body)
			for _, change := range c.with {
				change(s)
			}
			if v := Decide(s.m, s.Facts); v.Action != c.action || v.Reason == "" || !strings.Contains(v.Reason, c.reason) {
				t.Errorf("got %s because %q, want %s because %q", v.Action, v.Reason, c.action, c.reason)
			}
		})
	}
}

func TestApprovingBrakedMailRenewsTheRounds(t *testing.T) {
	brakes := newScene("").Brakes
	var got []Action
	for _, body := range append([]string{"TASK t-1", "TASK t-1"}, slices.Repeat([]string{"CHANGES t-1"}, 6)...) {
		s := newScene(body)
		s.Brakes = brakes
		v := Decide(s.m, s.Facts)
		got, s.m.Brake = append(got, v.Action), v.Brake
		Count(brakes, s.m, now)
	}
	if want := []Action{Allow, Allow, Allow, Allow, Hold, Allow, Allow, Hold}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWait(t *testing.T) {
	turn := func(to, provider, task string) Turn {
		return Turn{Provider: provider, Message: &inbox.Message{ID: to, To: to, ToProject: "ledger", Task: task, State: inbox.Delivered, Release: inbox.ByPolicy}}
	}
	two := []Turn{turn("a", "openai", ""), turn("b", "openai", "")}
	asking := slices.Clone(two)
	asking[0].Waiting = true
	limited := func(until time.Duration) map[string]inbox.UsageLimit {
		return map[string]inbox.UsageLimit{"openai": {Until: now.Add(until), Probe: "a"}}
	}
	for name, c := range map[string]struct {
		turns   []Turn
		brakes  inbox.Brakes
		release inbox.Release
		want    string
	}{
		"free":                       {},
		"provider's cap":             {turns: two, want: "openai has 2"},
		"the person is not capped":   {turns: two, release: inbox.ByPerson},
		"an asker holds no place":    {turns: asking},
		"overall cap":                {turns: []Turn{turn("a", "x", ""), turn("b", "y", ""), turn("c", "z", "")}, want: "3 automatic turns"},
		"one run per task":           {turns: []Turn{turn("a", "x", "T-1")}, release: inbox.ByPerson, want: "a is still working on t-1"},
		"paused project":             {brakes: inbox.Brakes{Paused: []string{"ledger/*"}}, release: inbox.ByPerson, want: "paused"},
		"another project's pause":    {brakes: inbox.Brakes{Paused: []string{"shop/*", "ledger/a"}}},
		"usage limit":                {brakes: inbox.Brakes{Limited: limited(time.Hour)}, release: inbox.ByPerson, want: "usage limit"},
		"one tries after the reset":  {brakes: inbox.Brakes{Limited: limited(-time.Second)}},
		"the rest wait for that one": {brakes: inbox.Brakes{Limited: limited(-time.Second)}, turns: two[:1], want: "finding out"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene("TASK t-1")
			s.m.Release, s.Limits.Turns = c.release, 3
			got := Floor{Now: now, Provider: "openai", Limits: s.Limits, Brakes: &c.brakes, Turns: c.turns}.Wait(s.m)
			if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
