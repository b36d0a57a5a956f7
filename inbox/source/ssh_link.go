package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/internal/text"
)

const (
	beatEvery   = 30 * time.Second
	offerAgain  = 2 * time.Second // a letter that the other side cannot take yet
	ourCall     = "ours"
	theirCall   = "theirs"
	mostFollows = 100_000
)

// link carries mail both ways on one call. Once the call is up, it is the same at both ends.
type link struct {
	*post.Office
	wire
	host, way   string
	self, other hello
	wake        chan struct{} // signalled when mail has changed
	passed      func()        // called when a letter has arrived at either end
	keepOpen    func() bool
	followed    map[string]bool

	mu      sync.Mutex
	offered map[string]time.Time // our letters that are out, by ref: when each may go again, or zero while news is awaited
	told    map[string]news      // their letters, by ref: what we last said
	unsaid  []news               // of letters that were not stored
}

// run ends when the call does. Reading never waits for writing, so two long letters can cross.
func (l *link) run(ctx context.Context) error {
	l.offered, l.told, l.followed = map[string]time.Time{}, map[string]news{}, map[string]bool{}
	ended := make(chan error, 1)
	go func() { ended <- l.listen() }()
	for beats := time.Tick(beatEvery); ; {
		if err := l.speak(); err != nil || !l.keepOpen() {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case err := <-ended:
			return err
		case <-l.wake:
		case <-beats:
			// Writing is how the end that was called finds that its caller has gone.
			if err := l.out.Encode(frame{}); err != nil {
				return err
			}
		}
	}
}

