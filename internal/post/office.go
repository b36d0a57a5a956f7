// Package post moves mail through its states. It gathers the facts for policy, acts on the verdict,
// and is the only code that takes mail in or releases it. Commands and the daemon use it alike.
package post

import (
	"errors"
	"fmt"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/text"
	"rouse/session/roster"
)

// Office is the mail and agents of one state folder.
type Office struct {
	Dirs   config.Dirs
	Config *config.File
	Store  *inbox.Store
	Roster *roster.Roster
	// Deaf, where it is set, reports whether what the agent's commands print would reach nobody, as its turn has ended.
	Deaf func(inbox.Address) bool
}

// Open returns the office in dirs. It writes nothing, so it works inside a sandbox.
func Open(dirs config.Dirs) (*Office, error) {
	store, err := inbox.Open(dirs.State)
	if err != nil {
		return nil, err
	}
	return &Office{Dirs: dirs, Config: config.Open(dirs), Store: store, Roster: roster.Open(dirs)}, nil
}

// Make creates the folders that are missing.
func (o *Office) Make() error {
	if err := o.Dirs.Make(); err != nil {
		return err
	}
	return o.Store.Make()
}

// Settings returns the config that is in force: the last good one, if the file has gone bad.
func (o *Office) Settings() *config.Config {
	c, _ := o.Config.Get()
	return c
}

// Resolve returns the agent, or the person, that name means to a caller in the given project.
func (o *Office) Resolve(name string, project func() string) (inbox.Address, error) {
	if inbox.ParseAddress(name) == inbox.Person {
		return inbox.Person, nil
	}
	address, err := roster.Resolve(name, o.Roster.Addresses(), project)
	if _, configured := o.Settings().Agents[config.Fold(name)]; configured && errors.Is(err, roster.ErrUnknown) {
		err = fmt.Errorf("%w %q has been started; run `rouse up %s`", roster.ErrUnknown, name, text.Shell(name))
	}
	return address, err
}

// Match returns the agents that a pattern such as "ledger/*" covers, for a caller in the given project.
func (o *Office) Match(pattern, project string) []inbox.Address {
	var found []inbox.Address
	for _, agent := range o.Roster.All() {
		if agent.Life != roster.Down && agent.Matches(pattern, project) {
			found = append(found, agent.Address)
		}
	}
	return found
}

func (o *Office) down(address inbox.Address) bool {
	agent, err := o.Roster.Get(address)
	return err != nil || agent.Life == roster.Down
}

func (o *Office) provider(address inbox.Address) string {
	if agent, err := o.Roster.Get(address); err == nil {
		return agent.Provider
	}
	return ""
}
