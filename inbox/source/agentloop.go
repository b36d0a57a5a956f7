package source

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"rouse/inbox"
	"rouse/internal/disk"
)

const (
	largestJSON = 7 * inbox.MaxBody // JSON spells some bytes with six
	writtenIn   = 2 * time.Second   // a file that stays unreadable for this long is bad, and not half-written
	processed   = ".processed"
)

// agentLoop reads folders with a JSON file per message.
type agentLoop struct {
	*runner
	cursor cursor[[]string] // the ids of mail that is stored, but whose file could not be moved
	bad    map[string]badFile
}

type badFile struct {
	sum   uint64
	since time.Time
}

// loopFile is agent-loop's format.
type loopFile struct {
	ID            word   `json:"id"`
	From          word   `json:"from"`
	To            word   `json:"to"`
	CreatedAt     word   `json:"created_at"`
	Subject       word   `json:"subject"`
	Body          string `json:"body"`
	ReplyTo       word   `json:"reply_to"`
	CorrelationID word   `json:"correlation_id"`

	path string
}

// word is a JSON string, a number as it was written, or null.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || data[0] >= '0' && data[0] <= '9' {
		*w = word(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(w))
}

func (f loopFile) created() float64 {
	seconds, _ := strconv.ParseFloat(string(f.CreatedAt), 64) // without one, the names give the order
	return seconds
}

func parseLoopFile(data []byte) (f loopFile, err error) {
	if data = decode(data); !utf8.Valid(data) {
		return f, errors.New("it is not valid UTF-8")
	}
	if err := json.Unmarshal(data, &f); err != nil {
		return f, fmt.Errorf("it is not a message in JSON: %w", err)
	}
	if strings.TrimSpace(f.Body) == "" {
		f.Body = string(f.Subject)
	}
	return f, (&inbox.Message{Body: f.Body, ReplyTo: string(f.ReplyTo), CorrelationID: string(f.CorrelationID)}).Check()
}

// loopAddress is where the replies to a file go.
type loopAddress struct {
	Inbox string `json:"inbox"`
	As    string `json:"as"` // the name that the file was sent to
	ID    word   `json:"id"`
}

// pattern covers the inboxes. The path may be the folder of all agents, one agent's, or an inbox itself.
func (s *agentLoop) pattern() string {
	switch {
	case filepath.Base(s.Path) == "inbox":
		return s.Path
	case len(expand(filepath.Join(s.Path, "inbox"))) > 0, filepath.Base(filepath.Dir(s.Path)) == "agents":
		return filepath.Join(s.Path, "inbox")
	case filepath.Base(s.Path) == "agents", len(expand(filepath.Join(s.Path, "*", "inbox"))) > 0:
		return filepath.Join(s.Path, cmp.Or(inbox.ParseAddress(s.To).Name, "*"), "inbox")
	}
	return s.Path
}

func (s *agentLoop) read(context.Context) error {
	if err := s.cursor.load(s.runner); err != nil {
		return err
	}
	pattern := s.pattern()
	interests := interestsIn(filepath.Join(pattern, "*.json"))
	if pattern == s.Path && filepath.Base(pattern) != "inbox" {
		interests = append(interests, interest{s.Path, "*"}) // it may yet turn out to hold inboxes
	}
	s.hub.files.watch(s.wake, interests...)
	dirs, bad := expand(pattern), map[string]badFile{}
	for _, dir := range dirs {
		s.problem(s.readInbox(dir, isPattern(pattern), bad))
	}
	s.bad, s.detail = bad, fmt.Sprintf("watching %d folder(s)", len(dirs))
	if len(dirs) == 0 && !isPattern(s.Path) && !isDir(s.Path) {
		return fmt.Errorf("%s is missing", s.Path)
	}
	return nil
}

// ownerOf names the agent whose inbox dir is, if it lies as agent-loop's do.
func ownerOf(dir string) string {
	if filepath.Base(dir) != "inbox" {
		return ""
	}
	return filepath.Base(filepath.Dir(dir))
}

