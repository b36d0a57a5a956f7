package post

import (
	"cmp"
	"encoding/json"
	"strings"

	"rouse/inbox"
	"rouse/internal/config"
)

// Far is the address, in a route, of someone on another machine.
type Far struct {
	Host string `json:"host"`          // as it was typed, since ssh's config minds letter case
	Who  string `json:"who"`           // as that machine names them
	Way  string `json:"way,omitempty"` // whose call a message came by, and so its replies go by
	ID   string `json:"id,omitempty"`  // of that message, over there
}

// Route is the route to or from f.
func (f Far) Route() inbox.Route {
	written, _ := json.Marshal(f) // it holds only text
	return inbox.Route{Source: config.SSHSource(f.Host).Key(), Address: string(written)}
}

// FarOf returns the other machine's end of a message, if it has one.
func FarOf(m *inbox.Message) (f Far, ok bool) {
	ok = strings.HasPrefix(m.Route.Source, string(config.SSH)+" ") && json.Unmarshal([]byte(m.Route.Address), &f) == nil
	return f, ok
}

// ParseRemote reads "backend@host" or "ledger/backend@host", and reports whether name has that form.
func ParseRemote(name string) (f Far, remote bool, err error) {
	who, host, remote := strings.Cut(strings.TrimSpace(name), "@")
	if !remote {
		return f, false, nil
	}
	a := inbox.ParseAddress(who)
	return Far{Host: host, Who: a.String()}, true, cmp.Or(inbox.CheckName(a.Name), inbox.CheckName(cmp.Or(a.Project, a.Name)), config.CheckHost(host))
}

// Name is how f reads here. It is in no project of this machine, and no agent can have it.
func (f Far) Name() string { return inbox.ParseAddress(f.Who).Name + "@" + config.Fold(f.Host) }

// Abroad gives new mail for NAME@host its route, and reports whether it is such mail. Accept gives a reply its own.
func (o *Office) Abroad(m *inbox.Message) (bool, error) {
	far, remote, err := ParseRemote(m.Recipient().String())
	if !remote || err != nil {
		return remote, err
	}
	m.To, m.ToProject = far.Name(), ""
	parent, err := o.Store.Get(m.ReplyTo)
	switch {
	case err == nil && parent.Sender() == m.Recipient():
	case err == nil && parent.Recipient() == m.Recipient() && parent.Route.Outbound:
		m.Route = parent.Route // a second thought on one's own mail
	default:
		m.Route = far.Route()
		m.Route.Outbound = true
	}
	return true, nil
}
