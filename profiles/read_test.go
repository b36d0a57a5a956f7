package profiles

import (
	"strings"
	"testing"
	"time"

	"rouse/screen"
)

// drawClaude draws Claude Code's input between some history and a footer. The cursor is x columns into the input.
func drawClaude(above, input string, x int, footer string) *screen.Screen {
	rule := "\x1b[38;5;244m" + strings.Repeat("─", 80) + "\x1b[0m\n"
	return screen.Parse(screen.Capture{
		ANSI: above + "\x1b[0m\n\n" + rule + "❯\u00a0" + input + "\x1b[0m\n" + rule + footer,
		Cols: 80, Rows: 30, CursorX: 2 + x, CursorY: strings.Count(above, "\n") + 3, Command: "claude",
	})
}

func drawCodex(above, input string, x int, footer string) *screen.Screen {
	return screen.Parse(screen.Capture{
		ANSI: above + "\x1b[0m\n\n\x1b[1m›\x1b[0m " + input + "\x1b[0m\n\n  model · /srv/demo\n" + footer,
		Cols: 80, Rows: 30, CursorX: 2 + x, CursorY: strings.Count(above, "\n") + 2, CursorVisible: true, Command: "node",
	})
}

const (
	claudeDone   = "❯ hello\n\n● Done.\n\n✻ Baked for 0s"
	claudeFooter = "  ⏸ manual mode on"
	claudeLimit  = "❯ go\n  ⎿ \u00a0You've hit your 5-hour limit · resets 5:19pm (UTC)"
	codexDone    = "\x1b[2m› \x1b[0mhello\n\n• Done.\n\n  Worked for 1s • 15:11"
	codexFooter  = "  ← for agents · ? for shortcuts"
	codexHint    = "\x1b[2mAsk Codex to do anything"
	codexLimit   = "› go\n\n■ You’ve hit your usage limit. Try again at 5:19 PM."
	survey       = "\n\n● How was this session? (optional)\n  1: Bad    2: Fine   3: Good   0: Dismiss"
)

func TestScreensThatWereNotRecorded(t *testing.T) {
	claude, codex := bundledProfile(t, "claude"), bundledProfile(t, "codex")
	claudeUnder := func(above string) *screen.Screen { return drawClaude(above, "", 0, claudeFooter) }
	claudeWith := func(input string, x int) *screen.Screen { return drawClaude(claudeDone, input, x, claudeFooter) }
	codexUnder := func(above string) *screen.Screen { return drawCodex(above, codexHint, 0, codexFooter) }
	for _, c := range []struct {
		name   string
		p      *Profile
		screen *screen.Screen
		state  State
		input  string
	}{
		{"no-break space alone", claude, claudeWith("", 0), Idle, ""},
		{"no-break space and a draft", claude, claudeWith("café 日本", 9), Draft, "café 日本"},
		{"faint suggestion", claude, claudeWith("\x1b[2mrun the tests", 0), Idle, ""},
		{"true-colour suggestion", claude, claudeWith("\x1b[7mr\x1b[0;38;2;153;153;153mun", 0), Idle, ""},
		{"typed in palette colour 2", claude, claudeWith("\x1b[38;5;2mrun the tests", 0), Draft, "run the tests"},
		{"typed in white", claude, claudeWith("\x1b[38;2;255;255;255mrun", 0), Draft, "run"},
		{"typed with a faint completion", claude, claudeWith("run\x1b[2m the tests", 3), Draft, "run"},
		{"one letter under the cursor", claude, claudeWith("\x1b[7mr", 0), Draft, "r"},
		{"survey", claude, claudeUnder(claudeDone + survey), Dialog, ""},
		{"invented menu", claude, claudeUnder(claudeDone + "\n\n Pick one\n ❯ 1. Red\n   2. Blue"), Dialog, ""},
		{"quoted survey", claude, claudeUnder("❯ hi" + survey + "\n\n✻ Baked for 0s"), Idle, ""},
		{"limit", claude, claudeUnder(claudeLimit), Limited, ""},
		{"limit in an earlier turn", claude, claudeUnder(claudeLimit + "\n\n" + claudeDone), Idle, ""},
		{"limit, then it went on by itself", claude, claudeUnder(claudeLimit + "\n\n● Done."), Idle, ""},
		{"reply about limits", claude, claudeUnder("❯ hi\n\n● You've hit your usage limit, it said."), Idle, ""},
		{"no footer", claude, drawClaude(claudeDone, "", 0, ""), Unknown, ""},

		{"another placeholder", codex, drawCodex(codexDone, "\x1b[2mExplain this codebase", 0, codexFooter), Idle, ""},
		{"typed in palette colour 2", codex, drawCodex(codexDone, "\x1b[38;5;2mAsk Codex", 0, ""), Draft, "Ask Codex"},
		{"typed with a faint completion", codex, drawCodex(codexDone, "run\x1b[2m tests", 3, ""), Draft, "run"},
		{"typed braille", codex, drawCodex(codexDone, "⠁⠃", 0, ""), Draft, "⠁⠃"},
		{"survey", codex, codexUnder(codexDone + survey), Dialog, ""},
		{"invented menu", codex, codexUnder(codexDone + "\n\n  Pick one\n› 1. Red\n  2. Blue"), Dialog, ""},
		{"numbered past prompt", codex, codexUnder("› 1. Red\n  2. Blue\n\n■ Conversation interrupted"), Idle, ""},
		{"reply that starts like the status row", codex, codexUnder("› hi\n\n• Working (3s • esc to interrupt)"), Idle, ""},
		{"limit", codex, codexUnder(codexLimit), Limited, ""},
		{"limit, partly scrolled away", codex, codexUnder("› go\npurchase more credits or try again\nat 6:29 PM."), Limited, ""},
		{"limit in an earlier turn", codex, codexUnder(codexLimit + "\n\n" + codexDone), Idle, ""},
		{"reply about limits", codex, codexUnder("› hi\n\n• It said to\n  try again at 5:19 PM."), Idle, ""},
	} {
		if v := c.p.Read(c.screen); v.State != c.state || v.Input != c.input {
			t.Errorf("%s, %s: %s by %q with input %q, want %s with %q", c.p.Name, c.name, v.State, v.Rule, v.Input, c.state, c.input)
		}
	}
}

