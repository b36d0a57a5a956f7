package main

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/daemon"
	"rouse/internal/post"
	"rouse/session"
	"rouse/session/roster"
)

// app is what every command shares.
type app struct {
	*session.Host
	home   string
	caller func() session.Caller
	// project is the caller's, which a bare name means first.
	project func() string
}

func (a *app) open() error {
	dirs, err := a.findDirs()
	if err != nil {
		return err
	}
	office, err := post.Open(dirs)
	if err != nil {
		return err
	}
	a.Host, err = session.NewHost(office)
	a.caller = sync.OnceValue(func() session.Caller { return a.Caller() })
	a.project = sync.OnceValue(func() string {
		if agent := a.caller().Agent; agent != nil {
			return agent.Project
		}
		project, _ := a.Roster.Project(".")
		return project
	})
	return err
}

func (a *app) findDirs() (config.Dirs, error) {
	if a.home != "" {
		return config.DirsAt(a.home)
	}
	if outbox := os.Getenv(session.OutboxVar); outbox != "" {
		return config.DirsAt(filepath.Dir(filepath.Dir(outbox)))
	}
	return config.FindDirs()
}

// personOnly refuses to go on inside an agent.
func (a *app) personOnly() error {
	if caller := a.caller(); caller.Inside {
		return fmt.Errorf("only the person may run this command, and this is an agent (%s)", caller.Sign)
	}
	return nil
}

// manage begins a command that releases mail or changes agents: the person runs it, with a good config.
func (a *app) manage() error {
	if err := a.personOnly(); err != nil {
		return err
	}
	if _, err := a.Config.Get(); err != nil {
		return err
	}
	return a.Make()
}

// wakeDaemon makes sure that what a command has stored is acted on. It is stored either way, so a failure only warns.
func (a *app) wakeDaemon() {
	if err := daemon.Ensure(a.Host); err != nil {
		warn("%v", err)
	}
}

// catchUp takes in the mail that agents left while no daemon was running.
func (a *app) catchUp() error {
	if _, err := os.Stat(a.Dirs.Outboxes()); err != nil || daemon.Running(a.Dirs) || a.caller().Inside { //nolint:nilerr // no folder, no mail
		return nil
	}
	return a.Collect(a.Boxes()...)
}

// message returns the message with this id.
func (a *app) message(id string) (*inbox.Message, error) {
	if err := a.catchUp(); err != nil {
		return nil, err
	}
	return a.Store.Get(id)
}

// agent returns the agent that name means.
func (a *app) agent(name string) (*roster.Agent, error) {
	address, err := a.Resolve(name, a.project)
	if err != nil {
		return nil, err
	}
	return a.Roster.Get(address)
}
