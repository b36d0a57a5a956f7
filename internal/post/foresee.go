package post

import (
	"time"

	"rouse/inbox"
	"rouse/inbox/policy"
)

// Foresee returns the verdict that new mail like m would get once any trust has run out. It stores nothing.
func (o *Office) Foresee(m *inbox.Message) (_ policy.Verdict, err error) {
	f := o.facts(m)
	if f.Brakes, err = o.Store.Brakes(); err != nil {
		return policy.Verdict{}, err
	}
	clear(f.Brakes.Trusted)
	f.Now = time.Now()
	return policy.Decide(m, f), nil
}