func TestAChangedGlyphIsUnknownAndNamesTheRule(t *testing.T) {
	for name, glyph := range map[string]string{"claude/idle-answered-full80": "❯", "codex/idle-after-turn-80x24": "›"} {
		s := sample(t, name)
		s.ANSI = strings.ReplaceAll(s.ANSI, glyph, "▶")
		v := bundledProfile(t, s.CLI).Read(screen.Parse(s.Capture))
		if v.State != Unknown || v.Rule != "idle" || !strings.Contains(v.Reason, "no input") {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestAClippedScreenIsNeverReadyAtOnce(t *testing.T) {
	eachSample(t, func(name string, s screen.Sample, p *Profile) {
		if s.Ambiguous != "" || s.State != "busy" && s.State != "dialog" && s.State != "draft" {
			return
		}
		lines := strings.Split(strings.TrimSuffix(s.ANSI, "\n"), "\n")
		for _, size := range [][2]int{{1, 1}, {20, 24}, {36, 8}, {40, 10}, {80, 5}, {60, 12}} {
			for top := max(s.CursorY-size[1], 0); top <= s.CursorY && top+size[1] <= max(len(lines), size[1]); top++ {
				c := s.Capture
				c.Cols, c.Rows, c.CursorY = min(size[0], c.Cols), size[1], c.CursorY-top
				c.ANSI = strings.Join(lines[top:], "\n")
				v := p.Read(screen.Parse(c))
				// A turn's only mark may be off the screen, which a CLI never does to itself; then stillness decides.
				if v.State == Idle && (s.State != "busy" || v.Settle == 0) {
					t.Errorf("%s at %dx%d from row %d is idle by %q", name, c.Cols, c.Rows, top, v.Rule)
				}
				if (c.Cols < 36 || c.Rows < 8) && !strings.HasPrefix(v.Reason, "too small to read") {
					t.Errorf("%s at %dx%d: reason %q", name, c.Cols, c.Rows, v.Reason)
				}
			}
		}
	})
}

func TestVerdictDetails(t *testing.T) {
	for name, want := range map[string]Verdict{
		"claude/idle-answered-full80":             {Mode: "manual", InputReady: true},
		"claude/idle-accept-edits-full120":        {Mode: "accept edits", InputReady: true},
		"claude/idle-after-529-full50":            {Mode: "manual", InputReady: true, Ending: EndedError},
		"claude/idle-after-401-full120":           {Mode: "manual", InputReady: true, Ending: EndedError},
		"claude/draft-esc-restored-prompt-full80": {Mode: "manual", Ending: EndedByPerson},
		"claude/limited-subscription-full100":     {Mode: "manual", InputReady: true, Ending: EndedError},
		"claude/busy-stream-vimnocolor80":         {Mode: "manual", InputReady: true, Settle: 2 * time.Second},
		"codex/idle-after-turn-80x24":             {InputReady: true, Settle: 150 * time.Millisecond},
		"codex/idle-after-500-80x24":              {InputReady: true, Settle: 150 * time.Millisecond, Ending: EndedError},
		"codex/idle-after-decline-50x15":          {InputReady: true, Settle: 150 * time.Millisecond, Ending: EndedByPerson},
		"codex/idle-plan-mode-80x24":              {Mode: "plan", InputReady: true, Settle: 150 * time.Millisecond},
		"codex/busy-gap-before-queued-turn-80x24": {InputReady: true, Settle: 2 * time.Second},
		"codex/busy-stream-0.107.0":               {InputReady: true, Settle: 2 * time.Second},
	} {
		s := sample(t, name)
		v := bundledProfile(t, s.CLI).Read(screen.Parse(s.Capture))
		if got := (Verdict{Mode: v.Mode, InputReady: v.InputReady, Ending: v.Ending, Settle: v.Settle}); got != want {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
}

func TestAboveIgnoresDecorationButNotText(t *testing.T) {
	p := bundledProfile(t, "codex")
	above := func(text string) uint64 { return p.Read(drawCodex(text, codexHint, 0, codexFooter)).Above }
	if above("• a\n\x1b[38;5;240m ⠁  ⠈") != above("• a\n\x1b[38;5;240m⠄ ⠐") {
		t.Error("sparkles changed the hash")
	}
	if above("• a") == above("• a b") {
		t.Error("new text left the hash as it was")
	}
}

func TestALimitMenuIsNeverReady(t *testing.T) {
	for cli, text := range map[string]string{
		"claude": claudeLimit + "\n\n What do you want to do?\n ❯ 1. Upgrade your plan\n   2. Stop and wait for limit to reset\n\n Enter to confirm",
		"codex":  codexLimit + "\n\n› 1. Buy credits\n  2. Not now\n\n  enter select · esc back",
	} {
		v := bundledProfile(t, cli).Read(screen.Parse(screen.Capture{ANSI: text, Cols: 80, Rows: 24, CursorX: 1, CursorY: 20}))
		if v.State != Limited || v.InputReady {
			t.Errorf("%s: %+v", cli, v)
		}
	}
}

func TestResetTimes(t *testing.T) {
	claude, codex := bundledProfile(t, "claude"), bundledProfile(t, "codex")
	now := time.Date(2027, 1, 2, 15, 20, 0, 0, time.UTC)
	for _, c := range []struct {
		p          *Profile
		text, want string
	}{
		{claude, "limit · resets 5:19pm (UTC)", "2027-01-02 17:19"},
		{claude, "limit · resets 3am (Asia/Tokyo) /upgrade", "2027-01-02 18:00"},
		{claude, "limit · resets 12am", "2027-01-03 00:00"},
		{claude, "limit · resets 2pm", "2027-01-02 14:00"},
		{claude, "limit · resets Jan 5 at 9am (UTC)", "2027-01-05 09:00"},
		{claude, "limit · resets Dec 31, 9am", "2026-12-31 09:00"},
		{codex, "or try again\nat 5:19 PM.", "2027-01-02 17:19"},
		{codex, "Try again at Feb 3rd, 2027 12:05 PM.", "2027-02-03 12:05"},
		{codex, "try again in 2 days 3 hours 5 minutes.", "2027-01-04 18:25"},
		{codex, "try again later.", ""},
		{codex, "try again at 99:99", ""},
	} {
		got := ""
		if at, ok := c.p.ResetIn(c.text, now); ok {
			got = at.UTC().Format("2006-01-02 15:04")
		}
		if got != c.want {
			t.Errorf("%q: %q, want %q", c.text, got, c.want)
		}
	}
	for name, continues := range map[string]bool{
		"claude/limited-subscription-full100": true, "claude/limited-subscription-after-esc-full100": false,
		"codex/limited-truecolor-usage-limit-80x24": false,
	} {
		s := sample(t, name)
		p, parsed := bundledProfile(t, s.CLI), screen.Parse(s.Capture)
		if at, _ := p.ResetAt(parsed, now); at.Format("15:04") != "17:19" || p.ContinuesItself(parsed) != continues {
			t.Errorf("%s: resets at %v, continues itself: %v", name, at, p.ContinuesItself(parsed))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(drawClaude(claudeDone, "日本", 0, claudeFooter).ANSI, 2, 7)
	f.Add(drawCodex(codexDone, codexHint, 0, codexFooter).ANSI, 2, 6)
	all := Open("").All()
	f.Fuzz(func(t *testing.T, ansi string, x, y int) {
		s := screen.Parse(screen.Capture{ANSI: ansi, Cols: 80, Rows: 24, CursorX: x, CursorY: y, CursorVisible: y%2 == 0})
		for _, p := range all {
			if v := p.Read(s); v.State == Idle && (v.Input != "" || p.Holds(s, "a")) {
				t.Errorf("%s is idle with text in the input: %+v", p.Name, v)
			}
			p.Explain(s)
			p.ResetAt(s, time.Time{})
		}
	})
}
