package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
)

// Answerer is this machine's end of another's call.
type Answerer struct {
	*post.Office
	Peer    string                          // the caller's name; empty to take its word
	Status  func() (json.RawMessage, error) // nil if it may not ask
	Arrived func()                          // called when mail has passed
}

// Answer serves one call, until the caller hangs up.
func (a Answerer) Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	w := newWire(in, out)
	self, err := ownHello(a.Dirs)
	if err != nil {
		return err
	}
	other, err := w.greeting()
	var host string
	switch {
	case err != nil:
	case !other.WantsStatus:
		host, err = a.name(other)
	case a.Status == nil:
		err = errors.New("this key is for mail only")
	default:
		self.Status, err = a.Status()
	}
	if err != nil {
		self.Refusal = err.Error()
	}
	if err := errors.Join(err, w.out.Encode(frame{Hello: &self})); err != nil || other.WantsStatus {
		return err
	}
	l := &link{
		Office: a.Office, wire: w, host: host, way: theirCall, self: self, other: other,
		wake: make(chan struct{}, 1), passed: a.Arrived, keepOpen: func() bool { return true },
	}
	if err := a.Store.Watch(ctx, func(*inbox.Message) { signal(l.wake) }); err != nil {
		return err
	}
	if err := l.run(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// name settles what the caller is called here. A second machine with a known one's name must not get that one's mail.
func (a Answerer) name(other hello) (string, error) {
	host := config.Fold(a.Peer)
	if host == "" {
		host = other.Name
		if known := contactOf(a.Dirs, host).Machine; known != "" && known != other.Machine {
			host = inbox.Slug(fmt.Sprintf("%.55s-%s", host, inbox.IDOf(other.Machine)))
		}
	}
	return host, updateContact(a.Dirs, host, func(c *contact) { c.Machine = other.Machine })
}
