// Package policy decides what may run. Its functions are pure: facts in, and a verdict with its reason out.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
)

// Action is what to do with a message.
type Action string

// The actions.
const (
	Allow  Action = "allow"
	Hold   Action = "hold"   // for a person
	Refuse Action = "refuse" // and tell the sender
)

// Verdict is an action and why.
type Verdict struct {
	Action  Action
	Reason  string
	Release inbox.Release // of an Allow
	Brake   inbox.Brake   // of a Hold, if a brake caused it
}

// Facts is all that a verdict depends on, besides the message.
type Facts struct {
	Now      time.Time
	Task     inbox.Task
	Agent    config.Agent // the recipient's settings
	Provider string       // the recipient's
	Limits   config.Limits
	Brakes   *inbox.Brakes
	Places   Places
	Parent   *inbox.Message // what the message answers, if that is stored
	Awaited  bool           // the parent's sender is waiting in `ask`
	Pending  int            // automatic mail for the recipient that is released and not yet delivered
	Counted  bool           // the message's round has been counted already
}

// Decide gives the first verdict that a rule has. The order is the design: nothing below overrides what is above it.
func Decide(m *inbox.Message, f Facts) Verdict {
	for _, rule := range []func(*inbox.Message, Facts) *Verdict{
		forged, faulty, wantsHuman, fromPerson, answer, outbound, forPerson, unapproved, outOfBounds, braked,
	} {
		if verdict := rule(m, f); verdict != nil {
			return *verdict
		}
	}
	switch {
	case m.Origin == inbox.FromRouse:
		return *allow(inbox.ByPolicy, "a notice about this agent's own mail")
	case trusted(m, f):
		return *allow(inbox.ByPolicy, "you trust "+sender(m)+" for now")
	}
	return *allow(inbox.ByPolicy, sender(m)+" is an allowed sender")
}

func allow(by inbox.Release, reason string) *Verdict {
	return &Verdict{Action: Allow, Release: by, Reason: reason}
}
func hold(reason string) *Verdict    { return &Verdict{Action: Hold, Reason: reason} }
func refuse(reason string) *Verdict  { return &Verdict{Action: Refuse, Reason: reason} }
func sender(m *inbox.Message) string { return m.Sender().From(m.ToProject) }

func forged(m *inbox.Message, _ Facts) *Verdict {
	if m.Origin == inbox.Forged {
		return hold("it claims a sender that it cannot have come from")
	}
	return nil
}

// faulty refuses a TASKJSON that is wrong in itself, whoever sent it.
func faulty(m *inbox.Message, f Facts) *Verdict {
	t := f.Task
	names := func(written string, actual inbox.Address) bool {
		// Each machine has its own names for the other, so only what comes before an "@" can be compared.
		who, _, _ := strings.Cut(written, "@")
		name, _, remote := strings.Cut(actual.Name, "@")
		a := inbox.ParseAddress(who)
		return written == "" || a.Name == name && (a.Project == "" || a.Project == actual.Project || remote)
	}
	switch {
	case !t.Structured:
		return nil
	case t.Fault != nil:
		return refuse("malformed TASKJSON: " + t.Fault.Error())
	case m.Origin != inbox.FromPerson && !names(t.From, m.Sender()):
		return refuse(fmt.Sprintf("its TASKJSON says it is from %.70q, but it is from %s", t.From, sender(m)))
	case !names(t.To, m.Recipient()):
		return refuse(fmt.Sprintf("its TASKJSON says it is to %.70q, but it was sent to %s", t.To, m.To))
	}
	if why := f.Places.forbidden(f); why != "" {
		return refuse(why)
	}
	return nil
}

func wantsHuman(_ *inbox.Message, f Facts) *Verdict {
	if f.Task.NeedsHuman {
		return hold("it requires a person's approval")
	}
	return nil
}

func fromPerson(m *inbox.Message, _ Facts) *Verdict {
	if m.Origin == inbox.FromPerson && m.ToProject != "" {
		return allow(inbox.ByPerson, "you sent it")
	}
	return nil
}

// FirstReply reports whether m is the first answer to p, which was released, from its recipient to its sender.
func FirstReply(m, p *inbox.Message) bool {
	return p != nil && (p.Release != "" || p.Recipient() == inbox.Person) && (p.Reply == "" || p.Reply == m.ID) &&
		p.Recipient() == m.Sender() && p.Sender() == m.Recipient()
}

func answer(m *inbox.Message, f Facts) *Verdict {
	if f.Awaited && FirstReply(m, f.Parent) {
		return cmp.Or(outOfRounds(m, f), allow(inbox.ByAsk, "it answers a question that was released"))
	}
	return nil
}

func outbound(m *inbox.Message, _ Facts) *Verdict {
	if m.Route.Outbound {
		return allow(inbox.ByPolicy, "it leaves by "+m.Route.Source+", and wakes no agent here")
	}
	return nil
}

func forPerson(m *inbox.Message, _ Facts) *Verdict {
	if m.Recipient() == inbox.Person {
		return hold("it is for you to read")
	}
	if m.ToProject == "" {
		return hold(m.To + " is not an agent, so it is for you to read")
	}
	return nil
}

func trusted(m *inbox.Message, f Facts) bool {
	return f.Now.Before(f.Brakes.Trusted[inbox.TrustKey(m.Sender(), m.Recipient())])
}

// unapproved holds what the recipient's allowlists do not let through.
func unapproved(m *inbox.Message, f Facts) *Verdict {
	a := f.Agent
	listed := func(pattern string) bool { return m.Sender().Matches(pattern, m.ToProject) }
	switch {
	case m.Origin == inbox.FromRouse || trusted(m, f):
		return nil
	case a.Mode != config.Auto:
		return hold("mail to " + m.To + " needs approval")
	case !slices.ContainsFunc(a.Senders, listed):
		return hold(sender(m) + " is not one of " + m.To + "'s senders")
	case *a.TaskJSONOnly && !f.Task.Structured:
		return hold(m.To + " takes only TASKJSON unapproved")
	case a.Verbs != nil && !slices.Contains(a.Verbs, f.Task.Verb) && !FirstReply(m, f.Parent):
		return hold("it does not start with one of " + m.To + "'s verbs: " + strings.Join(a.Verbs, " "))
	}
	return nil
}

// outOfBounds holds prose that would be refused as a TASKJSON. Prose is always valid mail, so a person decides.
func outOfBounds(m *inbox.Message, f Facts) *Verdict {
	if m.Origin == inbox.FromRouse {
		return nil
	}
	if f.Task.Fault != nil && Opens(f.Task.Verb) {
		return hold(f.Task.Fault.Error())
	}
	if why := f.Places.forbidden(f); why != "" {
		return hold(why)
	}
	return nil
}
