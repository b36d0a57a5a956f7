package learn

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"rouse/profiles"
)

// learnedPrefix marks the rules that the next lesson replaces.
const learnedPrefix = "learned-"

// Until it is known what a CLI acts on, the two sigils that others act on are kept from doing so.
const cautiousEscapes = `
# In some CLIs "@path" attaches a file and "$name" loads a skill. Remove what this one does not need.
[[escapes]]
text = "@"
with = '\@'
left = '\A(?:[^\\]|\z)'
unless = '\A(?:\s|\z)'

[[escapes]]
text = "$"
with = '$\'
right = '\A[\d_-]*[A-Za-z]'
`

// document is a profile's text, cut into its top-level keys and tables, each with the comments above it.
type document []block

type block struct {
	key, text string
	table     bool
}

func newDocument(l *Lesson) document {
	if l.Base != nil {
		return split(bytes.ReplaceAll(bytes.TrimPrefix(l.Base.Source, []byte("\uFEFF")), []byte("\r\n"), []byte("\n")))
	}
	return split(fmt.Appendf(nil, "format = %d\n\n[program]\nname = %s\n%s", profiles.Format, quote(l.Program), cautiousEscapes))
}

func split(source []byte) (doc document) {
	var parser unstable.Parser
	parser.Reset(source)
	start := 0
	for parser.NextExpression() {
		e := parser.Expression()
		table := e.Kind != unstable.KeyValue
		if !table && len(doc) > 0 && doc[len(doc)-1].table {
			continue
		}
		key := e.Key()
		key.Next()
		if len(doc) > 0 {
			end := blockStart(source[:key.Node().Raw.Offset])
			doc[len(doc)-1].text, start = string(source[start:end]), end
		}
		doc = append(doc, block{key: strings.ToLower(string(key.Node().Data)), table: table})
	}
	doc[len(doc)-1].text = string(source[start:]) + "\n"
	return doc
}

// blockStart returns the start of the last line of before, or of the comments directly above it.
func blockStart(before []byte) int {
	start := bytes.LastIndexByte(before, '\n') + 1
	for start > 0 {
		above := bytes.LastIndexByte(before[:start-1], '\n') + 1
		if before[above] != '#' {
			break
		}
		start = above
	}
	return start
}

// text returns the tables with this key.
func (doc document) text(key string) (text string) {
	for _, b := range doc {
		if b.key == key && b.table {
			text += spaced(b.text)
		}
	}
	return text
}

func spaced(text string) string { return "\n" + strings.TrimSpace(text) + "\n" }

// oldRule is a rule that somebody wrote.
type oldRule struct {
	Name    string
	State   profiles.State
	Submits bool
	text    string
}

func (doc document) rules() (rules []oldRule) {
	var texts []string
	for _, b := range doc {
		if b.key != "rules" || !b.table {
			continue
		}
		if subTable := regexp.MustCompile(`(?im)^\s*\[+\s*rules\s*\.`); subTable.MatchString(b.text) {
			texts[len(texts)-1] += spaced(b.text)
		} else {
			texts = append(texts, spaced(b.text))
		}
	}
	for _, text := range texts {
		var parsed struct{ Rules []oldRule }
		if toml.Unmarshal([]byte(text), &parsed) == nil && len(parsed.Rules) == 1 && !strings.HasPrefix(parsed.Rules[0].Name, learnedPrefix) {
			r := parsed.Rules[0]
			r.text = text
			r.State, _ = profiles.ParseState(string(r.State)) // It has loaded before.
			rules = append(rules, r)
		}
	}
	return rules
}

// source is the old profile with a new input, rules and paste.
func (d *learner) source() []byte {
	var keys, tables strings.Builder
	for _, b := range d.base {
		switch {
		case slices.Contains([]string{"checked", "input", "rules", "paste"}, b.key):
		case b.table:
			tables.WriteString(spaced(b.text))
		default:
			keys.WriteString(strings.TrimSpace(b.text) + "\n")
		}
	}
	if d.Version != "" {
		fmt.Fprintf(&keys, "checked = [%s]\n", quote(d.Version))
	}
	rules := strings.Join(slices.Concat(d.holding, []string{textRule().String()}, d.idle), "")
	return []byte(keys.String() + d.input.String() + rules + d.paste.String() + tables.String())
}

// rule is a rule that was derived. Its conditions are TOML.
type rule struct {
	name      string
	state     profiles.State
	more      string
	when, any []string
}

func (r rule) String() string {
	text := fmt.Sprintf("\n[[rules]]\nname = %q\nstate = %q\n%s", r.name, r.state, r.more)
	for i, conditions := range [][]string{r.when, r.any} {
		if len(conditions) > 0 {
			text += fmt.Sprintf("%s = [\n  %s,\n]\n", []string{"when", "any"}[i], strings.Join(conditions, ",\n  "))
		}
	}
	return text
}

func is(fact string) string  { return fmt.Sprintf("{ is = %q }", fact) }
func not(fact string) string { return fmt.Sprintf("{ not = %q }", fact) }

func fact(name string, holds bool) string {
	if holds {
		return is(name)
	}
	return not(name)
}

// place is a region, or its last rows.
type place struct {
	region string
	last   int
}

func (p place) has(pattern string) string   { return p.condition("has", pattern) }
func (p place) lacks(pattern string) string { return p.condition("lacks", pattern) }

func (p place) condition(test, pattern string) string {
	last := ""
	if p.last > 0 {
		last = fmt.Sprintf("last = %d, ", p.last)
	}
	return fmt.Sprintf("{ in = %q, %s%s = %s }", p.region, last, test, quote(pattern))
}

func quote(text string) string {
	data, _ := toml.Marshal(map[string]string{"v": text})
	return strings.TrimSpace(strings.TrimPrefix(string(data), "v = "))
}

// literal returns a pattern for text, in which any number stands for every number.
func literal(text string) string {
	var pattern strings.Builder
	for _, r := range regexp.MustCompile(`\d+`).ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`) {
		if unicode.IsPrint(r) {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		}
	}
	return pattern.String()
}
