package roster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/disk"
	"rouse/internal/text"
)

// ErrUnknown means that no agent has the name.
var ErrUnknown = errors.New("no agent")

// Roster is the agents of a state folder, a file each. The records it returns are shared: do not change them.
type Roster struct {
	dirs config.Dirs

	mu     sync.Mutex
	loaded map[string]record
}

type record struct {
	file  fs.FileInfo
	agent *Agent
}

// Open returns the roster. It reads nothing yet.
func Open(dirs config.Dirs) *Roster { return &Roster{dirs: dirs, loaded: map[string]record{}} }

func (r *Roster) file(a inbox.Address) string { return filepath.Join(r.dirs.Agents(), a.Key()+".json") }

// Addresses lists the agents by project and name, without reading their records.
func (r *Roster) Addresses() []inbox.Address {
	entries, _ := os.ReadDir(r.dirs.Agents())
	var all []inbox.Address
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok && key[0] != '.' {
			all = append(all, inbox.AddressOfKey(key))
		}
	}
	return all
}

// All returns every agent, by project and name.
func (r *Roster) All() []*Agent {
	var all []*Agent
	for _, address := range r.Addresses() {
		if agent, err := r.Get(address); err == nil {
			all = append(all, agent)
		}
	}
	return all
}

// Get returns the agent with exactly this address. A record that cannot be read is set aside.
func (r *Roster) Get(address inbox.Address) (*Agent, error) {
	unknown := func() error { return fmt.Errorf("%w %q", ErrUnknown, address) }
	if inbox.CheckName(address.Name) != nil || inbox.CheckName(address.Project) != nil {
		return nil, unknown()
	}
	path := r.file(address)
	r.mu.Lock()
	defer r.mu.Unlock()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown()
	} else if err != nil {
		return nil, err
	}
	if known, ok := r.loaded[path]; ok && disk.Unchanged(known.file, info) {
		return known.agent, nil
	}
	agent, err := disk.Load[Agent](path)
	if err == nil && agent.Address != address {
		err = fmt.Errorf("%s is %w: it is not this agent's record", path, disk.ErrCorrupt)
	}
	if errors.Is(err, disk.ErrCorrupt) {
		_ = disk.SetAside(path, r.dirs.Corrupt()) // an agent may not write here, and the daemon then does it
	}
	if err != nil {
		return nil, err
	}
	r.loaded[path] = record{info, &agent}
	return &agent, nil
}

// Update changes an agent's record, or a blank one if it has none. If change fails, nothing is written.
func (r *Roster) Update(address inbox.Address, change func(*Agent) error) (*Agent, error) {
	unlock, err := disk.Lock(filepath.Join(r.dirs.Locks(), "roster"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	agent := Agent{Address: address}
	if known, err := r.Get(address); err == nil {
		agent = *known
	} else if !errors.Is(err, ErrUnknown) {
		return nil, err
	}
	was := agent.Process
	if err := change(&agent); err != nil {
		return nil, err
	}
	if agent.Process != was {
		_ = os.Remove(r.processLink(was)) // there is none at first
		if err := renameio.Symlink(address.Key(), r.processLink(agent.Process)); err != nil {
			return nil, err
		}
	}
	return &agent, disk.Save(r.file(address), agent)
}

// processLink leads from a process to its agent, so that every command can ask without reading every record.
func (r *Roster) processLink(p Process) string {
	return filepath.Join(r.dirs.Locks(), fmt.Sprintf("process-%d-%d", p.PID, p.Start))
}

// Of returns the agent whose process this is, or nil.
func (r *Roster) Of(p Process) *Agent {
	key, err := os.Readlink(r.processLink(p))
	if err != nil {
		return nil
	}
	if agent, err := r.Get(inbox.AddressOfKey(key)); err == nil && agent.Process == p {
		return agent
	}
	return nil
}

// Changed returns when a record was last written or removed.
func (r *Roster) Changed() time.Time {
	if info, err := os.Stat(r.dirs.Agents()); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Resolve picks the one address in known that name means. A bare name means the caller's project first,
// which is only worked out when it matters.
func Resolve(name string, known []inbox.Address, project func() string) (inbox.Address, error) {
	want := inbox.ParseAddress(name)
	found := slices.DeleteFunc(slices.Clone(known), func(a inbox.Address) bool {
		return a.Name != want.Name || want.Project != "" && a.Project != want.Project
	})
	if len(found) == 1 {
		return found[0], nil
	}
	var names []string
	if len(found) == 0 {
		for _, a := range known {
			names = append(names, a.Name, a.String())
		}
		hint := text.Suggest(name, names)
		if hint == "" {
			hint = "; `rouse status` lists the agents, and `rouse up` starts one"
		}
		return inbox.Address{}, fmt.Errorf("%w %q%s", ErrUnknown, text.Brief(name, 80), hint)
	}
	if want.Project = project(); slices.Contains(found, want) {
		return want, nil
	}
	for _, a := range found {
		names = append(names, a.String())
	}
	return inbox.Address{}, fmt.Errorf("%q is ambiguous; say %s", name, strings.Join(names, " or "))
}
