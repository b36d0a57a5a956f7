package learn

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rouse/profiles"
	"rouse/screen"
)

// A lesson shows one turn and one dialog. These are the words that CLIs at large use for the ones that it does not show.
const (
	interruptHint = `(?i)\b(?:esc|escape|ctrl.c)\b.{0,12}\b(?:interrupt|cancel|stop|abort)`
	keyHint       = `(?i)\b(?:esc|enter|tab)\s+(?:to\s+)?(?:back|cancel|close|confirm|continue|dismiss|select|submit)|[\[(]y/n`
	menuRow       = `^[ │┃]+[❯›>●»] +\d+[.)] |^[❯›>»] \d+[.)] `
	surveyRow     = `\b\w: Dismiss\b|^ *\[?1[:\]] \S.* {2}\[?2[:\]] \S|^[ │┃]+[❯›] \d+[.)] `
	helpPanel     = `^ ?(?:Keyboard s|S)hortcuts\b`
	limitNotice   = `(?i)you.ve\s+(?:hit|reached)\s+your|\blimit\s+reached|quota\s+exceeded|exhausted\s+your|status:\s+429|\(429\)|try\s+again\s+at\s+\d`
	footerHint    = `(?i)^(?:ready|idle|shortcuts|commands|help|send)$`
)

// settle is long because a lesson cannot show every moment at which a turn looks idle.
const settle = "1500ms"

var (
	nearInput = place{"above", 3}
	title     = place{region: "title"}
)

func textRule() rule {
	return rule{name: learnedPrefix + "text", state: profiles.Draft, more: "submits = true\n", when: []string{is("focused"), not("empty")}}
}

// findRules makes idle need positive evidence, and gives each other state the marks that were seen only in it.
func (d *learner) findRules() error {
	d.keepOldHoldingRules()
	marks, err := d.busyMarks()
	if err != nil {
		return err
	}
	d.hold("dialog", profiles.Dialog, []string{not("focused")}, place{"screen", 14}.has(menuRow), place{"screen", 4}.has(keyHint))
	d.hold("turn", profiles.Busy, nil, marks...)
	if len(d.base.rules()) == 0 {
		d.hold("survey", profiles.Dialog, nil, d.neverCalm(d.overInput(4).has(surveyRow), d.overInput(10).has(helpPanel), d.input.footer.has(`(?i)\besc\b`))...)
		d.hold("limit", profiles.Limited, nil, d.neverCalm(d.overInput(6).has(limitNotice), d.input.footer.has(limitNotice))...)
	}
	d.idle = []string{rule{name: learnedPrefix + "idle", state: profiles.Idle, more: fmt.Sprintf("settle = %q\n", settle), when: d.idleEvidence()}.String()}
	for _, s := range d.Dialog {
		if state := d.reader().Read(s).State; state != profiles.Dialog && !d.separate(s, profiles.Dialog) && state == profiles.Idle {
			return errors.New("the samples do not separate: nothing tells the dialog from an idle screen. Was it still open?")
		}
	}
	return nil
}

// overInput is the last n rows of the conversation, and the rows that always stand between it and the input.
func (d *learner) overInput(n int) place {
	p := d.try()
	first, last := p.Region(d.Idle[0], "above"), p.Region(d.Idle[len(d.Idle)-1], "above")
	fixed := 0
	for fixed < min(len(first), len(last), 5) && first[len(first)-1-fixed] == last[len(last)-1-fixed] {
		fixed++
	}
	return place{"above", fixed + n}
}

// hold adds a rule that keeps mail back if any of its marks is there.
func (d *learner) hold(name string, state profiles.State, when []string, marks ...string) {
	if len(marks) > 0 {
		d.holding = append(d.holding, rule{name: learnedPrefix + name, state: state, when: when, any: marks}.String())
	}
}

// reader is the profile as it stands, which finds nothing idle but by its own rules.
func (d *learner) reader() *profiles.Profile {
	rest := rule{name: "rest", state: profiles.Unknown, any: []string{is("input"), not("input")}}
	return d.try(slices.Concat(d.holding, []string{textRule().String()}, d.idle, []string{rest.String()})...)
}

