package e2e

import (
	"strings"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
)

const draft = "remove the cache only if"

func TestADraftIsLeftAlone(t *testing.T) {
	type box struct {
		keys   string
		script standin.Script
	}
	onEach(t, map[string]box{
		"plain":                   {keys: draft},
		"blank first line":        {keys: "\n" + draft},
		"cursor at the start":     {keys: draft + "\x01"},
		"in palette colour 2":     {keys: draft, script: standin.Script{DraftColour: 2}},
		"with a faint completion": {keys: draft, script: standin.Script{Ghost: " it is stale"}},
	}, func(_ *testing.T, w world, c box) {
		s := w.UpStandin("backend", c.script)
		s.Type(c.keys)
		s.WaitText(draft)
		id := w.Send("backend", "hello")
		w.heldUp(id, "draft")
		w.untouched(s, c.keys)
		s.Keys("C-u")
		w.standinGets(s, id)
	})
}

func TestARealDraftIsLeftAlone(t *testing.T) {
	onRealCLIs(t, func(t *testing.T, w world, cli string) {
		pane := w.Up("backend", cli)
		for _, c := range []struct{ before, after string }{{"", "C-e"}, {"", "C-a"}, {"\n", "C-e"}} {
			pane.Paste(c.before + draft)
			pane.Keys(c.after)
			pane.WaitText(draft)
			id := w.Send("backend", "hello")
			w.heldUp(id, "draft")
			pane.WaitText(draft)
			pane.Keys("C-e", "C-u", "BSpace")
			w.modelGets(id)
		}
		if n := len(w.Model.Prompts(draft)); n > 0 {
			t.Errorf("the draft was submitted %d times", n)
		}
	})
}

func TestASuggestionIsNoDraft(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Ghost: draft})
	s.WaitText(draft)
	w.standinGets(s, w.Send("backend", "hello"))
	w.Never("the suggestion is submitted", watch, func() bool { return len(s.Prompts(draft)) > 0 })
}

// An input method sends a whole phrase at once, into a pane that looked empty and untouched.
func TestAPersonsPhraseSurvivesTheRace(t *testing.T) {
	const phrase = "キャッシュを消して"
	survives := func(t *testing.T, w world, s *rig.Standin, id string) {
		t.Helper()
		w.Until("rouse to give way", func() bool { return w.Show(id).State != "typing" })
		w.Never("a submission", quiet+watch, func() bool { return len(s.Prompts("")) > 0 })
		s.WaitText(phrase)
		if m := w.Show(id); m.State != "queued" && m.State != "uncertain" {
			t.Errorf("the message is %s", m.State)
		}
	}
	t.Parallel()
	t.Run("just before the paste", func(t *testing.T) {
		w := newWorld(t)
		atPaste := w.gateAtPaste()
		s := w.UpStandin("backend", standin.Script{})
		person := w.Attach(s.Pane, 120, 40)
		id := w.Send("backend", "hello")
		atPaste(func() {
			s.Cue(standin.Script{Frozen: true})
			person.Type(phrase)
			w.Until("the phrase to be read", func() bool { return s.Input() == phrase })
		})
		w.Until("the paste or its refusal", func() bool { return s.Input() != phrase || w.Show(id).State != "typing" })
		s.Cue(standin.Script{})
		survives(t, w, s, id)
	})
	for name, body := range map[string]string{"just after the paste": "hello", "just after a collapsed paste": numbered(5000, "long")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s, id := w.stalled(body)
			s.Type(phrase)
			w.Until("the phrase to be read", func() bool { return strings.HasSuffix(s.Input(), phrase) })
			s.Cue(standin.Script{})
			survives(t, w, s, id)
			if !strings.HasSuffix(s.Input(), phrase) {
				t.Errorf("keys followed the person's: %q", s.Input())
			}
		})
	}
}

func TestMailWaitsWhileAPersonIsAtTheKeys(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{})
	person := w.Attach(s.Pane, 120, 40)
	person.Keys("Left") // it leaves the input empty
	s.Wait(standin.Read, 1)
	id := w.Send("backend", "hello")
	w.Never("typing between a person's keys", quiet, func() bool {
		person.Keys("Left")
		return w.Show(id).State != "queued"
	})
	w.standinGets(s, id)
}
