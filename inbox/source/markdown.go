package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rouse/inbox"
)

const (
	largestMarkdown = 64 << 20
	unfinishedFor   = 3 * time.Second  // a last entry that looks cut short waits this long; Obsidian saves every 2 s
	openFenceFor    = 30 * time.Second // and this long inside a fence
	growsFor        = time.Minute      // text added to an entry this soon is the rest of it, and not an edit
	missingFor      = 5 * time.Second  // before it is a problem
)

// markdown reads files in which each "## " heading starts a message. It goes by their contents alone.
type markdown struct {
	*runner
	pattern *regexp.Regexp
	cursor  cursor[shelf]
	pages   map[string]*page
	seed    maphash.Seed
	missing time.Time // since when the file has been
}

// shelf is what is known of a source's files.
type shelf struct {
	Files map[string]ledger `json:"files"`
	Blind bool              `json:"blind,omitempty"` // their folder has never been seen, as with a drive that is not mounted
}

// ledger is what is known of one file.
type ledger struct {
	Records []record `json:"records"`
	Serial  int      `json:"serial"` // how often it has been saved, which gives an entry that is sent again a new id
}

// page is a file as it was last read.
type page struct {
	path    string
	sum     uint64
	changed time.Time
	document
	records []record
	seen    map[likeness]time.Time // since when each entry that is not yet settled has read the same
	settled bool                   // the ledger has it all
}

func newMarkdown(r *runner) *markdown {
	s := &markdown{runner: r, pages: map[string]*page{}, seed: maphash.MakeSeed()}
	if r.Pattern != "" {
		s.pattern = regexp.MustCompile(r.Pattern) // the config has checked it
	}
	return s
}

func (s *markdown) read(context.Context) error {
	if err := s.cursor.load(s.runner); err != nil {
		return err
	}
	paths := s.list()
	slices.Sort(paths)
	maps.DeleteFunc(s.pages, func(path string, _ *page) bool {
		_, listed := slices.BinarySearch(paths, path)
		return !listed
	})
	s.detail = fmt.Sprintf("watching %d file(s)", len(paths))
	var pages []*page
	for _, path := range paths {
		switch p, err := s.open(path); {
		case err == nil:
			pages = append(pages, p)
		case !s.cursor.attached():
			return err // its history must be known before anything can be new
		case !errors.Is(err, fs.ErrNotExist):
			s.problem(err)
		}
	}
	blind := len(expand(filepath.Dir(s.Path))) == 0
	s.noteMissing(blind, len(paths))
	if !s.cursor.attached() || s.cursor.At.Blind && !blind {
		if err := s.attach(pages, blind); err != nil {
			return err
		}
	}
	for _, p := range pages {
		if !p.settled {
			s.problem(s.take(p))
		}
		if p.fence.marks != "" && s.waited(p.changed, openFenceFor) {
			s.problem(fmt.Errorf("%s:%d: this code fence is never closed, so no heading below it is read", p.path, p.fence.line))
		}
	}
	return nil
}

// list returns the source's files, watches them, and reports the sync-conflict copies beside them.
func (s *markdown) list() []string {
	interests := interestsIn(s.Path)
	paths := expand(s.Path)
	for _, path := range paths {
		interests = append(interests, fileInterests(path)...)
		interests = append(interests, interest{filepath.Dir(path), literal(stem(path)) + "[ .-]*"})
	}
	s.hub.files.watch(s.wake, interests...)
	if isPattern(s.Path) {
		paths = expand(s.Path) // what came while the watch was being set
	}
	for _, path := range conflictCopies(paths) {
		if _, err := s.Addressee(s.agentOf(path)); s.To == "" && err == nil && slices.Contains(paths, path) {
			continue
		}
		s.problem(fmt.Errorf("%s looks like a sync-conflict copy, and is not read; move any new entries to the original, then remove it", path))
		paths = slices.DeleteFunc(paths, func(other string) bool { return other == path })
	}
	return paths
}

func (s *markdown) noteMissing(blind bool, files int) {
	// A pattern may match nothing for now, and a file may be waiting for its first entry.
	if _, known := s.cursor.At.Files[s.Path]; files > 0 || !blind && !known {
		s.missing = time.Time{}
		return
	}
	if s.missing = cmp.Or(s.missing, time.Now()); blind && !s.cursor.attached() || s.cursor.At.Blind || s.waited(s.missing, missingFor) {
		s.problem(fmt.Errorf("%s is missing", s.Path))
	}
}

func (s *markdown) open(path string) (*page, error) {
	data, err := readFile(path, largestMarkdown)
	if err != nil {
		return nil, err
	}
	p, sum := s.pages[path], maphash.Bytes(s.seed, data)
	if p == nil {
		p = &page{path: path}
		s.pages[path] = p
	} else if p.sum == sum {
		return p, nil
	}
	p.sum, p.changed, p.document, p.settled = sum, time.Now(), parseMarkdown(data), false
	p.records = make([]record, len(p.entries))
	for i, e := range p.entries {
		p.records[i] = recordOf(e)
	}
	return p, nil
}

// attach takes what the files hold now as history. In a folder that has only just appeared, a file with one entry is new.
func (s *markdown) attach(pages []*page, blind bool) error {
	late, files := s.cursor.At.Blind, map[string]ledger{}
	for _, p := range pages {
		if late && len(p.entries) <= 1 {
			continue
		}
		files[p.path] = ledger{Records: p.records}
		if late {
			note := fmt.Sprintf("%s has appeared with %d entries. They are taken as history, and not as mail.", p.path, len(p.entries))
			if err := s.Tell(p.path+s.cursor.Since.String(), s.Key(), note); err != nil {
				return err
			}
		}
	}
	return s.cursor.move(s.runner, shelf{files, blind})
}

