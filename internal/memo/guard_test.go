package memo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// desk is a working folder with a memo, and a guard over it.
type desk struct {
	*testing.T
	guard     Guard
	dir, memo string
	turnField string
}

func newDesk(t *testing.T) *desk {
	d := &desk{T: t, guard: Guard{State: t.TempDir(), Fields: DefaultFields()}, dir: t.TempDir(), turnField: "turn_id"}
	d.memo = filepath.Join(d.dir, FileName)
	put(t, d.memo, "# Notes\n", 0o644)
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string, perm os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), perm))
}

func get(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func wantIn(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("want %q in %q", part, text)
	}
}

func (d *desk) fire(event, session, turn string) Answer {
	ev, err := ReadEvent(strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,%q:%q,"cwd":%s}`,
		event, session, d.turnField, turn, jsonString(d.dir))))
	if err != nil {
		d.Error(err)
	}
	return d.guard.Handle(ev)
}

func (d *desk) text() string { return get(d.T, d.memo) }

func (d *desk) replace(pairs ...string) {
	put(d.T, d.memo, strings.NewReplacer(pairs...).Replace(d.text()), 0o644)
}

func (d *desk) finish() { d.replace("TODO", "none", ":pending", ":done") }

func (d *desk) wantBlocked(session, turn, reason string) {
	d.Helper()
	answer := d.fire(stopEvent, session, turn)
	if answer.Decision != "block" {
		d.Fatalf("Stop was not blocked: %+v", answer)
	}
	wantIn(d.T, answer.Reason, reason)
}

func (d *desk) wantSilent(event, session, turn string) {
	d.Helper()
	if answer := d.fire(event, session, turn); answer != (Answer{}) {
		d.Fatalf("%s answered %+v", event, answer)
	}
}

func (d *desk) wantBlocks(n int) {
	d.Helper()
	if got := strings.Count(d.text(), "<!-- codex-memo:"); got != n {
		d.Fatalf("%d blocks, want %d:\n%s", got, n, d.text())
	}
}

func TestBlocksThenReleases(t *testing.T) {
	for _, c := range clis() {
		d := newDesk(t)
		d.turnField = c.TurnField
		wantIn(t, d.fire(promptEvent, "S", "T").ForModel.Text, "<!-- codex-memo:done session=S turn=T -->")
		want := "# Notes\n\n<!-- codex-memo:pending session=S turn=T -->\n- requirements: TODO\n- research: TODO\n" +
			"- decisions: TODO\n- attempts: TODO\n- implementation: TODO\n- checks: TODO\n- open items: TODO\n<!-- /codex-memo:pending -->\n"
		if d.text() != want {
			t.Fatalf("memo is\n%s", d.text())
		}
		wire, err := json.Marshal(d.fire(stopEvent, "S", "T"))
		must(t, err)
		wantIn(t, string(wire), `{"decision":"block","reason":"This turn`)
		d.finish()
		d.wantSilent(stopEvent, "S", "T")
	}
}

func TestWhatCountsAsFinished(t *testing.T) {
	for name, c := range map[string]struct{ old, new, reason string }{
		"TODO left":        {"checks: none", "checks: TODO", "fill: checks\n"},
		"dressed TODO":     {"checks: none", "checks: **todo**.", "fill: checks\n"},
		"TODO below":       {"checks: none", "checks:\n  - TODO", "fill: checks\n"},
		"empty":            {"checks: none", "checks: \u3000", "fill: checks\n"},
		"empty last":       {"open items: none", "open items:", "fill: open items\n"},
		"field deleted":    {"- research: none\n", "", "fill: research\n"},
		"still pending":    {":done", ":pending", "markers"},
		"end pending":      {"/codex-memo:done", "/codex-memo:pending", "markers"},
		"no end":           {"<!-- /codex-memo:done -->", "", "markers"},
		"other session":    {"session=S", "session=S2", "deleted"},
		"other turn":       {"turn=T", "turn=T2", "deleted"},
		"text below":       {"checks: none", "checks:\n\n  - go test", ""},
		"TODO in a phrase": {"items: none", "items: TODO in main.go", ""},
		"bold label":       {"- checks:", "* **Checks:**", ""},
		"heading":          {"- checks: none", "### Checks\nnone", ""},
		"full-width colon": {"checks: none", "checks：なし", ""},
		"CRLF":             {"\n", " \r\n", ""},
		"BOM":              {"# Notes\n\n", bom, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.fire(promptEvent, "S", "T")
			d.finish()
			d.replace(c.old, c.new)
			if c.reason == "" {
				d.wantSilent(stopEvent, "S", "T")
			} else {
				d.wantBlocked("S", "T", c.reason)
			}
		})
	}
}

