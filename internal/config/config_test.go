package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

const sample = `[agents.backend]
cli = "codex"
dir = "work"
mode = "auto"
senders = ["architect"]
verbs = ["TASK"]

[agents."ledger/backend"]
senders = ["boss"]
keep_alive = false

[limits]
run_time = "90m"
`

func TestAProjectsTableGoesOverTheGeneralOne(t *testing.T) {
	c, err := Parse([]byte(sample), Dirs{Config: "/conf"})
	if err != nil {
		t.Fatal(err)
	}
	ledger, shop := c.Agent("ledger", "backend"), c.Agent("shop", "backend")
	if ledger.Senders[0] != "boss" || *ledger.KeepAlive || ledger.Mode != Auto || ledger.Dir != "/conf/work" || shop.Senders[0] != "architect" || !*shop.KeepAlive {
		t.Errorf("got %+v and %+v", ledger, shop)
	}
	if other := c.Agent("ledger", "other"); other.Mode != Approve || other.Wake != WakePane || c.Limits.RunTime.Duration != 90*time.Minute || c.Limits.WakesPerHour != 30 {
		t.Errorf("got %+v and %+v", other, c.Limits)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want, _ := Parse([]byte(sample), Dirs{})
	cased := strings.NewReplacer("agents.backend", "Agents.Backend", `"auto"`, `"Auto"`, "mode", "Mode", "architect", "Architect", "TASK", "task", "90m", "90 M")
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n\r\n"),
		"letter case":  cased.Replace(sample),
	} {
		if got, err := Parse([]byte(text), Dirs{}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[agents.a]\nsendres = []":         `:2: unknown key "sendres"; did you mean "senders"?`,
		"[limit]\nretries = 1":             `did you mean "limits"?`,
		"[agents.a]\nmode = \"auto\"":      "needs senders",
		"[agents.a]\nwake = \"never\"":     `not "never"`,
		"[agents.a]\nsenders = \"b\"":      ":2: agents.a.senders cannot be a TOML string",
		"[agents.a]\nsenders = [\"[\"]":    "pattern",
		"[agents.a]\nverbs = [\"CHANGE\"]": `did you mean "CHANGES"?`,
		"[agents.\"a b\"]":                 "not a valid name",
		"[agents.a]\n[agents.A]":           "two tables",
		"[limits]\nrun_time = \"an hour\"": "length of time",
		"[limits]\nrun_time = 60":          "length of time",
		"[limits]\nturns_per_provider = 0": "at least 1",
	} {
		if _, err := Parse([]byte(text), Dirs{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheLastGoodFileStaysInForce(t *testing.T) {
	dirs := Dirs{Config: t.TempDir()}
	file := Open(dirs)
	for _, text := range []string{"[limits]\nretries = 7", "[limits]\nretrys = 1"} {
		if err := os.WriteFile(dirs.File(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if c, err := file.Get(); c.Limits.Retries != 7 || (err != nil) != strings.Contains(text, "retrys") {
			t.Errorf("after %q: %d retries, %v", text, c.Limits.Retries, err)
		}
	}
}
