// Package inbox holds messages, their states, the store and its journal. It knows nothing of tmux.
package inbox

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"rouse/internal/text"
)

// State is how far a message has got.
type State string

// The states of a message.
const (
	Held        State = "held"        // waits for a person
	Queued      State = "queued"      // released, and waits for its agent
	Typing      State = "typing"      // being handed over
	Delivered   State = "delivered"   // the agent has it, and its turn is running
	Done        State = "done"        // the turn has ended
	Interrupted State = "interrupted" // the turn died, and will be told to continue
	Uncertain   State = "uncertain"   // may or may not have arrived; a person decides
	Rejected    State = "rejected"    // by a person or by policy
	Failed      State = "failed"      // given up on
)

// Finished reports whether nothing more will happen by itself, or is asked of a person.
func (s State) Finished() bool { return s == Done || s == Rejected || s == Failed }

// Running reports whether a turn may be under way for the message.
func (s State) Running() bool { return s == Typing || s == Delivered }

// NeedsPerson reports whether the message waits for a person's decision.
func (s State) NeedsPerson() bool { return s == Held || s == Uncertain }

// Origin says how far a message's sender can be believed.
type Origin string

// The origins.
const (
	FromPerson Origin = "person"  // sent from outside every agent
	Proved     Origin = "proved"  // found in a launched agent's own outbox
	Claimed    Origin = "claimed" // whatever the sender said
	Forged     Origin = "forged"  // claimed a name that it cannot have
	FromRouse  Origin = "rouse"   // a notice of ours
)

// Release says who let a message through.
type Release string

// The releases. ByPerson is the only one that is not automatic.
const (
	ByPerson Release = "person"
	ByPolicy Release = "policy"
	ByAsk    Release = "ask" // the one reply to a question that was released
)

// Limits on what a message holds.
const (
	MaxBody  = 1 << 20
	maxField = 1000
)

// Message is one piece of mail. Its JSON form is both the stored file and what `show --json` prints.
type Message struct {
	ID            string `json:"id"`
	From          string `json:"from"`
	FromProject   string `json:"from_project,omitempty"`
	To            string `json:"to"`
	ToProject     string `json:"to_project,omitempty"`
	Origin        Origin `json:"origin"`
	Subject       string `json:"subject"`
	State         State  `json:"state"`
	Reason        string `json:"reason"`
	ReplyTo       string `json:"reply_to,omitempty"`
	CorrelationID string `json:"correlation_id,omitempty"`
	Verb          string `json:"verb,omitempty"`
	Task          string `json:"task,omitempty"`

	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
	Urgent  time.Time `json:"urgent,omitzero"` // when it was moved to the front

	Release  Release `json:"released_by,omitempty"`
	Brake    Brake   `json:"brake,omitempty"`    // the brake that holds it
	Judged   Opinion `json:"judged,omitzero"`    // what the judge command made of it
	Decision string  `json:"decision,omitempty"` // what a person made of it while it was held: "approve", "edit" or "reject"
	Original string  `json:"original,omitempty"` // the body before a person edited it
	Asker    string  `json:"asker,omitempty"`    // the Waiter that wants its reply
	Reply    string  `json:"reply,omitempty"`    // the id of its first reply
	For      string  `json:"for,omitempty"`      // the Waiter that wants it, as the reply to its question
	Route    Route   `json:"route,omitzero"`

	Attempt   Attempt   `json:"attempt,omitzero"`
	Abandoned bool      `json:"abandoned,omitempty"` // the person ended its turn, so its work may not be done
	Retries   int       `json:"retries,omitempty"`
	RetryAt   time.Time `json:"retry_at,omitzero"`
	Output    string    `json:"output,omitempty"` // of its one-shot

	Body string `json:"body"`
}

// Route ties a message to an outside source.
type Route struct {
	Source   string `json:"source"`
	Address  string `json:"address,omitempty"`  // where in that source replies go, in the source's own terms
	Outbound bool   `json:"outbound,omitempty"` // the message leaves by that source
}

