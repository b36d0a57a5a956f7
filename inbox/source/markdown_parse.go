package source

import (
	"regexp"
	"strings"
	"sync"
)

// entry is a "## " heading, and the text up to the next one.
type entry struct {
	heading, body string
	line          int
}

// document is a Markdown inbox.
type document struct {
	entries   []entry
	fence     fence // still open at the end
	endsBare  bool  // in a heading with no body, or with no entry at all
	endsWhole bool  // in a line break
}

// fence follows CommonMark's code fences down a text. A full parser would also hide headings in HTML blocks, which here start mail.
type fence struct {
	marks        string // that opened it; empty outside a fence
	indent, line int
}

var listMarkers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(?:(?:[-+*]|\d{1,9}[.)]) +)+`) })

// covers takes the next line, and reports whether it is part of a fence.
func (f *fence) covers(line string, number int) bool {
	const deepest = 3 // beyond this a line is indented code
	rest := strings.TrimLeft(line, " ")
	indent := len(line) - len(rest)
	if f.indent > 0 && indent < f.indent && strings.TrimSpace(rest) != "" {
		*f = fence{} // the list item that held it has ended
	}
	if f.marks != "" {
		if indent <= f.indent+deepest && strings.HasPrefix(rest, f.marks) && strings.TrimSpace(strings.TrimLeft(rest, f.marks[:1])) == "" {
			*f = fence{}
		}
		return true
	}
	if indent > deepest || !strings.Contains(rest, "```") && !strings.Contains(rest, "~~~") {
		return false
	}
	item := listMarkers().FindString(line)
	rest = strings.TrimLeft(line[len(item):], " ")
	info := strings.TrimLeft(rest, rest[:1])
	marks := rest[:len(rest)-len(info)]
	if !strings.HasPrefix(marks, "~~~") && (!strings.HasPrefix(marks, "```") || strings.Contains(info, "`")) {
		return false
	}
	*f = fence{marks, len(item), number}
	return true
}

// closer is the line that ends the fence, if one is open.
func (f *fence) closer() string {
	if f.marks == "" {
		return ""
	}
	return strings.Repeat(" ", f.indent) + f.marks + "\n"
}

func headingOf(line string) (string, bool) {
	if !strings.HasPrefix(line, "## ") && !strings.HasPrefix(line, "##\t") {
		return "", false
	}
	return strings.TrimSpace(line[3:]), true
}

// unixLines also drops the byte order marks that appending from Windows leaves at the start of a line.
func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n"), "\n\ufeff", "\n")
}

func parseMarkdown(data []byte) document {
	all := unixLines(string(decode(data)))
	doc := document{endsWhole: strings.HasSuffix(all, "\n")}
	var start, at, number int
	end := func() {
		if n := len(doc.entries); n > 0 {
			doc.entries[n-1].body = trimBlank(all[start:at])
		}
	}
	for line := range strings.Lines(all) {
		number++
		if heading, ok := headingOf(line); !doc.fence.covers(line, number) && ok {
			end()
			doc.entries, start = append(doc.entries, entry{heading: heading, line: number}), at+len(line)
		}
		at += len(line)
	}
	end()
	doc.endsBare = len(doc.entries) == 0 || doc.entries[len(doc.entries)-1].body == ""
	return doc
}

// trimBlank removes the blank lines around a text, but not its first line's indent.
func trimBlank(s string) string {
	s = strings.TrimRight(s, " \t\n")
	lead := len(s) - len(strings.TrimLeft(s, " \t\n"))
	return s[strings.LastIndexByte(s[:lead], '\n')+1:]
}

// confine keeps a body within one entry: it starts no other, and leaves no fence open to swallow the next.
func confine(body string) string {
	var out strings.Builder
	var f fence
	for line := range strings.Lines(unixLines("\n" + trimBlank(body) + "\n")[1:]) {
		if _, ok := headingOf(line); !f.covers(line, 0) && ok {
			out.WriteByte('#')
		}
		out.WriteString(line)
	}
	return out.String() + f.closer()
}

var senderPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`【[\s　]*([^【】]+?)[\s　]*(?:から|より)[^【】]*】`),
		regexp.MustCompile(`(?i)[\[(*]*\bfrom\**[\s　]*[:：][\s　*@]*([\pL\pN\pM_.@/-]+)[\])*]*`),
	}
})

// senderOf splits a heading into who wrote it and the rest. custom, if there is one, is tried first.
func senderOf(heading string, custom *regexp.Regexp) (sender, subject string) {
	const separators = " \t　-–—:：|,、"
	for _, pattern := range append([]*regexp.Regexp{custom}, senderPatterns()...) {
		if pattern == nil {
			continue
		}
		at := pattern.FindStringSubmatchIndex(heading)
		for group := 2; group < len(at); group += 2 {
			if at[group] < at[group+1] {
				rest := strings.TrimRight(heading[:at[0]], separators) + " " + strings.TrimLeft(heading[at[1]:], separators)
				return heading[at[group]:at[group+1]], strings.TrimSpace(rest)
			}
		}
	}
	return "", heading
}