// speak sends letters before news, so that whoever hears that a turn has ended has its reply already.
func (l *link) speak() error {
	latest := l.news()
	mail, err := l.Leaving(config.SSHSource(l.host).Key())
	if err != nil {
		return err
	}
	var frames []frame
	for _, m := range mail {
		far, _ := post.FarOf(m)
		switch ref := refOf(m); {
		case m.State == inbox.Queued && cmp.Or(far.Way, l.way) == l.way && l.offer(ref):
			l.followed[ref] = true
			frames = append(frames, frame{Letter: l.letterOf(m, far)})
		case m.State == inbox.Delivered && !l.followed[ref]:
			l.followed[ref] = true
			frames = append(frames, frame{Follow: ref})
		}
	}
	for _, n := range latest {
		frames = append(frames, frame{News: &n})
	}
	for _, f := range frames {
		if err := l.out.Encode(f); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) offer(ref string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if again, out := l.offered[ref]; out && (again.IsZero() || time.Now().Before(again)) {
		return false
	}
	l.offered[ref] = time.Time{}
	return true
}

func (l *link) letterOf(m *inbox.Message, far post.Far) *letter {
	replyTo := m.ReplyTo
	if parent, err := l.Store.Get(replyTo); err == nil && parent.Route.Source == m.Route.Source {
		if replyTo = far.ID; parent.Route.Outbound {
			replyTo = idOfRef(l.self.Machine, refOf(parent))
		}
	}
	return &letter{refOf(m), m.Sender().String(), far.Who, m.Subject, replyTo, m.CorrelationID, !m.Urgent.IsZero(), m.Body}
}

// news returns what has changed for their letters since we last said.
func (l *link) news() []news {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := l.unsaid
	l.unsaid = nil
	for ref, told := range l.told {
		if now := l.newsOf(ref); now != told && now.State != "" {
			latest, l.told[ref] = append(latest, now), now
		}
	}
	maps.DeleteFunc(l.told, func(_ string, n news) bool { return n.State.Finished() })
	return latest
}

func (l *link) newsOf(ref string) news {
	m, err := l.Store.Get(idOfRef(l.other.Machine, ref))
	if errors.Is(err, inbox.ErrNotFound) {
		return news{Ref: ref, State: inbox.Done, Reason: "it is no longer on record"}
	} else if err != nil {
		return news{}
	}
	// Its reply may be waiting for the other side's call.
	if reply, err := l.Store.Get(m.Reply); err == nil && m.State == inbox.Done && reply.State == inbox.Queued {
		return news{Ref: ref, State: inbox.Delivered, Reason: "its reply is on the way"}
	}
	return news{Ref: ref, State: m.State, Reason: m.Reason, Pulled: m.Attempt.Via == inbox.ViaWaiter}
}

func (l *link) listen() error {
	for {
		f, err := l.receive()
		switch {
		case err != nil:
		case f.Letter != nil:
			err = l.follow(f.Letter.Ref, l.admit(f.Letter))
		case f.Follow != "":
			err = l.follow(f.Follow, nil)
		case f.News != nil:
			err = post.IgnoreMoved(l.heard(*f.News))
		}
		if err != nil {
			return err
		}
	}
}

// refusal is why a letter can never be stored.
type refusal struct{ error }

// follow has the other side told what becomes of its letter, or why it was not stored.
func (l *link) follow(ref string, unstored error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer signal(l.wake)
	if len(ref) > 64 || len(l.told)+len(l.unsaid) > mostFollows {
		return errors.New("the other side asks for more than any rouse would")
	}
	if _, refused := errors.AsType[refusal](unstored); unstored != nil {
		l.unsaid = append(l.unsaid, news{Ref: ref, Reason: unstored.Error(), Refused: refused})
	} else {
		l.told[ref] = news{}
	}
	return nil
}

// admit puts a letter before this machine's policy. Whatever it says, its sender is someone at that host.
func (l *link) admit(sent *letter) error {
	far, _, err := post.ParseRemote(sent.From + "@" + l.host)
	if err != nil {
		return refusal{err}
	}
	far.Way, far.ID = l.way, strings.Split(sent.Ref, ".")[0]
	m := &inbox.Message{
		ID: idOfRef(l.other.Machine, sent.Ref), Origin: inbox.Claimed, From: far.Name(), Route: far.Route(),
		Subject: sent.Subject, ReplyTo: sent.ReplyTo, CorrelationID: sent.CorrelationID, Body: sent.Body,
	}
	if sent.Urgent {
		m.Urgent = time.Now()
	}
	if _, err := l.Store.Get(m.ID); err == nil {
		return nil
	}
	if err := m.Check(); err != nil {
		return refusal{err}
	}
	to, err := l.Addressee(sent.To)
	if parent, unknown := l.Store.Get(m.ReplyTo); unknown == nil && parent.Route.Outbound && parent.Route.Source == m.Route.Source && parent.Sender().String() == sent.To {
		to, err = parent.Sender(), nil // it may be no agent, as with "ci"
	}
	switch {
	case err != nil && l.Expected(sent.To):
		return err
	case err != nil:
		return refusal{fmt.Errorf("it has no agent %q, or has one in several projects", text.Brief(sent.To, 80))}
	}
	m.To, m.ToProject = to.Name, to.Project
	if err := l.Accept(m); err != nil && !errors.Is(err, inbox.ErrDuplicate) {
		return err
	}
	l.passed()
	return nil
}

// heard moves one of our letters along. The other side can speak only of mail that was sent to it.
func (l *link) heard(n news) error {
	m, err := l.Store.Get(strings.Split(n.Ref, ".")[0])
	if err != nil || refOf(m) != n.Ref || !m.Route.Outbound || m.Route.Source != config.SSHSource(l.host).Key() ||
		m.State != inbox.Queued && m.State != inbox.Delivered {
		return nil //nolint:nilerr // it has been settled here meanwhile
	}
	far, _ := post.FarOf(m)
	reason := text.Brief(n.Reason, 300)
	switch isReply := far.Way != ""; {
	case n.Refused:
		l.mu.Lock()
		delete(l.offered, n.Ref)
		l.mu.Unlock()
		return giveUp(l.Office, m, l.host+" refused it: "+reason)
	case n.State == "":
		l.mu.Lock()
		l.offered[n.Ref] = time.Now().Add(offerAgain)
		l.mu.Unlock()
		time.AfterFunc(offerAgain, func() { signal(l.wake) })
		_, err = l.Mark(m, m.State, l.host+" cannot take it yet: "+reason)
		return err
	case isReply && !n.State.Finished():
		n.State, reason = inbox.Done, "it has arrived"
	}
	l.passed()
	_, err = l.Amend(m, func(m *inbox.Message) {
		m.State, m.Reason = inbox.Delivered, fmt.Sprintf("%s on %s: %s", text.Brief(string(n.State), 20), l.host, reason)
		if n.State.Finished() {
			m.State, m.Reason = n.State, fmt.Sprintf("on %s: %s", l.host, reason)
		}
		if n.State == inbox.Failed {
			m.Attempt.Number++
		}
		if n.Pulled {
			m.Attempt.Via = inbox.ViaWaiter
		}
	})
	return err
}

// giveUp tells the sender of new mail, and gives a reply to the person.
func giveUp(office *post.Office, m *inbox.Message, why string) error {
	if far, _ := post.FarOf(m); far.Way != "" {
		return office.Strand(m, why)
	}
	return post.IgnoreMoved(office.Fail(m, why))
}
