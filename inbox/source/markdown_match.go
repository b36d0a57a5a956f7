package source

import (
	"hash/fnv"
	"io"
	"strings"
	"time"
)

const (
	comesBackWithin = 10 * time.Minute // after this, a lone entry that returns has been sent again
	rememberGone    = 30 * 24 * time.Hour
)

// record is what is kept of an entry: enough to know it again, moved or edited, and none of its text.
type record struct {
	Heading uint64 `json:"h"`
	Body    uint64 `json:"b"`
	First   uint64 `json:"f"` // its body's first line
	Last    uint64 `json:"l"`
	Size    int    `json:"n"`
	Gone    int64  `json:"gone,omitempty"`  // when it left the file, in Unix milliseconds
	Taken   int64  `json:"taken,omitempty"` // when it became mail, if it has not been edited since
	ID      string `json:"id,omitempty"`    // of that mail, while the mail holds all of it
}

func hashOf(s string) uint64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, s) // a hash takes anything
	return h.Sum64()
}

// recordOf ignores the spacing within a heading and the end lines, so that an entry is known after a formatter has been over it.
func recordOf(e entry) record {
	first, _, _ := strings.Cut(e.body, "\n")
	last := e.body[strings.LastIndexByte(e.body, '\n')+1:]
	squeezed := func(s string) uint64 { return hashOf(strings.Join(strings.Fields(s), " ")) }
	return record{Heading: squeezed(e.heading), Body: hashOf(e.body), First: squeezed(first), Last: squeezed(last), Size: len(e.body)}
}

func (r record) same(other record) bool { return r.Heading == other.Heading && r.Body == other.Body }

// grewInto reports whether e has the body that r had, and then more.
func (r record) grewInto(e entry) bool {
	return len(e.body) > r.Size && hashOf(e.body[:r.Size]) == r.Body
}

// matching pairs a file's entries with the records of the last reading. It takes linear time.
type matching struct {
	known, now []record
	entries    []entry
	of         []int  // for each entry its record, or -1 if it is new
	used       []bool // for each record
}

// likeness is what two entries must share to be paired.
type likeness struct {
	gap  int
	a, b uint64
}

// match pairs unchanged entries wherever they are. A changed one is an edit only of a record that has vanished from
// the same gap between unchanged ones, so that mail is not lost to an old entry with an equal heading.
func match(known []record, entries []entry, now []record, at time.Time) *matching {
	m := &matching{known: known, now: now, entries: entries, of: make([]int, len(now)), used: make([]bool, len(known))}
	for i := range m.of {
		m.of[i] = -1
	}
	m.pairEnds()
	live := func(r record) bool { return r.Gone == 0 }
	whole := func(r record, _ int) likeness { return likeness{0, r.Heading, r.Body} }
	m.pair(live, whole, nil)
	m.pair(func(r record) bool { return !live(r) }, whole, nil)

	// Entries that left together and return together are a file that was away, and may have been edited meanwhile.
	returned := map[int64]int{}
	for j, r := range known {
		if m.used[j] {
			returned[r.Gone]++
		}
	}
	for i, j := range m.of {
		if j >= 0 && !live(known[j]) && returned[known[j].Gone] == 1 && at.Sub(time.UnixMilli(known[j].Gone)) > comesBackWithin {
			m.of[i], m.used[j], returned[known[j].Gone] = -1, false, 0
		}
	}
	editable := func(r record) bool { return live(r) || returned[r.Gone] > 0 }
	worded := func(r record) bool { return editable(r) && r.Size > 0 }
	m.pair(worded, func(r record, _ int) likeness { return likeness{0, r.Body, 0} }, nil)
	m.pair(editable, func(r record, gap int) likeness { return likeness{gap, r.Heading, r.First} }, nil)
	m.pair(editable, func(r record, gap int) likeness { return likeness{gap, r.Heading, r.Last} }, nil)
	m.pair(worded, func(r record, gap int) likeness { return likeness{gap, r.First, 0} }, record.grewInto)
	m.pair(editable, func(r record, gap int) likeness { return likeness{gap, r.Heading, 0} }, nil)
	return m
}

// pairEnds pairs what is unchanged at the top and at the bottom, which tells identical entries apart by their place.
func (m *matching) pairEnds() {
	for _, end := range []struct{ i, j, step int }{{0, 0, 1}, {len(m.now) - 1, len(m.known) - 1, -1}} {
		for i, j := end.i, end.j; i >= 0 && j >= 0 && i < len(m.now) && j < len(m.known); j += end.step {
			if m.known[j].Gone != 0 {
				continue
			}
			if m.of[i] >= 0 || m.used[j] || !m.known[j].same(m.now[i]) {
				break
			}
			m.of[i], m.used[j] = j, true
			i += end.step
		}
	}
}

// pair gives each unpaired entry the first unused record that is eligible, alike and, if there is that test, fits.
// A gap is named by the paired record before it.
func (m *matching) pair(eligible func(record) bool, like func(r record, gap int) likeness, fits func(record, entry) bool) {
	free, gap := map[likeness][]int{}, -1
	for j, r := range m.known {
		if m.used[j] {
			gap = j
		} else if eligible(r) {
			free[like(r, gap)] = append(free[like(r, gap)], j)
		}
	}
	gap = -1
	for i, j := range m.of {
		if j >= 0 {
			gap = j
			continue
		}
		key := like(m.now[i], gap)
		if queue := free[key]; len(queue) > 0 && (fits == nil || fits(m.known[queue[0]], m.entries[i])) {
			m.of[i], m.used[queue[0]], free[key] = queue[0], true, queue[1:]
		}
	}
}

// vanished reports whether an entry of the last reading is no longer there.
func (m *matching) vanished() bool {
	for j, r := range m.known {
		if !m.used[j] && r.Gone == 0 {
			return true
		}
	}
	return false
}

// merge returns the records to keep: kept, which has one or none for each entry, with those that have gone in their old places.
func (m *matching) merge(kept []*record, at time.Time) []record {
	all := make([]record, 0, len(kept))
	goneAfter := func(j int) {
		for j++; j < len(m.known) && !m.used[j]; j++ {
			r := m.known[j]
			if r.Gone == 0 {
				r.Gone = at.UnixMilli()
			}
			if at.Sub(time.UnixMilli(r.Gone)) < rememberGone {
				all = append(all, r)
			}
		}
	}
	goneAfter(-1)
	for i, r := range kept {
		if r != nil {
			all = append(all, *r)
		}
		if m.of[i] >= 0 {
			goneAfter(m.of[i])
		}
	}
	return all
}