func (s *agentLoop) readInbox(dir string, oneOfMany bool, bad map[string]badFile) error {
	entries, err := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' || filepath.Ext(e.Name()) != ".json" })
	agent := cmp.Or(s.To, ownerOf(dir))
	if len(entries) == 0 || oneOfMany && !s.isOurs(agent) {
		return err // the inbox of an agent that is not ours is agent-loop's to read
	}
	var files []loopFile
	for _, entry := range entries {
		if f, ok := s.open(filepath.Join(dir, entry.Name()), bad); ok {
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b loopFile) int { return cmp.Compare(a.created(), b.created()) })
	for _, f := range files {
		to, err := s.addressee(cmp.Or(agent, string(f.To)))
		if err != nil {
			s.problem(fmt.Errorf("%s: %w", dir, err))
		} else if err := s.take(f, to); err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return err
}

// open reads a file. One that cannot be used stays where it is, and is reported once it has stopped changing.
func (s *agentLoop) open(path string, bad map[string]badFile) (f loopFile, ok bool) {
	data, err := readFile(path, largestJSON)
	if err == nil {
		f, err = parseLoopFile(data)
	}
	if f.path = path; err == nil || errors.Is(err, fs.ErrNotExist) {
		return f, err == nil
	}
	was, sum := s.bad[path], hashOf(string(data))
	if was.sum != sum {
		was = badFile{sum, time.Now()}
	}
	if bad[path] = was; s.waited(was.since, writtenIn) {
		s.problem(fmt.Errorf("%s is left where it is: %w", path, disk.Cause(err)))
	}
	return f, false
}

func (s *agentLoop) take(f loopFile, to inbox.Address) error {
	dir := filepath.Dir(f.path)
	if strings.HasSuffix(string(f.ID), ourIDs) && strings.EqualFold(string(f.From), to.Name) {
		return nil // its own reply, in a folder that the pattern also covers
	}
	m := s.message(fmt.Sprintf("%s %q %q %q", dir, cmp.Or(string(f.ID), f.path), f.CreatedAt, f.Body), to, string(f.From), string(f.Subject), f.Body)
	m.ReplyTo, m.CorrelationID = ourID(f.ReplyTo), string(f.CorrelationID)
	if back := inboxOf(dir, f); back != "" {
		m.Route = routeTo(s.Key(), loopAddress{back, ownerOf(dir), f.ID})
	}
	unmoved := slices.Contains(s.cursor.At, m.ID)
	if !unmoved {
		if err := s.Admit(m); err != nil {
			return err
		}
	}
	switch err := moveAside(f.path, m.ID); {
	case err != nil && !unmoved:
		s.problem(err)
		return s.cursor.move(s.runner, append(slices.Clone(s.cursor.At), m.ID))
	case err == nil && unmoved:
		return s.cursor.move(s.runner, slices.DeleteFunc(slices.Clone(s.cursor.At), func(id string) bool { return id == m.ID }))
	default:
		s.problem(err)
		return nil
	}
}

func moveAside(path, id string) error {
	dir := filepath.Join(filepath.Dir(path), processed)
	target := filepath.Join(dir, filepath.Base(path))
	if _, err := os.Lstat(target); err == nil {
		target = filepath.Join(dir, stem(path)+"-"+id+".json")
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Rename(path, target)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is stored, but cannot be moved: %w", path, err)
	}
	return nil
}

// inboxOf is where replies to a file go: to the agent that reply_to names, if it names one, or else to the sender.
func inboxOf(dir string, f loopFile) string {
	for _, name := range []word{f.ReplyTo, f.From} {
		agent := filepath.Join(dir, "..", "..", string(name))
		plain := name != "" && name[0] != '.' && !strings.ContainsAny(string(name), "/\x00")
		if plain && ownerOf(dir) != "" && agent != filepath.Dir(dir) && (name == f.From || isDir(agent)) {
			return filepath.Join(agent, "inbox")
		}
	}
	return ""
}

// ourIDs ends the 32 hex digits that name a reply of ours. The rest spells our own id, so that an answer to it finds its thread.
const ourIDs = "000000726f757365"

func ourID(theirs word) string {
	digits, ok := strings.CutSuffix(string(theirs), ourIDs)
	if id, err := hex.DecodeString(digits); ok && err == nil && inbox.ValidID(string(id)) {
		return string(id)
	}
	return string(theirs)
}

func (s *agentLoop) reply(_ context.Context, m *inbox.Message) error {
	back, err := addressOf[loopAddress](m)
	if err != nil {
		return err
	}
	orNull := func(s string) *string {
		if s == "" {
			return nil
		}
		return &s
	}
	var cwd string
	if agent, err := s.Roster.Get(m.Sender()); err == nil {
		cwd = agent.Dir
	}
	id := hex.EncodeToString([]byte(m.ID)) + ourIDs
	if err := os.MkdirAll(back.Inbox, 0o700); err != nil {
		return err
	}
	return disk.Save(filepath.Join(back.Inbox, fmt.Sprintf("%d_%s.json", m.Created.Unix(), id)), struct {
		ID            string  `json:"id"`
		From          string  `json:"from"`
		To            string  `json:"to"`
		CreatedAt     float64 `json:"created_at"`
		Subject       string  `json:"subject"`
		Body          string  `json:"body"`
		ReplyTo       *string `json:"reply_to"`
		CorrelationID *string `json:"correlation_id"`
		Cwd           string  `json:"cwd"`
	}{
		id, back.As, ownerOf(back.Inbox), float64(m.Created.UnixMicro()) / 1e6, m.Subject, m.Body,
		orNull(string(back.ID)), orNull(m.CorrelationID), cwd,
	})
}