// Opinion is a verdict that nothing acts on.
type Opinion struct {
	Verdict string `json:"verdict"` // "approve", "reject" or "error"
	Reason  string `json:"reason,omitempty"`
}

// Via is a way of handing a message over.
type Via string

// The ways.
const (
	ViaPane    Via = "pane"
	ViaOneShot Via = "oneshot"
	ViaWaiter  Via = "waiter" // printed by `ask` or `recv`
)

// Attempt is what is recorded before a message is handed over, so that it can be settled after a crash.
type Attempt struct {
	Number       int       `json:"number"`
	At           time.Time `json:"at"`
	Via          Via       `json:"via"`
	Continue     bool      `json:"continue,omitempty"` // only a "continue" was sent, not the body
	Conversation string    `json:"conversation,omitempty"`
	Offset       int64     `json:"offset,omitempty"` // the size of its transcript beforehand
	Waiter       string    `json:"waiter,omitempty"`
	PID          int       `json:"pid,omitempty"` // of the CLI that was given the message
	Start        uint64    `json:"start,omitempty"`
	Runner       int       `json:"runner,omitempty"` // the pid of the one-shot's runner
	RunnerStart  uint64    `json:"runner_start,omitempty"`
}

// Sender is who the message is from.
func (m *Message) Sender() Address { return Address{m.FromProject, m.From} }

// Recipient is who the message is for.
func (m *Message) Recipient() Address { return Address{m.ToProject, m.To} }

// ForPerson reports whether the message has no agent to go to, so that it is the person's to read.
func (m *Message) ForPerson() bool { return m.ToProject == "" && !m.Route.Outbound }

// Automatic reports whether the message was let through with no person's say.
func (m *Message) Automatic() bool { return m.Release != ByPerson }

// TaskKey names the message's task among all projects, or is empty.
func (m *Message) TaskKey() string {
	if m.Task == "" {
		return ""
	}
	return cmp.Or(m.ToProject, m.FromProject) + "/" + strings.ToLower(m.Task)
}

// Summary is the subject, or else the start of the body, safe to print in width columns.
func (m *Message) Summary(width int) string { return text.Brief(cmp.Or(m.Subject, m.Body), width) }

// Check refuses what cannot be mail.
func (m *Message) Check() error {
	if len(m.Body) > MaxBody {
		return errors.New("the body is over the limit of 1 MiB; put it in a file and send the path")
	}
	if !utf8.ValidString(m.Body) {
		return errors.New("the body is not valid UTF-8")
	}
	if strings.TrimSpace(text.Clean(m.Body)) == "" {
		return errors.New("the body is empty")
	}
	for name, field := range map[string]string{"subject": m.Subject, "reply-to id": m.ReplyTo, "correlation id": m.CorrelationID, "sender": m.From} {
		if len(field) > maxField {
			return fmt.Errorf("the %s is over the limit of %d bytes", name, maxField)
		}
		if !utf8.ValidString(field) {
			return fmt.Errorf("the %s is not valid UTF-8", name)
		}
	}
	return nil
}

// Order sorts mail as it is delivered: what was last moved to the front, then oldest first.
func Order(a, b *Message) int {
	return cmp.Or(b.Urgent.Compare(a.Urgent), Oldest(a, b))
}

// Oldest sorts mail by arrival.
func Oldest(a, b *Message) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) }

const (
	idLength   = 8
	idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

// NewID returns a random message id.
func NewID() string { return IDOf(rand.Text()) }

// IDOf returns the id that key always gets, so that storing the same thing twice is noticed.
func IDOf(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base32.NewEncoding(idAlphabet).EncodeToString(sum[:])[:idLength]
}

// ValidID reports whether id has the form of a message id, and so is safe as a file name.
func ValidID(id string) bool { return len(id) == idLength && strings.Trim(id, idAlphabet) == "" }
