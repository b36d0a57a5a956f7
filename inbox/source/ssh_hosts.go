package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/disk"
)

// contact is what is remembered of another machine. No agent can write it.
type contact struct {
	Host    string    `json:"host"`
	Call    bool      `json:"call,omitempty"`    // the person has had us call it. A name that a caller gave itself is never called
	Machine string    `json:"machine,omitempty"` // its id, so that two machines with one name are told apart
	Last    time.Time `json:"last,omitzero"`     // when mail last passed on a call of ours
}

func contactsDir(dirs config.Dirs) string { return filepath.Join(dirs.State, "sources", "hosts") }

func contactFile(dirs config.Dirs, host string) string {
	return filepath.Join(contactsDir(dirs), config.Fold(host)+".json")
}

// contactOf returns the zero contact for a stranger.
func contactOf(dirs config.Dirs, host string) contact {
	c, _ := disk.Load[contact](contactFile(dirs, host))
	return c
}

func contacts(dirs config.Dirs) []contact {
	var all []contact
	for _, path := range expand(filepath.Join(contactsDir(dirs), "*.json")) {
		if c, err := disk.Load[contact](path); err == nil {
			all = append(all, c)
		}
	}
	return all
}

func lockContacts(dirs config.Dirs) (unlock func(), err error) {
	if err := os.MkdirAll(contactsDir(dirs), 0o700); err != nil {
		return nil, err
	}
	return disk.Lock(filepath.Join(contactsDir(dirs), "lock"))
}

func updateContact(dirs config.Dirs, host string, change func(*contact)) error {
	unlock, err := lockContacts(dirs)
	if err != nil {
		return err
	}
	defer unlock()
	was := contactOf(dirs, host)
	c := was
	if c.Host == "" {
		c.Host = host
	}
	if change(&c); c == was {
		return nil
	}
	return disk.Save(contactFile(dirs, host), c)
}

// AllowHost records that the person has addressed a host, after which agents may too.
func AllowHost(dirs config.Dirs, host string) error {
	return updateContact(dirs, host, func(c *contact) { c.Host, c.Call = host, true })
}

// machineID names this state folder among all others.
func machineID(dirs config.Dirs) (string, error) {
	unlock, err := lockContacts(dirs)
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(contactsDir(dirs), "self")
	id, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(inbox.NewID() + inbox.NewID())
		err = disk.Write(path, id)
	}
	return string(id), err
}
