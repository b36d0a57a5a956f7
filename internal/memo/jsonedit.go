package memo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// node is a JSON value with its place in the file, so that an edit can leave every other byte alone.
type node struct {
	key              string
	from, start, end int // from is where its key starts, or start if it has none
	token            json.Token
	parent           *node
	children         []*node
}

const (
	jsonSpace = " \t\r\n"
	bom       = "\xef\xbb\xbf"
)

func parseJSON(data []byte) (*node, error) {
	if bytes.HasPrefix(data, []byte(bom)) {
		data = slices.Concat([]byte("   "), data[len(bom):])
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return parseNode(decoder, data, nil)
}

func parseNode(decoder *json.Decoder, data []byte, parent *node) (*node, error) {
	next := func() int { return len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], jsonSpace+",:")) }
	n := &node{parent: parent, from: next()}
	if parent != nil && parent.isObject() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		n.key, _ = key.(string)
	}
	n.start = next()
	var err error
	if n.token, err = decoder.Token(); err != nil {
		return nil, err
	}
	if n.isObject() || n.isArray() {
		for decoder.More() {
			child, err := parseNode(decoder, data, n)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
		_, err = decoder.Token()
	}
	n.end = int(decoder.InputOffset())
	return n, err
}

func (n *node) isObject() bool { return n.token == json.Delim('{') }
func (n *node) isArray() bool  { return n.token == json.Delim('[') }

// get returns the last member called key, as JSON readers do. It is nil for a nil node.
func (n *node) get(key string) *node {
	for _, child := range slices.Backward(n.items()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	text, _ := n.token.(string)
	return text
}

func splice(data []byte, from, to int, text string) []byte {
	return slices.Concat(data[:from], []byte(text), data[to:])
}

// add appends child, which is indented JSON, to n. In an empty n it touches the opening bracket,
// which tells cut that n was there before and must stay.
func (n *node) add(data []byte, child string) []byte {
	at, lead := n.start+1, ""
	if len(n.children) > 0 {
		last := n.children[len(n.children)-1]
		at, lead = last.end, ","+string(data[len(bytes.TrimRight(data[:last.from], jsonSpace)):last.from])
	}
	line := data[bytes.LastIndexByte(data[:at], '\n')+1 : at]
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	return splice(data, at, at, lead+strings.ReplaceAll(child, "\n", withLineEndsOf(data, "\n")+string(indent)))
}

// cut undoes add: it removes n and the containers that were made for it. Nil means that nothing is left.
func (n *node) cut(data []byte) []byte {
	if n.parent == nil {
		return nil
	}
	siblings := n.parent.children
	switch i := slices.Index(siblings, n); {
	case i > 0:
		return splice(data, siblings[i-1].end, n.end, "")
	case len(siblings) > 1:
		return splice(data, n.from, siblings[1].from, "")
	case n.from == n.parent.start+1:
		return splice(data, n.from, n.end, "")
	}
	return n.parent.cut(data)
}

// enclose puts child, indented, between a pair of brackets.
func enclose(open, child, closing string) string {
	return open + "\n  " + strings.ReplaceAll(child, "\n", "\n  ") + "\n" + closing
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
