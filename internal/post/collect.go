package post

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/session/roster"
)

// Box is a drop folder, and whose it is.
type Box struct {
	inbox.Drop
	Owner inbox.Address // zero for the folder that all adopted agents share
}

// Outbox is a launched agent's own folder, or the person's.
func (o *Office) Outbox(owner inbox.Address) Box { return Box{roster.Outbox(o.Dirs, owner), owner} }

// SharedBox is the folder of the agents that have no outbox.
func (o *Office) SharedBox() (Box, error) {
	dir, err := o.Dirs.Drop()
	return Box{Drop: inbox.Drop(dir)}, err
}

// Boxes lists every drop folder.
func (o *Office) Boxes() []Box {
	var boxes []Box
	entries, _ := os.ReadDir(o.Dirs.Outboxes())
	for _, entry := range entries {
		boxes = append(boxes, o.Outbox(inbox.AddressOfKey(entry.Name())))
	}
	if shared, err := o.SharedBox(); err == nil {
		boxes = append(boxes, shared)
	}
	return boxes
}

// boxesOf lists the folders that may speak for an address.
func (o *Office) boxesOf(address inbox.Address) []Box {
	boxes := []Box{o.Outbox(address)}
	if address != inbox.Person {
		boxes = append(boxes, o.Outbox(inbox.Person))
	}
	if o.claimable(address) {
		if shared, err := o.SharedBox(); err == nil {
			boxes = append(boxes, shared)
		}
	}
	return boxes
}

// claimable reports whether a file in the shared folder may use this name.
func (o *Office) claimable(address inbox.Address) bool {
	if address.Reserved() || inbox.CheckName(address.Name) != nil {
		return false
	}
	if address.Project != "" {
		agent, err := o.Roster.Get(address)
		return err == nil && agent.Adopted
	}
	// A name with no project matches every project's list of senders.
	for _, known := range o.Roster.Addresses() {
		if known.Name == address.Name {
			return false
		}
	}
	return true
}

// Collect takes in what is waiting in the given folders. A slip stays where it is until its message is stored.
func (o *Office) Collect(boxes ...Box) error {
	var errs []error
	for _, box := range boxes {
		for _, path := range box.Files() {
			if err := o.collect(box, path); err != nil {
				errs = append(errs, err)
				break // later slips must not overtake it
			}
		}
	}
	return errors.Join(errs...)
}

// CollectFrom takes in what one agent has left.
func (o *Office) CollectFrom(agent inbox.Address) error { return o.Collect(o.boxesOf(agent)...) }

func (o *Office) collect(box Box, path string) error {
	slip, err := inbox.ReadSlip(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // another collector had it
	}
	m := slip.Message()
	if err == nil && !slip.Receipt {
		o.vouch(box, m)
		err = o.checkSlip(m)
	}
	if err != nil {
		return o.setAside(path, err)
	}
	if slip.Receipt {
		err = o.received(slip)
	} else {
		err = ignoreDuplicate(o.Accept(m))
	}
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// vouch sets the sender from where the slip was found, whatever the slip says.
func (o *Office) vouch(box Box, m *inbox.Message) {
	switch {
	case box.Owner.Project != "":
		m.Origin, m.From, m.FromProject = inbox.Proved, box.Owner.Name, box.Owner.Project
	case !o.claimable(m.Sender()):
		m.Origin, m.From, m.FromProject = inbox.Forged, "not-"+inbox.Slug(m.From), ""
	}
}

func (o *Office) checkSlip(m *inbox.Message) error {
	if !inbox.ValidID(m.ID) {
		return errors.New("it has no valid id")
	}
	if remote, err := o.Abroad(m); remote {
		return errors.Join(err, m.Check())
	}
	if parent, err := o.Store.Get(m.ReplyTo); m.Recipient() != inbox.Person && (err != nil || parent.Sender() != m.Recipient()) {
		if _, err := o.Roster.Get(m.Recipient()); err != nil {
			return err
		}
	}
	return m.Check()
}

// setAside renames a bad slip where it is, as it may be on another file system, and leaves a report.
func (o *Office) setAside(path string, why error) error {
	if err := os.MkdirAll(o.Dirs.Corrupt(), 0o700); err != nil {
		return err
	}
	report := fmt.Appendf(nil, "%s.bad could not be taken in: %v\n", path, why)
	if err := disk.Write(filepath.Join(o.Dirs.Corrupt(), "slip-"+inbox.IDOf(path)+".txt"), report); err != nil {
		return err
	}
	return os.Rename(path, path+".bad")
}
