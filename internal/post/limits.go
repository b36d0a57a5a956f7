package post

import (
	"slices"
	"time"

	"rouse/inbox"
)

// Limit holds a provider's mail until reset or, if that is zero or past, for a back-off.
func (o *Office) Limit(provider string, reset time.Time) error {
	const (
		slower  = 12 // than the back-off after an API error
		longest = 30 * time.Minute
	)
	now := time.Now()
	var until time.Time
	err := o.Store.SetBrakes(func(b *inbox.Brakes) {
		limit := b.Limited[provider]
		if now.Before(limit.Until) && !reset.After(limit.Until) {
			until = limit.Until // another agent met the same limit
			return
		}
		if until = reset; !reset.After(now) {
			until = now.Add(Backoff(slower*o.Settings().Limits.Backoff.Duration, 2, limit.Strikes, longest))
		}
		b.Limited[provider] = inbox.UsageLimit{Since: now, Until: until, Strikes: limit.Strikes + 1}
	})
	o.Store.Note(inbox.Entry{Event: "limited", Reason: provider + "'s usage limit holds mail until " + until.Local().Format("Mon 15:04")})
	return err
}

// Unlimit records that a turn which began at the given time has worked, so the provider's mail may flow.
// A turn that was already under way when the limit struck proves nothing.
func (o *Office) Unlimit(provider string, began time.Time) error {
	brakes, err := o.Store.Brakes()
	if err != nil {
		return err
	}
	if limit, limited := brakes.Limited[provider]; !limited || began.Before(limit.Since) {
		return nil
	}
	o.Store.Note(inbox.Entry{Event: "unlimited", Reason: provider + " works again"})
	return o.Store.SetBrakes(func(b *inbox.Brakes) { delete(b.Limited, provider) })
}

// Pause stops all new turns in a scope: inbox.Everything, "project/*" or "project/name".
func (o *Office) Pause(scope string) error {
	o.Store.Note(inbox.Entry{Event: "paused", To: scope, Release: inbox.ByPerson})
	return o.Store.SetBrakes(func(b *inbox.Brakes) {
		if !slices.Contains(b.Paused, scope) {
			b.Paused = append(b.Paused, scope)
		}
	})
}

// Resume lifts the pauses within a scope and, for the providers of its agents, a LOWQUOTA and the wait for a usage limit.
// Mail that only the LOWQUOTA held is judged again.
func (o *Office) Resume(scope string) error {
	agents := o.Match(scope, "")
	err := o.Store.SetBrakes(func(b *inbox.Brakes) {
		b.Paused = slices.DeleteFunc(b.Paused, func(paused string) bool { return inbox.ParseAddress(paused).Matches(scope, "") })
		if scope == inbox.Everything {
			clear(b.LowQuota)
		}
		for _, agent := range agents {
			provider := o.provider(agent)
			delete(b.LowQuota, provider)
			if limit, limited := b.Limited[provider]; limited {
				limit.Until = time.Now()
				b.Limited[provider] = limit
			}
		}
	})
	if err != nil {
		return err
	}
	o.Store.Note(inbox.Entry{Event: "resumed", To: scope, Release: inbox.ByPerson})
	return o.reconsider(func(m *inbox.Message) bool { return m.Brake == inbox.QuotaBrake })
}
