package session

import (
	"slices"
)

// clip keeps the first and the last limit bytes that are written to it.
type clip struct {
	limit      int
	head, tail []byte
	cut        bool
}

func (c *clip) Write(p []byte) (int, error) {
	n := min(len(p), c.limit-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if over := len(c.tail) - c.limit; over > 0 {
		c.tail, c.cut = c.tail[over:], true
	}
	return len(p), nil
}

func (c *clip) Bytes() []byte {
	if c.cut {
		return slices.Concat(c.head, []byte("\n[…]\n"), c.tail)
	}
	return slices.Concat(c.head, c.tail)
}
