package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"rouse/inbox"
	"rouse/internal/text"
)

// Kind is the sort of place that a source takes mail from.
type Kind string

// The kinds of source.
const (
	Markdown  Kind = "markdown"
	AgentLoop Kind = "agent-loop"
	Agmsg     Kind = "agmsg"
	Schedule  Kind = "schedule"
	Command   Kind = "command"
	SSH       Kind = "ssh"
)

// Source is one [[sources]] table. Each kind takes only some of the keys.
type Source struct {
	Kind    Kind     `toml:"kind"`
	Name    string   `toml:"name"`
	To      string   `toml:"to"`
	Path    string   `toml:"path"`
	Own     string   `toml:"own"`
	Pattern string   `toml:"pattern"`
	Settle  Duration `toml:"settle"`
	Team    string   `toml:"team"`
	Member  string   `toml:"member"`
	Prompt  string   `toml:"prompt"`
	Command string   `toml:"command"`
	Follow  bool     `toml:"follow"`
	Dir     string   `toml:"dir"`
	Every   Duration `toml:"every"`
	Cron    string   `toml:"cron"`
	Timeout Duration `toml:"timeout"`
	Host    string   `toml:"host"`

	key string
}

// Key names the source in status, in routes and in its cursor. Editing a detail of the source does not change it.
func (s Source) Key() string { return s.key }

// SSHSource is the source for a host that has no table.
func SSHSource(host string) Source {
	return Source{Kind: SSH, Host: host, key: string(SSH) + " " + Fold(host)}
}

// keys lists what the kind needs, and what else it takes.
func (k Kind) keys() (needs, takes []string) {
	switch k {
	case Markdown:
		return []string{"path"}, []string{"to", "own", "pattern", "settle"}
	case AgentLoop:
		return nil, []string{"path", "to"}
	case Agmsg:
		return nil, []string{"path", "team", "to", "member", "every"}
	case Schedule:
		return []string{"to", "prompt"}, []string{"name", "every", "cron"}
	case Command:
		return []string{"to", "command"}, []string{"name", "every", "cron", "timeout", "follow", "dir"}
	case SSH:
		return []string{"host"}, []string{"path"}
	}
	return nil, nil
}

func (c *Config) checkSources(dirs Dirs) error {
	taken := map[string]bool{}
	for i := range c.Sources {
		s := &c.Sources[i]
		if err := s.normalize(dirs); err != nil {
			return fmt.Errorf("source %d: %w", i+1, err)
		}
		if s.Kind == Markdown && taken[s.key] {
			s.key += " to " + s.To // agents may share a file, each with its own mark
		}
		if taken[s.key] {
			return fmt.Errorf("source %d: an earlier source is also %q", i+1, s.key)
		}
		taken[s.key] = true
	}
	return nil
}

func (s *Source) normalize(dirs Dirs) error {
	s.Kind, s.Name, s.To = Kind(Fold(string(s.Kind))), Fold(s.Name), Fold(s.To)
	s.Team, s.Member, s.Host = strings.TrimSpace(s.Team), strings.TrimSpace(s.Member), strings.TrimSpace(s.Host)
	s.Path, s.Own, s.Cron = strings.TrimSpace(s.Path), text.Line(s.Own), strings.TrimSpace(s.Cron)
	s.Prompt, s.Command = strings.TrimSpace(text.Clean(s.Prompt)), strings.TrimSpace(strings.ReplaceAll(s.Command, "\r\n", "\n"))
	if err := errors.Join(s.checkKeys(), s.checkValues()); err != nil {
		return err
	}
	var what string
	switch s.Kind {
	case Markdown:
		s.Path = dirs.Path(s.Path)
		s.Settle.Duration, what = cmp.Or(s.Settle.Duration, 500*time.Millisecond), s.Path
	case AgentLoop:
		s.Path = dirs.Path(strings.TrimSuffix(cmp.Or(s.Path, "~/.kiro/agents"), "/*.json"))
		what = s.Path
	case Agmsg:
		s.Path = strings.TrimSuffix(dirs.Path(cmp.Or(s.Path, "~/.agents/skills/agmsg")), "/scripts")
		if s.Member == "" && s.To != "" {
			s.Member = inbox.ParseAddress(s.To).Name
		}
		s.Every.Duration, what = cmp.Or(s.Every.Duration, 10*time.Minute), cmp.Or(s.Team, "*")+"/"+cmp.Or(s.Member, "*")
	case Schedule, Command:
		what = cmp.Or(s.Name, inbox.IDOf(fmt.Sprint(s.Prompt, s.Command, s.Every, s.Cron, s.Dir))) + " to " + s.To
		s.Name, s.Dir = cmp.Or(s.Name, string(s.Kind)), cmp.Or(dirs.Path(s.Dir), dirs.Config)
		s.Every.Duration, s.Timeout.Duration = cmp.Or(s.Every.Duration, time.Minute), cmp.Or(s.Timeout.Duration, time.Minute)
	case SSH:
		what = Fold(s.Host)
	}
	s.key = string(s.Kind) + " " + what
	return nil
}

