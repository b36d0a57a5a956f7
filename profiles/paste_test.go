package profiles

import (
	"strings"
	"testing"

	"rouse/screen"
)

const envelope = "[rouse m1] from a\n\nhello\n\nreply\nEOF"

func TestEscape(t *testing.T) {
	for cli, cases := range map[string]map[string]string{
		"claude": {
			"@a.txt and\n@b":                "\\@a.txt and\n\\@b",
			"see\u00a0@a、@b \u200b@c\t@\"d": "see\u00a0\\@a、\\@b \u200b\\@c\t\\@\"d",
			"a@b.org josé@b.org `@a` (@a)":  "", "@@ -1 +1 @@\n2 @ 3 $x": "",
		},
		"codex": {
			"$deploy-it x$b `$3d`": "$\\deploy-it x$\\b `$\\3d`",
			"[@p](plugin://p)":     "[@\\p](plugin://p)",
			"$HOME-sync":           "$\\HOME-sync",
			"$5, $1.50, $ a, ${a}, $(a), $HOME/a, @file": "",
		},
	} {
		p := bundledProfile(t, cli)
		for text, want := range cases {
			if want == "" {
				want = text
			}
			if got := p.Escape(text); got != want {
				t.Errorf("%s: %q became %q, want %q", cli, text, got, want)
			}
		}
	}
}

func TestHolds(t *testing.T) {
	claude, codex := bundledProfile(t, "claude"), bundledProfile(t, "codex")
	if got := codex.Paste(envelope); len(got) != 1001 || strings.TrimRight(got, " ") != envelope {
		t.Fatalf("padded to %q", got)
	}
	const token, chars = "[Pasted text #3 +5 lines]", "[Pasted Content 1001 chars]"
	const limitFooter = "  ⚠ Usage limit reached\n    Continuing automatically at 5:19pm · esc to cancel\n  paste again to expand"
	for _, c := range []struct {
		name   string
		p      *Profile
		screen *screen.Screen
		want   bool
	}{
		{"token", claude, drawClaude(claudeDone, token, 25, "  paste again to expand"), true},
		{"token at a limit", claude, drawClaude(claudeLimit, token, 25, limitFooter), true},
		{"whole text", claude, drawClaude(claudeDone, strings.ReplaceAll(envelope, "\n", "\n  "), 3, claudeFooter), true},
		{"part of the text", claude, drawClaude(claudeDone, "reply\n  EOF", 3, claudeFooter), false},
		{"another count", claude, drawClaude(claudeDone, "[Pasted text #3 +6 lines]", 25, claudeFooter), false},
		{"keys before", claude, drawClaude(claudeDone, "日"+token, 27, claudeFooter), false},
		{"keys after", claude, drawClaude(claudeDone, token+"x", 26, claudeFooter), false},
		{"twice", claude, drawClaude(claudeDone, token+token, 50, claudeFooter), false},
		{"cursor elsewhere", claude, drawClaude(claudeDone, token, -2, claudeFooter), false},
		{"survey", claude, drawClaude(claudeDone+survey, token, 25, claudeFooter), false},
		{"turn", claude, drawClaude("❯ a\n\n✻ Thinking… (1s)", token, 25, claudeFooter), false},
		{"permission", claude, drawClaude(" Do you want to proceed?\n   1. Yes\n  Send or clear your message to answer", token, 25, claudeFooter), false},
		{"token", codex, drawCodex(codexDone, chars, 27, ""), true},
		{"numbered token", codex, drawCodex(codexDone, chars+" #2", 30, ""), true},
		{"token at a limit", codex, drawCodex(codexLimit, chars, 27, ""), true},
		{"another count", codex, drawCodex(codexDone, "[Pasted Content 1002 chars]", 27, ""), false},
		{"keys on the next row", codex, drawCodex(codexDone, chars+"\n\n  x", 27, ""), false},
		{"turn", codex, drawCodex(codexDone, chars, 27, "  tab to queue message"), false},
		{"empty", codex, drawCodex(codexDone, codexHint, 0, codexFooter), false},
	} {
		if got := c.p.Holds(c.screen, c.p.Paste(envelope)); got != c.want {
			t.Errorf("%s, %s: %v, read as %+v", c.p.Name, c.name, got, c.p.Read(c.screen))
		}
	}
}
