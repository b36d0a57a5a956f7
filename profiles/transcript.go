package profiles

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File times come from a coarser clock than time.Now.
const fileTimeSlack = 2 * time.Second

type transcriptSpec struct {
	File     string  `toml:"file"`
	Wrapper  pattern `toml:"wrapper"`
	ID       records `toml:"id"`
	Side     records `toml:"side"`
	Prompt   records `toml:"prompt"`
	Progress records `toml:"progress"`
	Ended    records `toml:"ended"`
	Failed   records `toml:"failed"`
	Awaiting records `toml:"awaiting"`
	Answered records `toml:"answered"`
	Stopped  records `toml:"stopped"`
}

// Turn is what a transcript says of one prompt.
type Turn struct {
	Prompted bool // A user prompt holds the marker.
	Ended    bool
	Ending   Ending
	Error    string // The API error's text.
	Limited  bool
}

// Transcript returns the file of a conversation. ok is false until that holds a prompt.
func (p *Profile) Transcript(id string, env []string) (path string, ok bool) {
	if !p.validID(id) {
		return "", false
	}
	for _, path = range p.transcripts(id, env) {
		_ = eachLine(path, 0, func(n *node) bool {
			ok = p.spec.Transcript.Prompt.has(n)
			return !ok
		})
		if ok {
			break
		}
	}
	return path, ok
}

// Resumable reports whether a conversation has had a turn. Of a CLI with no transcripts, an id that it gave is taken to.
func (p *Profile) Resumable(id string, env []string) bool {
	if p.spec.Transcript.File == "" {
		return p.validID(id) && !p.NamesConversation()
	}
	_, ok := p.Transcript(id, env)
	return ok
}

// Search returns the conversation, changed since then, in which a user prompt starts with marker.
// A fork copies earlier prompts, so more than one may; then it returns "".
func (p *Profile) Search(marker string, since time.Time, env []string) (id string) {
	spec := &p.spec.Transcript
	for _, path := range p.transcripts("*", env) {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(since.Add(-fileTimeSlack)) {
			continue
		}
		found := false
		_ = eachLine(path, 0, func(n *node) bool {
			if mayHold(n, marker) {
				text := spec.Prompt.text(n)
				if spec.Wrapper.Regexp != nil {
					text = spec.Wrapper.ReplaceAllString(text, "")
				}
				found = strings.HasPrefix(strings.TrimSpace(text), marker)
			}
			return !found
		})
		if !found || p.sideConversation(path) {
			continue
		}
		if id != "" {
			return ""
		}
		id = p.idOf(path)
	}
	return id
}

// Turn follows the prompt that holds marker, reading from offset. If the CLI goes on by itself after an error,
// the turn is open again.
func (p *Profile) Turn(path string, offset int64, marker string) (Turn, error) {
	spec := &p.spec.Transcript
	var t Turn
	err := eachLine(path, offset, func(n *node) bool {
		if !t.Prompted {
			if mayHold(n, marker) {
				text, ok := spec.Prompt.find(n)
				t.Prompted = ok && strings.Contains(strings.Join(text, "\n"), marker)
			}
			return true
		}
		switch {
		case spec.Failed.has(n):
			cause := cmp.Or(spec.Failed.text(n), "the turn failed")
			t = Turn{Prompted: true, Ended: true, Ending: EndedError, Error: cause, Limited: p.spec.Limit.Error.matches(cause)}
		case spec.Stopped.has(n):
			t = Turn{Prompted: true, Ended: true, Ending: EndedByPerson}
		case spec.Prompt.has(n):
			return !t.Ended
		default:
			if spec.Progress.has(n) {
				t = Turn{Prompted: true}
			}
			t.Ended = t.Ended || spec.Ended.has(n)
		}
		return !t.Ended || t.Ending == EndedError
	})
	return t, err
}

// RecordsEnds reports whether the CLI's transcripts say when a turn has ended.
func (p *Profile) RecordsEnds() bool { return len(p.spec.Transcript.Ended) > 0 }

// Ends reports whether the end of a turn has been written to a transcript at or after offset.
func (p *Profile) Ends(path string, offset int64) (ends bool) {
	_ = eachLine(path, offset, func(n *node) bool {
		ends = p.spec.Transcript.Ended.has(n) || p.spec.Transcript.Failed.has(n) || p.spec.Transcript.Stopped.has(n)
		return !ends
	})
	return ends
}

// MidTurn reports whether the transcript that a process has open ends with the model yet to answer.
// One that has not been written since the process began is that of a turn which a crash cut short.
func (p *Profile) MidTurn(pid int, env []string, began time.Time) (mid bool) {
	const tail = 1 << 20
	spec := &p.spec.Transcript
	for _, path := range p.transcripts(p.Conversation(pid, env), env) {
		info, err := os.Stat(path)
		if err != nil || info.ModTime().Before(began) {
			continue
		}
		_ = eachLine(path, max(info.Size()-tail, 0), func(n *node) bool {
			if mid {
				mid = !slices.ContainsFunc([]records{spec.Answered, spec.Ended, spec.Failed, spec.Stopped}, func(rs records) bool { return rs.has(n) })
			} else {
				mid = spec.Prompt.has(n) || spec.Awaiting.has(n)
			}
			return true
		})
	}
	return mid
}

// mayHold spares decoding a line that lacks the marker, as far as JSON writes that unescaped.
func mayHold(n *node, marker string) bool {
	if end := strings.IndexFunc(marker, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&`, r) }); end >= 0 {
		marker = marker[:end]
	}
	return bytes.Contains(n.raw, []byte(marker))
}

// transcripts globs below the CLI's folder, whose own name may hold pattern characters.
func (p *Profile) transcripts(id string, env []string) []string {
	if p.spec.Transcript.File == "" || id == "" {
		return nil
	}
	home := p.home(env)
	fill := strings.NewReplacer("{conversation}", id, "{conversation:8}", id[:min(8, len(id))])
	paths, _ := fs.Glob(os.DirFS(home), fill.Replace(p.spec.Transcript.File))
	for i, path := range paths {
		paths[i] = filepath.Join(home, path)
	}
	if id != "*" && len(p.spec.Transcript.ID) > 0 {
		paths = slices.DeleteFunc(paths, func(path string) bool {
			// One that has lost its first line is still this conversation's, and must not pass for one that never began.
			other := p.idOf(path)
			return other != "" && other != id
		})
	}
	return paths
}

// idOf returns the id in a transcript's first line, or else the longest end of its name that is one.
func (p *Profile) idOf(path string) (id string) {
	if records := p.spec.Transcript.ID; len(records) > 0 {
		_ = eachLine(path, 0, func(n *node) bool {
			id = records.text(n)
			return false
		})
		return id
	}
	_, suffix, _ := strings.Cut(p.spec.Transcript.File, "{conversation}")
	name := filepath.Base(strings.TrimSuffix(path, suffix))
	for name != "" && !p.validID(name) {
		name = name[1:]
	}
	return name
}

// sideConversation reports whether a transcript's first line marks it as a subagent's.
func (p *Profile) sideConversation(path string) (side bool) {
	_ = eachLine(path, 0, func(n *node) bool {
		side = p.spec.Transcript.Side.has(n)
		return false
	})
	return side
}

// eachLine visits the lines from offset until visit returns false. A half-written line is not JSON, and matches nothing.
func eachLine(path string, offset int64, visit func(*node) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		if len(line) > 0 && !visit(&node{raw: line}) || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
