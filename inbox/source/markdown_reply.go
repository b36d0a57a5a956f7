package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"rouse/inbox"
	"rouse/internal/post"
	"rouse/internal/text"
)

// mark is what the headings of an agent's own entries hold.
func (s *markdown) mark(agent string) string {
	return strings.ReplaceAll(s.Own, "{name}", inbox.ParseAddress(agent).Name)
}

func (s *markdown) isOwn(heading, sender, agent string) bool {
	return s.Own != "" && strings.Contains(strings.ToLower(heading), strings.ToLower(s.mark(agent))) ||
		strings.EqualFold(sender, inbox.ParseAddress(agent).Name)
}

// replyHeading starts with the agent's mark, whoever answers, since that is what keeps the reply from being read as mail.
func (s *markdown) replyHeading(m *inbox.Message) string {
	agent := s.agentOf(m.Route.Address)
	mark, name := s.mark(agent), inbox.ParseAddress(agent).Name
	switch {
	case mark == "":
		mark = "from: " + name
	case strings.HasPrefix(mark, "【") && !strings.Contains(mark, "】"):
		mark = strings.TrimSuffix(mark, "から") + "から】"
	case strings.HasPrefix(mark, "[") && !strings.Contains(mark, "]"):
		mark += "]"
	}
	if !strings.EqualFold(m.From, name) {
		mark += " (written by " + m.From + ")"
	}
	return text.Line(fmt.Sprintf("## %s %s %s", mark, time.Now().Format("2006-01-02 15:04"), m.Subject))
}

// free keeps a reply from landing in the middle of someone's entry, or in a file that is being written out.
func (s *markdown) free(m *inbox.Message) bool {
	const longest = time.Minute // for a file that is never still
	p, err := s.open(m.Route.Address)
	return err != nil || s.waited(p.changed, s.endPatience(p)) || s.waited(m.Created, longest)
}

// reply appends to the file, in its line ends and encoding. It never creates one, which would fight a sync tool.
func (s *markdown) reply(_ context.Context, m *inbox.Message) error {
	path := m.Route.Address
	old, err := readFile(path, largestMarkdown)
	if err != nil {
		return err
	}
	doc, added := parseMarkdown(old), ""
	if !doc.endsWhole && len(old) > 0 {
		added = "\n"
	}
	added += doc.fence.closer() + "\n" + s.replyHeading(m) + "\n\n" + confine(text.Clean(m.Body))
	if bytes.Contains(decode(old), []byte("\r\n")) {
		added = strings.ReplaceAll(added, "\n", "\r\n")
	}
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(old, []byte(mark)) {
			added, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(added) // it can encode any text
		}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	n, err := f.WriteString(added)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil && n > 0 {
		return fmt.Errorf("%w; %w", err, post.ErrUnsure)
	}
	return err
}
