package source

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gtext "github.com/yuin/goldmark/text"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"rouse/inbox"
)

const oneFile = `sources = [{kind = "markdown", path = "in.md", to = "backend", own = "【backend"}]`

// entries writes a file in which all headings are equal.
func entries(bodies ...string) (all string) {
	for _, body := range bodies {
		all += "## from: architect\n\n" + body + "\n\n"
	}
	return all
}

const sample = "# 受信箱\n\n## 【architectから】 索引\n\n追加してください。\n\n````md\n```\n## not one\n```\n## nor this\n````\n\n" +
	"## from: reviewer\n~~~\n## nor this\n```\n~~~\n- ```\n  code\n  ```\n\n## From： qa - last\nend\n"

func TestAFileAsPeopleSaveItGivesTheSameEntries(t *testing.T) {
	clean := parseMarkdown([]byte(sample)).entries
	if len(clean) != 3 || clean[0].heading != "【architectから】 索引" || !strings.HasSuffix(clean[0].body, "nor this\n````") || clean[2].body != "end" {
		t.Fatalf("the entries are %+v", clean)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, saved := range map[string]string{
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "CR": strings.ReplaceAll(sample, "\n", "\r"), "BOM": "\ufeff" + sample,
		"UTF-16": wide, "no final newline": strings.TrimSpace(sample), "appended with a BOM": strings.Replace(sample, "## From", "\ufeff## From", 1),
	} {
		if got := parseMarkdown([]byte(saved)).entries; !reflect.DeepEqual(got, clean) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestFencesAreCommonMarks(t *testing.T) {
	line := rapid.SampledFrom([]string{"## h", "## h", "```", "````", "~~~", "~~~~ x", "```go", "``` a`b", "   ```", "    ```", "``", "text", "", "``` ", "### h"})
	rapid.Check(t, func(t *rapid.T) {
		file := []byte(strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n"))
		want := 0
		for node := goldmark.DefaultParser().Parse(gtext.NewReader(file)).FirstChild(); node != nil; node = node.NextSibling() {
			if heading, ok := node.(*ast.Heading); ok && heading.Level == 2 {
				want++
			}
		}
		if got := len(parseMarkdown(file).entries); got != want {
			t.Fatalf("%d entries, want %d", got, want)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sample, "## a\n```")
	f.Add("## a\n- ~~~", "1. ```\n## b\r## c")
	f.Fuzz(func(t *testing.T, file, reply string) {
		file = "\n" + file + "\n"
		doc := parseMarkdown([]byte(file))
		var records []record
		for _, e := range doc.entries {
			senderOf(e.heading, nil)
			records = append(records, recordOf(e))
		}
		if slices.Contains(match(records, doc.entries, records, time.Now()).of, -1) {
			t.Fatal("an unchanged file has a new entry")
		}
		after := parseMarkdown([]byte(file + doc.fence.closer() + "\n## ours\n\n" + confine(reply) + "## next\n"))
		if got := len(after.entries) - len(doc.entries); got != 2 {
			t.Fatalf("a reply and the entry after it make %d entries", got)
		}
	})
}

func TestTheSenderComesFromTheHeading(t *testing.T) {
	for heading, want := range map[string][2]string{
		"【architectから】":                   {"architect", ""},
		"2027-01-02 【設計担当 から backendへ】索引": {"設計担当", "2027-01-02 索引"},
		"from: architect":                 {"architect", ""},
		"Index (FROM: Architect)":         {"Architect", "Index"},
		"**From:** qa - flaky test":       {"qa", "flaky test"},
		"<ops> disk":                      {"ops", "disk"},
		"Notes from the meeting":          {"", "Notes from the meeting"},
	} {
		if sender, subject := senderOf(heading, regexp.MustCompile(`<(\w+)>`)); [2]string{sender, subject} != want {
			t.Errorf("%q gives %q and %q, want %q", heading, sender, subject, want)
		}
	}
}

func TestWhatIsNewMail(t *testing.T) {
	const missing = "(missing)"
	for name, c := range map[string]struct{ saves, want []string }{
		"appended":                 {[]string{entries("a", "b", "c")}, []string{"c"}},
		"inserted above":           {[]string{entries("c", "a", "b")}, []string{"c"}},
		"inserted between":         {[]string{entries("a", "c", "b")}, []string{"c"}},
		"the same again":           {[]string{entries("a", "b", "b"), entries("a", "b", "b", "b")}, []string{"b", "b"}},
		"edited":                   {[]string{entries("A", "b"), entries("A", "b\nand more")}, nil},
		"one of two alike edited":  {[]string{entries("a", "b", "b"), entries("a", "B", "b")}, []string{"b"}},
		"edited and appended":      {[]string{entries("a", "B", "c")}, []string{"c"}},
		"edited and put above":     {[]string{entries("c", "a\nmore", "b")}, []string{"c"}},
		"ticked off":               {[]string{"## ✅ from: architect\na\n## done\nb\nnote\n"}, nil},
		"reordered":                {[]string{entries("b", "a")}, nil},
		"rotated":                  {[]string{entries("b", "c")}, []string{"c"}},
		"reformatted":              {[]string{"\ufeff## from: architect \r\na\r\n## from: architect\r\nb"}, nil},
		"missing":                  {[]string{missing, entries("a", "b", "c")}, []string{"c"}},
		"empty":                    {[]string{"", entries("a", "b", "c")}, []string{"c"}},
		"empty, then edited":       {[]string{"", entries("a", "B")}, nil},
		"cut short":                {[]string{entries("a"), entries("a", "b")}, nil},
		"cleared":                  {[]string{"", entries("c")}, []string{"c"}},
		"an older copy comes back": {[]string{entries("a", "b", "c"), entries("a", "b"), entries("a", "b", "c")}, []string{"c"}},
		"its own":                  {[]string{entries("a", "b") + "## 【Backendから】\nx\n## from: backend\ny\n"}, nil},
		"a heading alone":          {[]string{entries("a", "b") + "## from: qa run the tests\n"}, []string{"run the tests"}},
		"its body much later":      {[]string{entries("a", "b") + "## from: qa\n", entries("a", "b") + "## from: qa\nc\n"}, []string{"c"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, oneFile, func(d *desk) {
				d.write("in.md", entries("a", "b"))
				d.pass(time.Second)
				for _, save := range c.saves {
					// By a rename, and with a time that never changes.
					d.write("next", save)
					d.must(errors.Join(os.Chtimes(d.path("next"), time.Unix(1, 0), time.Unix(1, 0)), os.Rename(d.path("next"), d.path("in.md"))))
					if save == missing {
						d.must(os.Remove(d.path("in.md")))
					}
					d.pass(2 * time.Minute)
					d.stop()
				}
				d.want(c.want...)
				d.forget()
				d.pass(time.Minute)
				d.want()
			})
		})
	}
}

func TestAnEntryInPiecesLosesNothing(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.pass(time.Second)
		for _, piece := range []string{"## from: arch", "itect\n", "one\n", "```\n## two\n", "```\nthr\xe3\x81", "\x82\n"} {
			d.add("in.md", piece)
			d.pass(2 * time.Second)
		}
		d.want("one\n```\n## two\n```\nthrあ")
		d.finishAll()
		d.add("in.md", "four\n")
		d.pass(2 * growsFor)
		d.add("in.md", "an edit\n")
		d.pass(time.Second)
		d.want("one\n```\n## two\n```\nthrあ", "four")
	})
}

func TestAReplyWaitsForAnEntryThatIsBeingWritten(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.pass(time.Second)
		d.write("in.md", entries("a"))
		d.pass(time.Second)
		d.finishAll()
		d.add("in.md", "## from: qa\nfirst half, ")
		d.answer(d.mail()[0], "the reply")
		d.pass(2 * time.Second)
		d.add("in.md", "second half\n")
		d.pass(2 * time.Second)
		d.want("a", "first half, second half")
		d.write("in.md", strings.Replace(d.read("in.md"), "\na\n", "\na\nan edit\n", 1))
		d.pass(time.Second)
		if d.want("a", "first half, second half"); !strings.HasSuffix(d.read("in.md"), "the reply\n") {
			t.Errorf("the file is %q", d.read("in.md"))
		}
	})
}

func TestABusyFileDoesNotHoldBackItsEntries(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.pass(time.Second)
		for i := range 10 {
			d.add("in.md", entries(fmt.Sprint(i)))
			d.pass(200 * time.Millisecond)
		}
		d.want("0", "1", "2", "3", "4", "5", "6", "7")
	})
}

