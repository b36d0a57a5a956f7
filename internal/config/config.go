// Package config reads the config file and finds rouse's folders.
package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Config is the whole config file.
type Config struct {
	Agents map[string]Agent `toml:"agents"`
	Limits Limits           `toml:"limits"`
	Notify Notify           `toml:"notify"`
	Judge  Judge            `toml:"judge"`
	Memo   Memo             `toml:"memo"`

	Sources []Source `toml:"sources"`
}

// Mode says who releases an agent's mail.
type Mode string

// The modes.
const (
	Approve Mode = "approve"
	Auto    Mode = "auto"
)

// Wake says how released mail reaches an agent.
type Wake string

// The ways of waking.
const (
	WakePane    Wake = "pane"
	WakeOneShot Wake = "oneshot"
	WakeNone    Wake = "none"
)

// Agent is an agent's table. A zero or nil field is unset.
type Agent struct {
	CLI          string   `toml:"cli"`
	Dir          string   `toml:"dir"`
	Args         []string `toml:"args"`
	Mode         Mode     `toml:"mode"`
	Senders      []string `toml:"senders"`
	Verbs        []string `toml:"verbs"`
	Worktrees    []string `toml:"worktrees"`
	Branches     []string `toml:"branches"`
	TaskJSONOnly *bool    `toml:"taskjson_only"`
	Wake         Wake     `toml:"wake"`
	KeepAlive    *bool    `toml:"keep_alive"`
	AutoFallback *bool    `toml:"auto_fallback"`
}

// Over returns base with every field that a sets replaced.
func (a Agent) Over(base Agent) Agent {
	list := func(own, inherited []string) []string {
		if own != nil {
			return own
		}
		return inherited
	}
	return Agent{
		CLI:          cmp.Or(a.CLI, base.CLI),
		Dir:          cmp.Or(a.Dir, base.Dir),
		Args:         list(a.Args, base.Args),
		Mode:         cmp.Or(a.Mode, base.Mode),
		Senders:      list(a.Senders, base.Senders),
		Verbs:        list(a.Verbs, base.Verbs),
		Worktrees:    list(a.Worktrees, base.Worktrees),
		Branches:     list(a.Branches, base.Branches),
		TaskJSONOnly: cmp.Or(a.TaskJSONOnly, base.TaskJSONOnly),
		Wake:         cmp.Or(a.Wake, base.Wake),
		KeepAlive:    cmp.Or(a.KeepAlive, base.KeepAlive),
		AutoFallback: cmp.Or(a.AutoFallback, base.AutoFallback),
	}
}

// Agent returns the settings of one project's agent, with every default filled in.
func (c *Config) Agent(project, name string) Agent {
	defaults := Agent{Mode: Approve, Wake: WakePane, KeepAlive: new(true), TaskJSONOnly: new(false), AutoFallback: new(false)}
	return c.Agents[project+"/"+name].Over(c.Agents[name].Over(defaults))
}

// Limits are the brakes and time limits.
type Limits struct {
	WakesPerHour     int      `toml:"wakes_per_hour"`
	RoundsPerTask    int      `toml:"rounds_per_task"`
	Turns            int      `toml:"turns"`
	TurnsPerProvider int      `toml:"turns_per_provider"`
	RunTime          Duration `toml:"run_time"`
	Retries          int      `toml:"retries"`
	Backoff          Duration `toml:"backoff"`
	DraftNotice      Duration `toml:"draft_notice"`
	UnknownNotice    Duration `toml:"unknown_notice"`
	FallbackAfter    Duration `toml:"fallback_after"`
	Keep             Duration `toml:"keep"`
}

// Notify is the user's own command for notices.
type Notify struct {
	Command string `toml:"command"`
}

// Judge is the command that gives its opinion on held mail.
type Judge struct {
	Command string   `toml:"command"`
	Timeout Duration `toml:"timeout"`
}

// Memo configures the work-record guard.
type Memo struct {
	Fields   []string `toml:"fields"`
	Language string   `toml:"language"`
}

// Default is the config of a user with no file.
func Default() *Config {
	return &Config{
		Limits: Limits{
			WakesPerHour:     30,
			RoundsPerTask:    3,
			Turns:            8,
			TurnsPerProvider: 2,
			RunTime:          Duration{time.Hour},
			Retries:          3,
			Backoff:          Duration{5 * time.Second},
			DraftNotice:      Duration{3 * time.Minute},
			UnknownNotice:    Duration{2 * time.Minute},
			FallbackAfter:    Duration{10 * time.Minute},
			Keep:             Duration{30 * 24 * time.Hour},
		},
		Judge: Judge{Timeout: Duration{2 * time.Minute}},
	}
}

// Duration is written as "90s", "60m" or "2h".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(written []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(written), " ", "")))
	if err != nil || parsed <= 0 {
		return fmt.Errorf(`%q is not a length of time such as "90s", "60m" or "2h"`, written)
	}
	d.Duration = parsed
	return nil
}
