package inbox

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"rouse/internal/disk"
)

// Brake names a limit that holds automatic mail.
type Brake string

// The brakes.
const (
	WakeBrake  Brake = "wakes"
	RoundBrake Brake = "rounds"
	QuotaBrake Brake = "quota"
)

// Everything is the scope of a pause of all agents. The other scopes are "project/*" and "project/name".
const Everything = "*/*"

// Brakes is what policy remembers between messages and across restarts.
type Brakes struct {
	Paused   []string               `json:"paused,omitempty"`    // scopes
	LowQuota map[string]string      `json:"low_quota,omitempty"` // provider -> what was reported
	Limited  map[string]UsageLimit  `json:"limited,omitempty"`   // by provider
	Wakes    map[string][]time.Time `json:"wakes,omitempty"`     // agent -> its automatic deliveries
	Tasks    map[string]TaskRecord  `json:"tasks,omitempty"`     // by Message.TaskKey
	Notices  map[string][]time.Time `json:"notices,omitempty"`   // agent -> our BLOCKED notices to it
	Trusted  map[string]time.Time   `json:"trusted,omitempty"`   // TrustKey -> until when
}

// UsageLimit is a provider's refusal to do more work.
type UsageLimit struct {
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	Strikes int       `json:"strikes"`         // limits in a row
	Probe   string    `json:"probe,omitempty"` // the one message that may try after Until
}

// TaskRecord counts the rounds of a task.
type TaskRecord struct {
	Given  []string  `json:"given,omitempty"` // the agents that have had its TASK
	Rounds int       `json:"rounds"`
	At     time.Time `json:"at"`
}

// TrustKey names a sender's route to an agent.
func TrustKey(from, to Address) string { return from.String() + " " + to.String() }

// PausedFor reports whether a pause covers the agent.
func (b *Brakes) PausedFor(agent Address) bool {
	return slices.ContainsFunc(b.Paused, func(scope string) bool { return agent.Matches(scope, "") })
}

// LastHour keeps the times that are less than an hour old.
func LastHour(times []time.Time, now time.Time) []time.Time {
	return slices.DeleteFunc(slices.Clone(times), func(t time.Time) bool { return now.Sub(t) >= time.Hour })
}

// BrakesFile is the name of their file in the state folder.
const BrakesFile = "brakes.json"

// Brakes reads the brakes. A corrupt file is set aside and, since it may have held a pause, replaced by one.
func (s *Store) Brakes() (*Brakes, error) {
	b, err := disk.Load[Brakes](s.path(BrakesFile))
	if errors.Is(err, disk.ErrCorrupt) {
		b = Brakes{Paused: []string{Everything}}
		if err = disk.SetAside(s.path(BrakesFile), s.path("corrupt")); err == nil {
			err = disk.Save(s.path(BrakesFile), b)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	b.LowQuota, b.Limited, b.Wakes = made(b.LowQuota), made(b.Limited), made(b.Wakes)
	b.Tasks, b.Notices, b.Trusted = made(b.Tasks), made(b.Notices), made(b.Trusted)
	return &b, nil
}

func made[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// SetBrakes changes the brakes, and forgets what can no longer matter.
func (tx Tx) SetBrakes(change func(*Brakes)) error {
	const taskMemory = 30 * 24 * time.Hour
	b, err := tx.Brakes()
	if err != nil {
		return err
	}
	change(b)
	now := time.Now()
	for _, counts := range []map[string][]time.Time{b.Wakes, b.Notices} {
		for agent, times := range counts {
			if counts[agent] = LastHour(times, now); len(counts[agent]) == 0 {
				delete(counts, agent)
			}
		}
	}
	maps.DeleteFunc(b.Tasks, func(_ string, t TaskRecord) bool { return now.Sub(t.At) > taskMemory })
	maps.DeleteFunc(b.Trusted, func(_ string, until time.Time) bool { return now.After(until) })
	return disk.Save(tx.path(BrakesFile), b)
}

// SetBrakes is Tx.SetBrakes under its own lock.
func (s *Store) SetBrakes(change func(*Brakes)) error {
	return s.Locked(func(tx Tx) error { return tx.SetBrakes(change) })
}