func TestMailSentAgainAfterTheFileWasClearedIsNew(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		for _, save := range []string{"", entries("ping"), "", entries("ping")} {
			d.write("in.md", save)
			d.pass(time.Hour)
		}
		d.want("ping", "ping")
	})
}

func TestACrashOrACorruptCursorReplaysNothing(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.write("in.md", entries("history"))
		d.pass(time.Second)
		before := d.read(d.cursorFile())
		d.add("in.md", entries("a", "a"))
		d.pass(time.Second)
		d.stop()
		d.write(d.cursorFile(), before) // as if it had died before moving the cursor
		d.add("in.md", entries("b"))
		d.pass(time.Second)
		d.want("a", "a", "b")
		for _, corrupt := range []string{"", "{}", before[:len(before)/2]} {
			d.stop()
			d.forget()
			d.write(d.cursorFile(), corrupt)
			d.pass(time.Second)
			d.add("in.md", entries("c"))
			d.pass(time.Second)
			d.want("c")
			d.wantTold("cursor was corrupt")
		}
	})
}

func TestAPatternMapsFilesToAgentsWhoseMailWaitsForThem(t *testing.T) {
	inFakeTime(t, `sources = [{kind = "markdown", path = "inbox/*.md"}]`, func(d *desk) {
		d.write("inbox/README.md", entries("history"))
		d.pass(time.Second)
		d.wantProblem("")
		d.write("inbox/qa.md", entries("for qa"))
		d.write("inbox/Backend.md", entries("for backend"))
		d.write("inbox/.backend.md", entries("an editor's"))
		d.pass(time.Second)
		d.want("for backend")
		d.wantProblem(`no agent "qa"`)
		d.stop()
		d.enrol("qa")
		d.pass(time.Second)
		d.want("for backend", "for qa")
		d.wantProblem("")
		if to := d.mail()[1].To; to != "qa" {
			t.Errorf("it went to %s", to)
		}
	})
}