func TestOnlyTheWorkingFolderCounts(t *testing.T) {
	d := newDesk(t)
	d.dir = filepath.Join(d.dir, "sub")
	must(t, os.Mkdir(d.dir, 0o755))
	d.wantSilent(promptEvent, "S", "T")
	d.wantSilent(stopEvent, "S", "T")
	d.wantBlocks(0)
	if exists(filepath.Join(d.dir, FileName)) {
		t.Error("a memo was created")
	}
}

func TestChangingFolderDoesNotEndTheGuard(t *testing.T) {
	d := newDesk(t)
	d.turnField = "prompt_id"
	d.fire(promptEvent, "S", "T")
	d.dir = t.TempDir()
	d.wantBlocked("S", "T", d.memo)
	d.finish()
	t.Setenv("CLAUDE_PROJECT_DIR", filepath.Dir(d.memo))
	d.fire(promptEvent, "S", "T2")
	d.wantBlocks(2)
}

func TestDeletingDoesNotPass(t *testing.T) {
	d := newDesk(t)
	d.fire(promptEvent, "S", "T")
	must(t, os.Remove(d.memo))
	d.wantBlocked("S", "T", "file is gone")
	put(t, d.memo, "", 0o644)
	d.wantBlocked("S", "T", "deleted")
	d.wantBlocks(1)
	d.finish()
	d.wantSilent(stopEvent, "S", "T")
}

func TestOtherAgentsBlocksAreIgnored(t *testing.T) {
	d := newDesk(t)
	d.fire(promptEvent, "A", "T")
	d.finish()
	d.fire(promptEvent, "B", "T")
	d.wantSilent(stopEvent, "A", "T")
	d.wantBlocked("B", "T", "session=B")
}

func TestTurnWithNoBlockIsNotBlocked(t *testing.T) {
	d := newDesk(t)
	d.wantSilent(stopEvent, "S", "T")
	d.fire(promptEvent, "S", "T")
	d.wantSilent(stopEvent, "S", "unprompted")
}

func TestQueuedPromptOpensNoSecondBlock(t *testing.T) {
	for _, id := range []string{"T", ""} {
		d := newDesk(t)
		d.fire(promptEvent, "S", id)
		d.wantSilent(promptEvent, "S", id)
		d.wantBlocked("S", id, "requirements")
		d.finish()
		d.wantSilent(promptEvent, "S", id)
		d.wantSilent(stopEvent, "S", id)
		d.wantBlocks(1)
		d.fire(promptEvent, "S", id+id)
		d.wantBlocked("S", id+id, "requirements")
		d.wantBlocks(2)
	}
}

func TestNextTurnTakesOverAnInterruptedBlock(t *testing.T) {
	d := newDesk(t)
	d.fire(promptEvent, "S", "T1")
	d.fire(promptEvent, "S", "T2")
	d.wantBlocks(1)
	d.wantBlocked("S", "T2", "turn=T1")
	d.finish()
	d.fire(promptEvent, "S", "T3") // a finished block is not taken over
	d.wantBlocked("S", "T3", "turn=T3")
}

func TestLeftoverPendingCopyIsReported(t *testing.T) {
	d := newDesk(t)
	d.fire(promptEvent, "S", "T")
	before := d.text()
	d.finish()
	put(t, d.memo, before+d.text(), 0o644)
	answer := d.fire(stopEvent, "S", "T")
	if answer.Decision != "" {
		t.Error("blocked despite a finished block")
	}
	wantIn(t, answer.Notice, "pending copy")
}

func TestGivesUpAndSaysSo(t *testing.T) {
	d := newDesk(t)
	for _, turn := range []string{"T1", "T2"} {
		d.fire(promptEvent, "S", turn)
		for range 3 {
			d.wantBlocked("S", turn, "turn="+turn)
		}
		answer := d.fire(stopEvent, "S", turn)
		if answer.Decision != "" {
			t.Fatal("blocked a fourth time")
		}
		wantIn(t, answer.Notice, "gave up after 3")
	}
}

