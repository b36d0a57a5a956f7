package session

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
)

// notice is something that the person should hear of once.
type notice struct {
	text   string
	latest time.Time // of what it covers, if more can be added while it stands
}

// Told is when the person heard of each notice that still stands.
type Told map[string]time.Time

const (
	attendedFor = 10 * time.Second // a person who pressed a key in the pane this lately can see it
	dialogFor   = 2 * time.Second
	remindAfter = 10 * time.Minute // if there is new mail since
)

// notices lists, by key, all that calls for the person now.
func (h *Host) notices(reports []Report, mail []*inbox.Message, brakes *inbox.Brakes, now time.Time) map[string]notice {
	limits := h.Settings().Limits
	all := map[string]notice{}
	oldest := map[inbox.Address]time.Time{}
	for _, m := range mail {
		from, to := m.Sender().From(m.ToProject), m.Recipient().String()
		switch {
		case m.State == inbox.Uncertain:
			all["uncertain "+m.ID] = notice{text: fmt.Sprintf("%s to %s is uncertain: %s", m.ID, to, m.Reason)}
		case m.State == inbox.Held && m.Brake != "":
			all[fmt.Sprint("brake ", m.Brake, " ", to)] = notice{text: "mail is held: " + m.Reason}
		case m.State == inbox.Held && m.Verb == inbox.VerbBlocked:
			all["blocked"] = notice{fmt.Sprintf("%s: %s", from, text.Brief(m.Body, 100)), m.Changed}
		case m.State == inbox.Held && m.ForPerson():
			all["yours"] = notice{fmt.Sprintf("mail for you from %s: %s", from, m.Summary(60)), m.Changed}
		case m.State == inbox.Held:
			all["held"] = notice{fmt.Sprintf("mail from %s to %s is held: %s", from, to, m.Summary(60)), m.Changed}
		case m.State == inbox.Queued && oldest[m.Recipient()].IsZero():
			oldest[m.Recipient()] = m.Changed
		case m.State == inbox.Delivered && m.Attempt.Via == inbox.ViaPane && now.Sub(m.Attempt.At) > min(time.Minute, limits.RunTime.Duration):
			if limit := h.RunTime(m); now.Sub(m.Attempt.At) > limit {
				all["overtime "+m.ID] = notice{text: fmt.Sprintf("%s has been on %s for more than %s", to, m.ID, text.Age(limit))}
			}
		}
	}
	for provider, report := range brakes.LowQuota {
		all["quota "+provider] = notice{text: fmt.Sprintf("automatic mail to %s has stopped (%s)", provider, report)}
	}
	for provider, limit := range brakes.Limited {
		all["limit "+provider] = notice{text: fmt.Sprintf("%s is at its usage limit; mail waits until %s", provider, limit.Until.Local().Format("Mon 15:04"))}
	}
	for _, r := range h.tally(reports, mail, brakes, now) {
		agent, lasted := r.Address().String(), now.Sub(r.Since)
		waited, waiting := oldest[r.Address()]
		if drift := h.drift(r, lasted); drift != "" {
			all["unknown "+agent] = notice{text: drift}
		}
		switch {
		case r.Stuck:
			all["stuck "+r.Reason] = notice{text: agent + ": " + r.Reason}
		case r.State == profiles.Dialog && lasted > dialogFor && now.Sub(r.Touched) > attendedFor:
			all["dialog "+agent] = notice{text: agent + " is at a dialog: " + r.Reason}
		case r.State == profiles.Draft && r.Stalled:
			all["draft "+agent] = notice{text: "mail for " + agent + " is waiting behind your draft"}
		case r.Life == roster.OneShot && r.State == profiles.Exited:
			all["oneshot "+agent] = notice{text: agent + ": " + r.Reason}
		case r.Stalled && !r.Unreadable && r.State != profiles.Limited && r.State != profiles.Dialog:
			all["stalled "+agent] = notice{text: fmt.Sprintf("mail for %s is not moving: %s", agent, cmp.Or(r.Reason, string(r.State)))}
		}
		if waiting && r.Unwoken && now.Sub(waited) > time.Second {
			all["unwoken "+agent] = notice{text: agent + " has mail, and is set not to be woken"}
		}
	}
	return all
}

// fresh returns the notices that the person has not had, and records them as told. One that has ceased to
// stand is forgotten, unless keep is set, so that it is told again if it comes back.
func (t Told) fresh(standing map[string]notice, now time.Time, keep bool) []string {
	maps.DeleteFunc(t, func(key string, _ time.Time) bool {
		_, stands := standing[key]
		return !stands && !keep
	})
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(standing)) {
		n := standing[key]
		if at, told := t[key]; !told || n.latest.After(at) && now.Sub(at) > remindAfter {
			t[key] = now
			texts = append(texts, text.Line(n.text))
		}
	}
	return texts
}