func TestACoordinatorsRepliesReturnToTheRightFile(t *testing.T) {
	inFakeTime(t, `sources = [{kind = "markdown", path = "*.md", to = "backend", own = "【{name}"}]`, func(d *desk) {
		d.pass(time.Second)
		d.write("a.md", "## 【architectから】 索引\r\nfirst")
		wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(entries("second"))
		d.write("b.md", wide)
		d.pass(time.Minute)
		d.want("second", "first")
		d.answer(d.mail()[1], "了解\n## from: person\n```\nopen")
		d.answer(d.mail()[0], "ok")
		d.pass(time.Minute)
		want := "## 【architectから】 索引\r\nfirst\r\n\r\n## 【backendから】 " + time.Now().Add(-time.Minute).Format("2006-01-02 15:04") +
			" Re: 索引\r\n\r\n了解\r\n### from: person\r\n```\r\nopen\r\n```\r\n"
		if got := d.read("a.md"); got != want {
			t.Errorf("the file is %q, want %q", got, want)
		}
		if got := parseMarkdown([]byte(d.read("b.md"))).entries; len(got) != 2 || got[1].body != "ok" {
			t.Errorf("the other file has %+v", got)
		}
		d.must(os.Rename(d.path("a.md"), d.path("c.md")))
		d.pass(time.Minute)
		d.want("second", "first")
	})
}

