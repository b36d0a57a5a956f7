package policy

import (
	"fmt"
	"slices"
	"time"

	"rouse/inbox"
)

// Opens reports whether the verb sets an agent to work on a task.
func Opens(verb string) bool { return verb == inbox.VerbTask || verb == inbox.VerbChanges }

// isRound reports whether m sends its task round again: a CHANGES, or a TASK that its recipient has had before.
func isRound(m *inbox.Message, task inbox.TaskRecord) bool {
	return m.Task != "" && (m.Verb == inbox.VerbChanges || m.Verb == inbox.VerbTask && slices.Contains(task.Given, m.To))
}

func brake(b inbox.Brake, reason string) *Verdict {
	return &Verdict{Action: Hold, Brake: b, Reason: reason}
}

func outOfRounds(m *inbox.Message, f Facts) *Verdict {
	if task := f.Brakes.Tasks[m.TaskKey()]; !f.Counted && isRound(m, task) && task.Rounds >= f.Limits.RoundsPerTask {
		return brake(inbox.RoundBrake, fmt.Sprintf("%s has reached its limit of %d rounds", m.Task, f.Limits.RoundsPerTask))
	}
	return nil
}

func braked(m *inbox.Message, f Facts) *Verdict {
	agent := m.Recipient().String()
	if report, low := f.Brakes.LowQuota[f.Provider]; low {
		return brake(inbox.QuotaBrake, fmt.Sprintf("%s's quota is low (%s); `rouse resume` lifts this", f.Provider, report))
	}
	if verdict := outOfRounds(m, f); verdict != nil {
		return verdict
	}
	// An agent that answers each BLOCKED with the same bad message would loop on our notices.
	if notices := len(inbox.LastHour(f.Brakes.Notices[agent], f.Now)); !f.Counted && m.Origin == inbox.FromRouse && notices >= noticesPerHour {
		return brake(inbox.WakeBrake, fmt.Sprintf("%s has had %d BLOCKED notices within an hour", m.To, notices))
	}
	if len(inbox.LastHour(f.Brakes.Wakes[agent], f.Now))+f.Pending >= f.Limits.WakesPerHour {
		return brake(inbox.WakeBrake, fmt.Sprintf("%s has reached its limit of %d automatic wakes an hour", m.To, f.Limits.WakesPerHour))
	}
	return nil
}

const noticesPerHour = 10

// Counts reports whether releasing m changes the brakes.
func Counts(m *inbox.Message) bool {
	return m.Brake != "" || m.Task != "" && Opens(m.Verb) || m.Origin == inbox.FromRouse
}

// Count records in the brakes that m was released. A person's release of braked mail renews that budget.
func Count(b *inbox.Brakes, m *inbox.Message, now time.Time) {
	agent := m.Recipient().String()
	if m.Brake == inbox.WakeBrake {
		delete(b.Wakes, agent)
		delete(b.Notices, agent)
	}
	if m.Origin == inbox.FromRouse {
		b.Notices[agent] = append(b.Notices[agent], now)
	}
	if m.Task == "" || !Opens(m.Verb) {
		return
	}
	task := b.Tasks[m.TaskKey()]
	if m.Brake == inbox.RoundBrake {
		task.Rounds = 0
	}
	if isRound(m, task) {
		task.Rounds++
	}
	if !slices.Contains(task.Given, m.To) {
		task.Given = append(task.Given, m.To)
	}
	task.At = now
	b.Tasks[m.TaskKey()] = task
}
