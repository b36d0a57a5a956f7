package text

import (
	"os/exec"
	"testing"
)

func TestClean(t *testing.T) {
	for in, want := range map[string]string{
		"a\r\nb\rc\td\u2028":        "a\nb\nc\td\n",
		"\x1b[201~\x03\x7f\u009b1m": "[201~1m",
		"evil\u202egnp.\u2066":      "evilgnp.",
		"hi\U000e0041\U000e0042":    "hi",
		"日本語 👨\u200d👩\u200d👧 é":     "日本語 👨\u200d👩\u200d👧 é",
	} {
		if got := Clean(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestShellKeepsAWordWhole(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", "$(id)`id`", "~", "a\nb", "*", "/plain/path"} {
		if out, err := exec.Command("/bin/sh", "-c", "printf %s "+Shell(word)).Output(); err != nil || string(out) != word {
			t.Errorf("%q became %q, %v", word, out, err)
		}
	}
}