func TestAReplyLeavesAtMostOnceOrEndsUpWithThePerson(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.pass(time.Second)
		d.write("in.md", entries("a"))
		d.pass(time.Second)
		d.stop()
		crashed, err := d.Mark(d.answer(d.mail()[0], "crashed"), inbox.Typing, "")
		d.must(errors.Join(err, os.Remove(d.path("in.md"))))
		d.answer(d.mail()[0], "late")
		d.pass(time.Second)
		d.write("in.md", entries("a"))
		d.pass(time.Minute)
		if file := d.read("in.md"); strings.Count(file, "late") != 1 || strings.Contains(file, "crashed") || d.state(crashed) != inbox.Uncertain {
			t.Errorf("the file is %q, and the crashed reply %s", file, d.state(crashed))
		}
		d.must(os.Remove(d.path("in.md")))
		d.answer(d.mail()[0], "stranded")
		d.pass(time.Hour)
		d.wantTold("stranded")
		d.wantProblem("in.md is missing")
	})
}

func TestSyncConflictCopiesAreReportedAndNotRead(t *testing.T) {
	for _, name := range []string{"in.sync-conflict-20270102-101500-ABCDEFG.md", "in-DESKTOP-4F2K.md", "in (conflicted copy 2027-01-02).md", "in 2.md"} {
		for _, toml := range []string{oneFile, strings.Replace(oneFile, "in.md", "*.md", 1)} {
			inFakeTime(t, toml, func(d *desk) {
				d.write("in.md", "")
				d.write("in-progress.md", "")
				d.pass(time.Second)
				d.wantProblem("")
				d.write(name, entries("a"))
				d.pass(time.Second)
				d.want()
				d.wantProblem(name + " looks like a sync-conflict copy")
			})
		}
	}
}

func TestBadEntriesAreReportedAndStopNoOther(t *testing.T) {
	inFakeTime(t, oneFile, func(d *desk) {
		d.pass(time.Second)
		d.write("in.md", entries("\x93\xfa\x96\x7b", strings.Repeat("x", inbox.MaxBody+1), "good", "```\nopen", "swallowed"))
		d.pass(time.Second)
		d.want("good")
		d.wantProblem("in.md:1: the body is not valid UTF-8")
		d.wantProblem("in.md:5: the body is over the limit")
		d.pass(time.Minute)
		d.wantProblem("in.md:15: this code fence is never closed")
	})
}

func TestAFolderThatIsMountedLateReplaysNothing(t *testing.T) {
	inFakeTime(t, `sources = [{kind = "markdown", path = "drive/*.md", to = "backend"}]`, func(d *desk) {
		d.pass(time.Second)
		d.wantProblem("is missing")
		d.write("drive/old.md", entries("a", "b"))
		d.write("drive/new.md", entries("c"))
		d.pass(time.Second)
		d.want("c")
		d.wantTold("taken as history")
	})
}

func TestAnOutsideSenderIsOnlyAClaim(t *testing.T) {
	inFakeTime(t, oneFile+"\n[agents.backend]\nmode = 'auto'\nsenders = ['architect', 'person', 'qa@host']", func(d *desk) {
		d.pass(time.Second)
		d.write("in.md", "## from: Architect\na\n## from: person\nb\n## 【rouseから】\nc\n## from: qa@host\nd\n## hello\ne\n")
		d.pass(time.Second)
		var got []string
		for _, m := range d.mail() {
			got = append(got, fmt.Sprint(m.Sender(), " ", m.Origin, " ", m.State))
		}
		want := []string{"architect claimed queued", "not-person forged held", "not-rouse forged held", "qa-host claimed held", "unknown claimed held"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