func TestParallelAgentsLoseNoText(t *testing.T) {
	const agents = 16
	d := newDesk(t)
	editor, err := os.OpenFile(d.memo, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	var wg sync.WaitGroup
	for i := range 2 * agents { // each hook twice, as when a user's own settings run it too
		wg.Go(func() {
			d.fire(promptEvent, fmt.Sprint("S", i/2), "T")
			if _, err := fmt.Fprintf(editor, "note %d\n", i); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	must(t, editor.Close())
	d.wantBlocks(agents)
	for i := range 2 * agents {
		wantIn(t, d.text(), pendingBlock(fmt.Sprint("S", i/2), "T", DefaultFields()))
		wantIn(t, d.text(), fmt.Sprintf("\nnote %d\n", i))
	}
}

func TestAppendFollowsTheFilesLineEnds(t *testing.T) {
	d := newDesk(t)
	d.guard.Fields = []string{"why"}
	put(t, d.memo, "a\r\nb", 0o644)
	d.fire(promptEvent, "S", "T")
	wantIn(t, d.text(), "a\r\nb\r\n\r\n<!-- codex-memo:pending session=S turn=T -->\r\n- why: TODO\r\n")
}

func TestFields(t *testing.T) {
	d := newDesk(t)
	var err error
	d.guard.Fields, err = Fields(nil, "ja")
	must(t, err)
	d.fire(promptEvent, "S", "T")
	d.guard.Fields = DefaultFields() // a turn keeps the fields that it was given
	d.wantBlocked("S", "T", "要件, 調査, 設計判断, 試行錯誤, 実装, 確認, 残課題")
	d.finish()
	d.wantSilent(stopEvent, "S", "T")

	if got, _ := Fields([]string{" why? ", "how"}, "ja"); !slices.Equal(got, []string{"why?", "how"}) {
		t.Errorf("custom fields: %q", got)
	}
	for _, bad := range [][]string{nil, {""}, {"a\nb"}, {"a: b"}, {"why", "Why"}} {
		if _, err := Fields(bad, "fr"); err == nil {
			t.Errorf("accepted %q", bad)
		}
	}
}

func TestOwnFaultsAreToldAndNeverBlock(t *testing.T) {
	for want, spoil := range map[string]func(d *desk){
		"not a directory": func(d *desk) { d.guard.State = d.memo },
		"UTF-8":           func(d *desk) { put(t, d.memo, "\xff\xfea\x00", 0o644) },
		"link to a .md": func(d *desk) {
			must(t, os.Rename(d.memo, d.memo+".conf"))
			must(t, os.Symlink(d.memo+".conf", d.memo))
		},
	} {
		d := newDesk(t)
		spoil(d)
		wantIn(t, d.fire(promptEvent, "S", "T").Notice, want)
		d.wantBlocks(0)
		if d.fire(stopEvent, "S", "T").Decision != "" {
			t.Errorf("%s: blocked", want)
		}
	}
}

func TestOtherEventsAndSubagentsAreLeftAlone(t *testing.T) {
	d := newDesk(t)
	d.wantSilent("SessionStart", "S", "T")
	d.guard.Handle(Event{Name: promptEvent, Session: "S", Dir: d.dir, Subagent: "helper"})
	d.wantBlocks(0)
}

func TestOldSessionsAreForgotten(t *testing.T) {
	d := newDesk(t)
	state := newStore(d.guard.State)
	d.fire(promptEvent, "old", "T")
	d.fire(promptEvent, "recent", "T")
	must(t, os.Chtimes(state.turnPath("old"), time.Time{}, time.Now().Add(-2*keepTurn)))
	d.fire(promptEvent, "new", "T")
	if state.hasTurn("old") || !state.hasTurn("recent") {
		t.Error("the wrong sessions were kept")
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for input, want := range map[string]string{
		``:                           "not a hook's JSON",
		`[1]`:                        "not a hook's JSON",
		`{}`:                         "hook_event_name",
		`{"hook_event_name":"Stop"}`: "session_id",
		`{"hook_event_name":"Stop","session_id":"S","turn_id":"a -->"}`: "turn id",
	} {
		_, err := ReadEvent(strings.NewReader(input))
		wantIn(t, fmt.Sprint(err), want)
	}
}