// keepOldHoldingRules keeps what the old profile knew of limits, dialogs and the like, where the lesson does not contradict it.
func (d *learner) keepOldHoldingRules() {
	frames := d.frames()
	for _, r := range d.base.rules() {
		p := d.try(r.text)
		matches := func(s *screen.Screen) bool { return p.Explain(s)[0].Matched }
		if r.State != profiles.Idle && !r.Submits && !slices.ContainsFunc(d.calm(), matches) &&
			!slices.ContainsFunc(frames, func(f frame) bool { return f.state != r.State && matches(f.Screen) }) {
			d.holding = append(d.holding, r.text)
		}
	}
}

// neverCalm returns those of the conditions that hold on no calm screen.
func (d *learner) neverCalm(conditions ...string) []string {
	return slices.DeleteFunc(conditions, func(c string) bool { return d.count(c, d.calm()...) > 0 })
}

// busyMarks returns every sign of a turn that was seen in one and never outside it. A CLI may show only some at a time.
func (d *learner) busyMarks() ([]string, error) {
	candidates := []string{d.input.footer.has(interruptHint), nearInput.has(interruptHint), title.has(d.strangeTitle())}
	for _, word := range d.stableWords(d.input.footer, d.Busy) {
		if !d.saidWhenCalm(word) {
			candidates = append(candidates, d.input.footer.has(wordPattern(word)))
		}
	}
	if plain := `{ in = "prompt", has = '^ *\S', style = ["plain"] }`; d.count(plain, d.Idle...) == len(d.Idle) {
		candidates = append(candidates, `{ in = "prompt", has = '^ *\S', style = ["dim", "coloured"] }`)
	}
	marks := slices.DeleteFunc(d.neverCalm(candidates...), func(c string) bool { return d.count(c, d.Busy...) == 0 })
	unmarked := func(s *screen.Screen) bool {
		return !slices.ContainsFunc(marks, func(c string) bool { return d.count(c, s) > 0 })
	}
	if slices.ContainsFunc(d.Busy, unmarked) {
		// Above the input is the conversation, where only a row that shows progress can be trusted.
		progress := `(?:…|\.\.\.|\b\d+s\b)`
		status := []string{nearInput.has(`^ *[` + braille + `] `)}
		for _, word := range d.stableWords(nearInput, d.Busy) {
			if !d.saidWhenCalm(word) {
				status = append(status, nearInput.has(wordPattern(word)+".*"+progress))
			}
		}
		marks = append(marks, slices.DeleteFunc(d.neverCalm(status...), func(c string) bool { return d.count(c, d.Busy...) < len(d.Busy) })...)
	}
	if d.count(is("empty"), slices.DeleteFunc(slices.Clone(d.Busy), func(s *screen.Screen) bool { return !unmarked(s) })...) > 0 {
		return nil, errors.New("the samples do not separate: nothing in the footer, the title or just above the input tells the turn from an idle screen. " +
			"If the turn had ended, try again with a longer one")
	}
	if len(marks) == 0 {
		d.Limits = append(d.Limits, "A turn has no mark of its own. Mail waits during one, but a long one may leave its message uncertain.")
	}
	for _, mark := range marks {
		d.Found = append(d.Found, "a turn shows "+mark)
	}
	return marks, nil
}

// strangeTitle matches a title that starts with a symbol which no calm one starts with. A title that
// names the task may start with any word, punctuation or emoji.
func (d *learner) strangeTitle() string {
	usual := ""
	for _, s := range d.calm() {
		first, _ := utf8.DecodeRuneInString(s.Title)
		if glyph := fmt.Sprintf(`\x{%x}`, first); s.Title != "" && !unicode.IsLetter(first) && !unicode.IsDigit(first) && !strings.Contains(usual, glyph) {
			usual += glyph
		}
	}
	return `\A[^\x00-\x7f\pL\pN\pP\x{10000}-\x{10ffff}` + usual + `] `
}

