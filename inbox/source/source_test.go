package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/session/roster"
)

// desk is a real office with a hub whose only news of files is pass, as on a file system that sends no events.
type desk struct {
	*post.Office
	t   *testing.T
	hub *Hub
}

func newDesk(t *testing.T, toml string) *desk {
	home := roster.RealPath(t.TempDir())
	d := &desk{t: t}
	var err error
	d.Office, err = post.Open(config.Dirs{Config: home, State: filepath.Join(home, "state")})
	d.must(errors.Join(err, d.Make()))
	d.write("config.toml", toml)
	d.enrol("backend")
	d.hub = NewHub(d.Office, func() {})
	t.Cleanup(d.stop)
	return d
}

// inFakeTime runs a test in which waiting takes no time. The sources start at the first pass.
func inFakeTime(t *testing.T, toml string, test func(d *desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newDesk(t, toml)) })
}

func (d *desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) enrol(name string) {
	_, err := d.Roster.Update(inbox.Address{Project: "ledger", Name: name}, func(a *roster.Agent) error {
		a.Life, a.Dir, a.Root = roster.Live, d.Dirs.Config, d.Dirs.Config
		return nil
	})
	d.must(err)
}

func (d *desk) path(name string) string { return filepath.Join(d.Dirs.Config, name) }

func (d *desk) write(name, text string) {
	d.t.Helper()
	d.must(errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o700), os.WriteFile(d.path(name), []byte(text), 0o600)))
}

func (d *desk) read(name string) string {
	data, _ := os.ReadFile(d.path(name))
	return string(data)
}

func (d *desk) add(name, text string) { d.write(name, d.read(name)+text) }

func (d *desk) start() {
	_, err := d.Config.Get()
	d.must(err)
	d.hub.keep(d.t.Context(), d.hub.wanted())
	d.hub.wakeAll()
}

func (d *desk) stop() { d.hub.keep(d.t.Context(), nil) }

func (d *desk) pass(long time.Duration) {
	d.start()
	synctest.Wait()
	time.Sleep(long)
	synctest.Wait()
}

// until is pass for a test in real time.
func (d *desk) until(what string, holds func() bool) {
	d.t.Helper()
	d.start()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s; mail %q, reports %+v", what, d.bodies(), d.hub.Reports())
		}
	}
}

// mail is all that agents were sent, in order.
func (d *desk) mail() []*inbox.Message {
	return slices.DeleteFunc(d.everything(), func(m *inbox.Message) bool { return m.ToProject == "" })
}

func (d *desk) everything() []*inbox.Message {
	var all []*inbox.Message
	for entry, err := range d.Store.Journal(time.Time{}) {
		d.must(err)
		if m, err := d.Store.Get(entry.ID); err == nil && !slices.ContainsFunc(all, func(o *inbox.Message) bool { return o.ID == m.ID }) {
			all = append(all, m)
		}
	}
	return all
}

func (d *desk) bodies() (bodies []string) {
	for _, m := range d.mail() {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

func (d *desk) want(bodies ...string) {
	d.t.Helper()
	if got := d.bodies(); !slices.Equal(got, bodies) {
		d.t.Fatalf("the mail is %.500q, want %.500q; reports %+v", got, bodies, d.hub.Reports())
	}
}

func (d *desk) problems() (all string) {
	for _, r := range d.hub.Reports() {
		all += strings.Join(r.Problems, "\n")
	}
	return all
}

// wantProblem with no words wants none.
func (d *desk) wantProblem(words string) {
	d.t.Helper()
	if got := d.problems(); !strings.Contains(got, words) || words == "" && got != "" {
		d.t.Fatalf("the problems are %q, want %q", got, words)
	}
}

func (d *desk) wantTold(words string) {
	d.t.Helper()
	if !slices.ContainsFunc(d.everything(), func(m *inbox.Message) bool {
		return m.ForPerson() && m.State == inbox.Held && strings.Contains(m.Body, words)
	}) {
		d.t.Fatalf("the person has no mail that says %q", words)
	}
}

func (d *desk) answer(parent *inbox.Message, body string) *inbox.Message {
	d.t.Helper()
	slip := post.Reply(parent, body)
	slip.ID, slip.From = inbox.NewID(), parent.Recipient()
	m := slip.Message()
	d.must(d.Accept(m))
	return m
}

func (d *desk) state(m *inbox.Message) inbox.State {
	now, err := d.Store.Get(m.ID)
	d.must(err)
	return now.State
}

func (d *desk) finishAll() {
	for _, m := range d.mail() {
		_, err := d.Mark(m, inbox.Done, "")
		d.must(err)
	}
}

// forget prunes all mail, after which only a source's own cursor can keep it from replaying.
func (d *desk) forget() {
	d.finishAll()
	d.must(d.Store.Prune(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)))
}

func (d *desk) cursorFile() string {
	found, _ := filepath.Glob(d.path("state/sources/*.json"))
	return strings.TrimPrefix(found[0], d.Dirs.Config)
}

func TestABadSourceTableNamesItsFault(t *testing.T) {
	for table, want := range map[string]string{
		`kind = "mbox"`:     `not "mbox"`,
		`kind = "markdown"`: "needs path",
		`kind = "markdown", path = "a", cron = "@daily"`:                         "takes no cron",
		`kind = "markdown", path = "a", pattern = "x"`:                           "needs a group",
		`kind = "markdown", path = "a", onw = "x"`:                               `did you mean "own"`,
		`kind = "schedule", to = "a", prompt = "x"`:                              "needs every or cron",
		`kind = "schedule", to = "a", prompt = "x", cron = "TZ=UTC"`:             "five fields",
		`kind = "schedule", to = "a", prompt = "x", cron = "0 0 30 2 *"`:         "never comes round",
		`kind = "command", to = "a", command = "x", name = "Person"`:             "cannot be named",
		`kind = "command", to = "a", command = "x", follow = true, every = "1m"`: "all the time",
		`kind = "ssh", host = "-oProxyCommand=x"`:                                "not a host",
		`kind = "ssh", host = "a"}, {kind = "SSH", host = "A"`:                   "an earlier source",
	} {
		if _, err := config.Parse([]byte("sources = [{"+table+"}]"), config.Dirs{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", table, err, want)
		}
	}
}

func TestSourcesFollowTheConfigAndOneThatIsBrokenStopsNoOther(t *testing.T) {
	d := newDesk(t, "")
	ended := make(chan struct{})
	go func() { d.hub.Run(t.Context()); close(ended) }()
	t.Cleanup(func() { <-ended })
	wait := func(what string, holds func() bool) {
		t.Helper()
		// Well within the slow poll, so that only events can have done it.
		for deadline := time.Now().Add(pollEvery - time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("gave up waiting for %s: %+v", what, d.hub.Reports())
			}
		}
	}
	d.write("config.toml", `sources = [{kind = "markdown", path = "unmounted/a.md"}, {kind = "agent-loop", path = "deep/agents"}]`)
	wait("both sources", func() bool { return len(d.hub.Reports()) == 2 })
	d.write("deep/agents/backend/inbox/1.json", `{"body": "in a folder made later"}`)
	wait("the file", func() bool { return len(d.mail()) == 1 })
	d.wantProblem("a.md is missing")
	d.write("config.toml", "")
	wait("the sources to stop", func() bool { return len(d.hub.Reports()) == 0 })
}
