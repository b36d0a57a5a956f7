package post

import (
	"slices"

	"rouse/inbox"
)

// Unpause lifts exactly one pause. Unlike Resume it lifts no other brake, so a key that is pressed twice changes nothing.
func (o *Office) Unpause(scope string) error {
	err := o.Store.SetBrakes(func(b *inbox.Brakes) {
		b.Paused = slices.DeleteFunc(b.Paused, func(paused string) bool { return paused == scope })
	})
	if err == nil {
		o.Store.Note(inbox.Entry{Event: "resumed", To: scope, Release: inbox.ByPerson})
	}
	return err
}