// idleEvidence is what every idle screen had, and a state that the lesson did not show would be likely to lack.
func (d *learner) idleEvidence() []string {
	first, footer, p := d.Idle[0], d.input.footer, d.try()
	candidates := []string{is("input"), is("empty"), fact("cursor", first.CursorVisible), fact("alternate", first.Alternate)}
	// An input that always shows the same placeholder holds white space when it does not.
	if !slices.ContainsFunc(d.Idle, func(s *screen.Screen) bool { return !slices.Equal(p.Region(s, "prompt"), p.Region(first, "prompt")) }) {
		candidates = append(candidates, is("ghost"))
	}
	if !d.input.Open {
		rows := 0
		for _, s := range d.Idle {
			rows = max(rows, len(p.Region(s, "below")))
		}
		// A panel that opens under the input makes the footer taller.
		below := place{region: "below"}
		candidates = append(candidates, below.has(`\S`), below.lacks(fmt.Sprintf(`(?:.*\n){%d}`, min(rows+1, 999))))
		// A CLI that is still starting has yet to name its folder.
		candidates = append(candidates, footer.has(`(?:^| )[~/][\w./]`))
		if word := d.idleWord(); word != "" {
			candidates = append(candidates, footer.has(wordPattern(word)))
			d.Found = append(d.Found, fmt.Sprintf("when idle, the footer says %q", word))
		}
	}
	return slices.DeleteFunc(candidates, func(c string) bool { return c != is("empty") && d.count(c, d.Idle...) < len(d.Idle) })
}

// idleWord picks from the idle footer a word that is a hint, or else one that a turn replaces. Others may name a model or a mode.
func (d *learner) idleWord() string {
	words := d.stableWords(d.input.footer, d.Idle)
	for _, good := range []func(string) bool{
		regexp.MustCompile(footerHint).MatchString,
		func(word string) bool { return d.count(d.input.footer.has(wordPattern(word)), d.Busy...) == 0 },
	} {
		if i := slices.IndexFunc(words, good); i >= 0 {
			return words[i]
		}
	}
	return ""
}

// stableWords returns the words that every screen has in a place, but for those of paths, ids and the folder's name.
func (d *learner) stableWords(at place, screens []*screen.Screen) (stable []string) {
	p := d.try()
	for i, s := range screens {
		words := wordsIn(strings.Join(at.rows(p, s), " "))
		if i == 0 {
			stable = words
		}
		stable = slices.DeleteFunc(slices.Clone(stable), func(word string) bool { return !slices.Contains(words, word) || strings.Contains(d.Dir, word) })
	}
	return stable
}

func (at place) rows(p *profiles.Profile, s *screen.Screen) []string {
	rows := p.Region(s, at.region)
	if at.last > 0 {
		rows = rows[max(len(rows)-at.last, 0):]
	}
	return rows
}

func wordsIn(text string) (words []string) {
	for field := range strings.FieldsSeq(text) {
		word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '/' })
		if len(word) > 2 && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func wordPattern(word string) string { return `(?:^|\PL)` + word + `(?:\PL|$)` }

// saidWhenCalm reports whether a word may be a part of the conversation.
func (d *learner) saidWhenCalm(word string) bool {
	return d.count(place{region: "screen"}.has(wordPattern(word)), slices.Concat(d.Idle, d.Draft)...) > 0
}

// separate adds a rule for one screen, from the words nearest its bottom that no calm screen has there.
func (d *learner) separate(s *screen.Screen, state profiles.State) bool {
	const phraseWords = 4
	p := d.try()
	for _, at := range []place{d.input.footer, nearInput, {"screen", 16}, title} {
		for _, row := range slices.Backward(at.rows(p, s)) {
			fields := strings.Fields(strings.TrimFunc(row, func(r rune) bool { return isLine(r) || unicode.IsSpace(r) }))
			for ; len(wordsIn(strings.Join(fields, " "))) > 0; fields = fields[1:] {
				phrase := strings.Join(fields[:min(phraseWords, len(fields))], " ")
				mark := at.has(strings.ReplaceAll(literal(phrase), " ", `[ \x{a0}]+`))
				if len(wordsIn(phrase)) > 0 && len(d.neverCalm(mark)) > 0 && d.count(mark, s) > 0 {
					d.hold(fmt.Sprint(state, "-", len(d.holding)+1), state, []string{fact("focused", d.count(is("focused"), s) > 0)}, mark)
					return true
				}
			}
		}
	}
	return false
}

// fitKnown adds a rule for each recorded sample that would be wrongly idle.
func (d *learner) fitKnown() error {
	for _, m := range d.reader().Check(d.Known) {
		if m.Unsafe() && d.reader().Read(m.Screen).State == profiles.Idle && !d.separate(m.Screen, m.Want) {
			return fmt.Errorf("the samples do not separate: nothing tells the %s sample %s from what you showed as idle", m.Want, m.Path)
		}
	}
	return nil
}
