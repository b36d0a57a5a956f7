package profiles

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// record picks out a JSON object by its fields, and names the fields that hold its text.
type record struct {
	When map[string]pattern `toml:"when"`
	Text []string           `toml:"text"`
}

// records are alternatives.
type records []record

// find returns the text of the first record that matches.
func (rs records) find(n *node) (text []string, found bool) {
	for _, r := range rs {
		if !r.matches(n) {
			continue
		}
		for _, path := range r.Text {
			text = append(text, n.strings(path, false)...)
		}
		return text, true
	}
	return nil, false
}

func (rs records) has(n *node) bool {
	return slices.ContainsFunc(rs, func(r record) bool { return r.matches(n) })
}

func (rs records) text(n *node) string {
	text, _ := rs.find(n)
	return strings.Join(text, "\n")
}

// matches reads a missing field as the empty string.
func (r *record) matches(n *node) bool {
	for path, p := range r.When {
		values := n.strings(path, true)
		if len(values) == 0 {
			values = []string{""}
		}
		if !slices.ContainsFunc(values, p.matches) {
			return false
		}
	}
	return true
}

// node is a JSON value that is decoded only as far as it is asked about, since most lines of a transcript are large and of no interest.
type node struct {
	raw     []byte
	decoded bool
	fields  map[string]*node
	items   []*node
}

func (n *node) UnmarshalJSON(data []byte) error {
	n.raw = bytes.Clone(data)
	return nil
}

// strings returns the strings at a dotted path, which passes through every item of an array.
// With others, numbers, booleans and objects are given as their JSON.
func (n *node) strings(path string, others bool) []string {
	if n == nil {
		return nil
	}
	raw := bytes.TrimSpace(n.raw)
	switch {
	case bytes.HasPrefix(raw, []byte("[")):
		if !n.decoded {
			n.decoded, _ = true, json.Unmarshal(raw, &n.items)
		}
		var all []string
		for _, item := range n.items {
			all = append(all, item.strings(path, others)...)
		}
		return all
	case path != "":
		if !n.decoded {
			n.decoded, _ = true, json.Unmarshal(raw, &n.fields)
		}
		name, rest, _ := strings.Cut(path, ".")
		return n.fields[name].strings(rest, others)
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return []string{text}
	}
	if others {
		return []string{string(raw)}
	}
	return nil
}
