package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"rouse/inbox"
	"rouse/internal/text"
)

// check puts the config in its normal form and refuses what cannot be meant.
func (c *Config) check(dirs Dirs) error {
	agents := make(map[string]Agent, len(c.Agents))
	for key, agent := range c.Agents {
		name := Fold(key)
		if _, twice := agents[name]; twice {
			return fmt.Errorf("agent %q has two tables", name)
		}
		if err := cmp.Or(checkKey(name), agent.Normalize(dirs)); err != nil {
			return fmt.Errorf("agent %q: %w", key, err)
		}
		agents[name] = agent
	}
	c.Agents = agents
	for _, key := range slices.Sorted(maps.Keys(agents)) {
		project, name := path.Split(key)
		if err := c.Agent(strings.TrimSuffix(project, "/"), name).Check(); err != nil {
			return fmt.Errorf("agent %q: %w", key, err)
		}
	}
	c.Memo.Language = Fold(c.Memo.Language)
	if !slices.Contains([]string{"", "en", "ja"}, c.Memo.Language) {
		return fmt.Errorf(`memo.language is "en" or "ja", not %q`, c.Memo.Language)
	}
	return errors.Join(c.Limits.check(), c.checkSources(dirs))
}

func checkKey(key string) error {
	address := inbox.ParseAddress(key)
	if strings.Contains(key, "/") {
		return cmp.Or(inbox.CheckName(address.Project), inbox.CheckName(address.Name))
	}
	return inbox.CheckName(address.Name)
}

// Fold gives a name or keyword the one spelling by which it is compared.
func Fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// Normalize folds the agent's keywords, resolves its paths and checks each value.
func (a *Agent) Normalize(dirs Dirs) error {
	a.CLI, a.Dir = Fold(a.CLI), dirs.Path(a.Dir)
	a.Mode, a.Wake = Mode(Fold(string(a.Mode))), Wake(Fold(string(a.Wake)))
	for i, sender := range a.Senders {
		a.Senders[i] = Fold(sender)
	}
	for i, verb := range a.Verbs {
		if a.Verbs[i] = strings.ToUpper(Fold(verb)); !slices.Contains(inbox.Verbs(), a.Verbs[i]) {
			return fmt.Errorf("%q is not one of the verbs %s%s", verb, strings.Join(inbox.Verbs(), " "), text.Suggest(verb, inbox.Verbs()))
		}
	}
	for i, dir := range a.Worktrees {
		a.Worktrees[i] = dirs.Path(dir)
	}
	for _, pattern := range slices.Concat(a.Senders, a.Branches, a.Worktrees) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	if !slices.Contains([]Mode{"", Approve, Auto}, a.Mode) {
		return fmt.Errorf(`mode is "approve" or "auto", not %q`, a.Mode)
	}
	if !slices.Contains([]Wake{"", WakePane, WakeOneShot, WakeNone}, a.Wake) {
		return fmt.Errorf(`wake is "pane", "oneshot" or "none", not %q`, a.Wake)
	}
	return nil
}

// Check refuses settings that do not work together.
func (a Agent) Check() error {
	if a.Mode == Auto && len(a.Senders) == 0 {
		return errors.New(`mode "auto" needs senders, the agents whose mail may pass unapproved`)
	}
	return nil
}

func (l Limits) check() error {
	for _, limit := range []struct {
		key          string
		value, least int
	}{
		{"wakes_per_hour", l.WakesPerHour, 0},
		{"rounds_per_task", l.RoundsPerTask, 0},
		{"turns", l.Turns, 1},
		{"turns_per_provider", l.TurnsPerProvider, 1},
		{"retries", l.Retries, 0},
	} {
		if limit.value < limit.least {
			return fmt.Errorf("limits.%s is at least %d, not %d", limit.key, limit.least, limit.value)
		}
	}
	return nil
}