// ledgerOf returns what is known of a file. A new one that starts as another does is that file, renamed or copied.
func (s *markdown) ledgerOf(p *page) ledger {
	if known, ok := s.cursor.At.Files[p.path]; ok || len(p.records) == 0 {
		return known
	}
	for path, other := range s.cursor.At.Files {
		// One entry alone, beside its like, is the same mail for several agents.
		renamed, copied := s.pages[path] == nil, len(p.records) > 1 && s.agentOf(path) == s.agentOf(p.path)
		if (renamed || copied) && slices.ContainsFunc(other.Records, p.records[0].same) {
			return ledger{Records: other.Records}
		}
	}
	return ledger{}
}

// take stores the entries of a file that are new and have settled, then moves the cursor.
func (s *markdown) take(p *page) error {
	known, now := s.ledgerOf(p), time.Now()
	m := match(known.Records, p.entries, p.records, now)
	kept, seen, copies := make([]*record, len(p.entries)), map[likeness]time.Time{}, map[likeness]int{}
	// A file that has lost entries may be halfway through being written out.
	shaky := m.vanished() && !s.waited(p.changed, s.Source.Settle.Duration)
	settled, added := !shaky, false
	var unchanged []*record
	for i, r := range p.records {
		var was *record
		if j := m.of[i]; j >= 0 {
			was = new(known.Records[j])
			if was.Gone, kept[i] = 0, was; was.same(r) {
				unchanged = append(unchanged, was)
				continue
			}
		}
		key := likeness{0, r.Heading, r.Body}
		seen[key] = cmp.Or(p.seen[key], now)
		copies[key]++
		if !s.waited(seen[key], s.patience(p, i)) || shaky {
			settled = false
			continue
		}
		id := fmt.Sprint(p.path, s.cursor.Since.UnixNano(), known.Serial, key, copies[key])
		if err := s.offer(p, p.entries[i], was, &r, id); err != nil {
			s.problem(err)
			settled = false
			continue
		}
		kept[i], added = &r, added || was == nil
	}
	// Once another entry has been written, the writer of an earlier one has finished.
	for _, r := range unchanged {
		if added && r.Size > 0 {
			r.Taken, r.ID = 0, ""
		}
	}
	if p.seen = seen; shaky {
		return nil
	}
	_, listed := s.cursor.At.Files[p.path]
	if records := m.merge(kept, now); !slices.Equal(records, known.Records) || !listed && len(records) > 0 {
		files := map[string]ledger{}
		maps.Copy(files, s.cursor.At.Files)
		files[p.path] = ledger{records, known.Serial + 1}
		if err := s.cursor.move(s.runner, shelf{Files: files}); err != nil {
			return err
		}
	}
	if p.settled = settled; settled {
		p.entries, p.records = nil, nil
	}
	return nil
}

// patience is how long an entry must read the same before it counts as whole.
func (s *markdown) patience(p *page, i int) time.Duration {
	switch {
	case i == len(p.entries)-1:
		return s.endPatience(p)
	case p.entries[i].body == "":
		return max(s.Source.Settle.Duration, unfinishedFor)
	}
	return s.Source.Settle.Duration
}

// endPatience is patience for the end of a file.
func (s *markdown) endPatience(p *page) time.Duration {
	switch {
	case p.fence.marks != "":
		return max(s.Source.Settle.Duration, openFenceFor)
	case p.endsBare || !p.endsWhole:
		return max(s.Source.Settle.Duration, unfinishedFor)
	}
	return s.Source.Settle.Duration
}

// offer stores an entry that is new, or the rest of one that has just been stored, and notes that in its record.
func (s *markdown) offer(p *page, e entry, was, r *record, key string) error {
	agent, body := s.agentOf(p.path), e.body
	sender, subject := senderOf(e.heading, s.pattern)
	switch {
	case s.isOwn(e.heading, sender, agent), body == "" && subject == "":
		if was == nil && body == "" {
			r.Taken = time.Now().UnixMilli() // its body is yet to come
		}
		return nil
	case was == nil:
	case was.Taken == 0 || !was.grewInto(e) || was.Size > 0 && time.Since(time.UnixMilli(was.Taken)) > growsFor:
		return nil
	default:
		if whole, err := s.Extend(was.ID, body); whole || err != nil {
			r.Taken, r.ID = time.Now().UnixMilli(), was.ID
			return err
		}
		if was.Size > 0 {
			subject, body = subject+" (continued)", trimBlank(body[was.Size:])
		}
	}
	to, err := s.addressee(agent)
	if err != nil {
		return fmt.Errorf("%s: %w", p.path, err)
	}
	m := s.message(key, to, sender, subject, cmp.Or(body, subject))
	m.Route = inbox.Route{Source: s.Key(), Address: p.path}
	if err := s.Admit(m); err != nil {
		return fmt.Errorf("%s:%d: %w", p.path, e.line, err)
	}
	if r.Taken = time.Now().UnixMilli(); body == e.body {
		r.ID = m.ID
	}
	return nil
}

// agentOf is whom a file's entries are for: the source's agent, or what the last wildcard stands for, or the file's name.
func (s *markdown) agentOf(path string) string {
	if s.To != "" {
		return s.To
	}
	for pattern, found := s.Path, path; isPattern(pattern); pattern, found = filepath.Dir(pattern), filepath.Dir(found) {
		before, after, ok := strings.Cut(filepath.Base(pattern), "*")
		if ok && (after != "" || found != path) && !isPattern(before+after) {
			return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found), before), after)
		}
	}
	return stem(path)
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