func (s *Source) checkKeys() error {
	needs, takes := s.Kind.keys()
	if takes == nil {
		return fmt.Errorf(`kind is "markdown", "agent-loop", "agmsg", "schedule", "command" or "ssh", not %q`, s.Kind)
	}
	for field, value := range reflect.ValueOf(*s).Fields() {
		switch key := field.Tag.Get("toml"); {
		case key == "" || key == "kind" || slices.Contains(takes, key):
		case slices.Contains(needs, key) && value.IsZero():
			return fmt.Errorf("kind %q needs %s", s.Kind, key)
		case !slices.Contains(needs, key) && !value.IsZero():
			return fmt.Errorf("kind %q takes no %s, only %s", s.Kind, key, strings.Join(append(needs, takes...), ", "))
		}
	}
	return nil
}

func (s *Source) checkValues() error {
	timed := s.Every.Duration != 0 || s.Cron != ""
	switch {
	case s.Every.Duration != 0 && s.Cron != "":
		return errors.New("give every or cron, not both")
	case s.Kind == Schedule && !timed:
		return errors.New("a schedule needs every or cron")
	case s.Follow && (timed || s.Timeout.Duration != 0):
		return errors.New("a command with follow runs all the time, so it takes no every, cron or timeout")
	case s.Every.Duration != 0 && s.Every.Duration < time.Second:
		return errors.New(`every is at least "1s"`)
	case s.Member != "" && s.To == "":
		return errors.New("member needs to, the agent that gets the member's mail")
	case inbox.ParseAddress(s.Name).Reserved():
		return fmt.Errorf("a source cannot be named %q", s.Name)
	}
	var errs []error
	if s.Name != "" {
		errs = append(errs, inbox.CheckName(s.Name))
	}
	if s.To != "" {
		errs = append(errs, inbox.CheckName(inbox.ParseAddress(s.To).Name))
	}
	if s.Host != "" {
		errs = append(errs, CheckHost(s.Host))
	}
	if _, err := filepath.Match(s.Path, ""); err != nil {
		errs = append(errs, fmt.Errorf("path %q is not a valid pattern", s.Path))
	}
	if s.Pattern != "" {
		if re, err := regexp.Compile(s.Pattern); err != nil {
			errs = append(errs, fmt.Errorf("pattern: %w", err))
		} else if re.NumSubexp() == 0 {
			errs = append(errs, errors.New("pattern needs a group, in parentheses, around the sender's name"))
		}
	}
	_, err := s.Next(time.Now())
	return errors.Join(append(errs, err)...)
}

// Next is when a schedule or a check command is next due after now.
func (s Source) Next(now time.Time) (time.Time, error) {
	if s.Cron == "" {
		return now.Add(s.Every.Duration), nil
	}
	line := text.Line(s.Cron)
	if !strings.Contains(line, " ") && !strings.HasPrefix(line, "@") { // the parser panics on a time zone alone
		return now, fmt.Errorf("cron %q needs five fields", s.Cron)
	}
	times, err := cron.ParseStandard(line)
	if err != nil {
		return now, fmt.Errorf("cron %q: %w", s.Cron, err)
	}
	next := times.Next(now)
	if next.IsZero() {
		return now, fmt.Errorf("cron %q never comes round", s.Cron)
	}
	return next, nil
}

// CheckHost refuses what ssh could take for anything but a host's name.
func CheckHost(host string) error {
	if inbox.CheckName(strings.ToLower(host)) != nil {
		return fmt.Errorf("%q is not a host's name; a user or a port belongs in ~/.ssh/config", text.Brief(host, 80))
	}
	return nil
}
