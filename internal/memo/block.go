package memo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the file whose presence in a working folder turns the guard on.
const FileName = "memo.md"

const (
	pending = "pending"
	done    = "done"
)

var (
	markerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^<!--\s*(/?)codex-memo:(pending|done)\b(.*?)-->$`)
	})
	lineBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\r\n?|\n`) })
)

// block is one turn's record in a memo.
type block struct {
	line           int
	opened, closed string // the state that each marker names; closed is empty if that marker is missing
	session, turn  string
	body           []string
}

func (b block) isPending() bool { return b.opened == pending || b.closed == pending }

func openMarker(state, session, turn string) string {
	return fmt.Sprintf("<!-- codex-memo:%s session=%s turn=%s -->", state, session, turn)
}

func closeMarker(state string) string { return "<!-- /codex-memo:" + state + " -->" }

func pendingBlock(session, turn string, fields []string) string {
	var text strings.Builder
	text.WriteString(openMarker(pending, session, turn) + "\n")
	for _, name := range fields {
		text.WriteString("- " + name + ": " + placeholder + "\n")
	}
	return text.String() + closeMarker(pending) + "\n"
}

// parseBlocks finds the blocks of a memo. A marker counts only on a line of its own, so prose can quote one.
func parseBlocks(data []byte) ([]block, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var blocks []block
	inside := false
	for i, line := range lineBreak().Split(string(data), -1) {
		line = strings.TrimSpace(line)
		marker := markerPattern().FindStringSubmatch(line)
		switch {
		case marker != nil && marker[1] == "":
			blocks = append(blocks, block{
				line: i + 1, opened: strings.ToLower(marker[2]),
				session: attribute(marker[3], "session"), turn: attribute(marker[3], "turn"),
			})
			inside = true
		case inside && marker != nil:
			blocks[len(blocks)-1].closed, inside = strings.ToLower(marker[2]), false
		case inside:
			last := &blocks[len(blocks)-1]
			last.body = append(last.body, line)
		}
	}
	return blocks, nil
}

func attribute(attributes, name string) string {
	for word := range strings.FieldsSeq(attributes) {
		if key, value, _ := strings.Cut(word, "="); strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// readMemo refuses a link to anything but Markdown, since hooks write from outside the agent's sandbox.
func readMemo(path string) ([]byte, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || !strings.EqualFold(filepath.Ext(target), ".md") {
		return nil, fmt.Errorf("%s is neither a plain file nor a link to a .md file", path)
	}
	return os.ReadFile(target)
}

func readBlocks(path string) ([]block, error) {
	data, err := readMemo(path)
	if err != nil {
		return nil, err
	}
	return parseBlocks(data)
}

// appendBlock is the only write to a memo. Agents edit the file without any lock,
// so it is one O_APPEND write: a rewrite could undo their edits.
func appendBlock(path, text string) error {
	data, err := readMemo(path)
	if err != nil {
		return err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	if len(data) > 0 {
		text = "\n" + text
		if !bytes.HasSuffix(data, []byte("\n")) {
			text = "\n" + text
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(withLineEndsOf(data, text))
	return errors.Join(err, file.Close())
}

func withLineEndsOf(file []byte, text string) string {
	if bytes.Contains(file, []byte("\r\n")) {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}
