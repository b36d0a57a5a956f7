package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
	"github.com/rs/zerolog"

	"rouse/inbox"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// Fleet runs a courier per agent and a watcher per tmux server.
type Fleet struct {
	host        *Host
	log         zerolog.Logger
	ctx         context.Context
	stop        context.CancelFunc
	running     sync.WaitGroup
	transcripts *fsnotify.Watcher
	// Changed is signalled when a report has changed.
	Changed chan struct{}

	mu       sync.Mutex
	couriers map[inbox.Address]*courier
	watchers map[tmux.Server]*watcher
	readers  map[string]*courier // by transcript
	reports  map[inbox.Address]Report
}

// NewFleet returns a fleet with no couriers. Muster starts them, and Close ends them.
func NewFleet(ctx context.Context, host *Host, log zerolog.Logger) (*Fleet, error) {
	transcripts, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	f := &Fleet{
		host: host, log: log, transcripts: transcripts, Changed: make(chan struct{}, 1),
		couriers: map[inbox.Address]*courier{}, watchers: map[tmux.Server]*watcher{},
		readers: map[string]*courier{}, reports: map[inbox.Address]Report{},
	}
	host.Deaf = f.deaf
	f.ctx, f.stop = context.WithCancel(ctx)
	f.running.Go(f.stirReaders)
	return f, nil
}

// Close waits for the deliveries that are under way.
func (f *Fleet) Close() {
	f.stop()
	f.running.Wait()
	_ = f.transcripts.Close()
}

// Muster gives each agent on the roster a courier, and ends the others.
func (f *Fleet) Muster() {
	addresses := f.host.Roster.Addresses()
	f.mu.Lock()
	defer f.mu.Unlock()
	for address, c := range f.couriers {
		if !slices.Contains(addresses, address) {
			c.stop()
			delete(f.couriers, address)
			delete(f.reports, address)
			signal(f.Changed)
		}
	}
	for _, address := range addresses {
		if _, has := f.couriers[address]; has {
			continue
		}
		c := &courier{
			Host: f.host, fleet: f, address: address, log: f.log.With().Stringer("agent", address).Logger(),
			wake: make(chan struct{}, 1), stir: make(chan struct{}, 1),
		}
		var ctx context.Context
		ctx, c.stop = context.WithCancel(f.ctx)
		f.couriers[address] = c
		f.running.Go(func() { c.run(ctx) })
	}
}

// Wake has one agent's courier take a step.
func (f *Fleet) Wake(agent inbox.Address) {
	f.wake(func(c *courier) bool { return c.address == agent })
}

// WakeAll has every courier take a step.
func (f *Fleet) WakeAll() { f.wake(func(*courier) bool { return true }) }

// WakeKept wakes the couriers whose mail is kept back by a brake or by other agents' turns.
func (f *Fleet) WakeKept() { f.wake(func(c *courier) bool { return c.kept.Load() }) }

// MailChanged wakes m's courier and, if m's turn may have ended, those that wait for a turn to end.
func (f *Fleet) MailChanged(m *inbox.Message) {
	f.wake(func(c *courier) bool {
		return c.address == m.Recipient() || m.Attempt.Number > 0 && !m.State.Running() && c.kept.Load()
	})
}

func (f *Fleet) wake(which func(*courier) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.couriers {
		if which(c) {
			signal(c.wake)
		}
	}
}

// Reports returns what the couriers last reported, by project and name.
func (f *Fleet) Reports() []Report {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Values(f.reports), func(a, b Report) int {
		return cmp.Or(strings.Compare(a.Project, b.Project), strings.Compare(a.Name, b.Name))
	})
}

func (f *Fleet) deaf(agent inbox.Address) bool {
	f.mu.Lock()
	r := f.reports[agent]
	f.mu.Unlock()
	if r.Life != roster.Live || r.State != profiles.Idle && r.State != profiles.Draft && r.State != profiles.Limited {
		return false
	}
	profile, err := f.host.Profiles.Get(r.CLI)
	return err == nil && !profile.HearsBackground()
}

func (f *Fleet) report(agent inbox.Address, r Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, mustered := f.couriers[agent]; mustered && f.reports[agent] != r {
		f.reports[agent] = r
		signal(f.Changed)
	}
}

func (f *Fleet) watch(server tmux.Server, pane string) (*watcher, *watch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w, running := f.watchers[server]
	if !running {
		ctx, stop := context.WithCancel(f.ctx)
		w = newWatcher(server, stop)
		f.watchers[server] = w
		f.running.Go(func() { w.run(ctx) })
	}
	return w, w.add(pane)
}

func (f *Fleet) unwatch(w *watcher, wt *watch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if w.remove(wt) {
		w.stop()
		delete(f.watchers, w.server)
	}
}

// followFile moves a courier's interest from one transcript to another. It is only a hint to look sooner.
func (f *Fleet) followFile(c *courier, old, path string) {
	f.mu.Lock()
	delete(f.readers, old)
	if path != "" {
		f.readers[path] = c
	}
	f.mu.Unlock()
	if old != "" {
		_ = f.transcripts.Remove(old)
	}
	if path != "" {
		_ = f.transcripts.Add(path)
	}
}

func (f *Fleet) stirReaders() {
	for {
		select {
		case <-f.ctx.Done():
			return
		case err := <-f.transcripts.Errors:
			f.log.Warn().Err(err).Msg("watching transcripts")
		case event := <-f.transcripts.Events:
			f.mu.Lock()
			if c := f.readers[event.Name]; c != nil {
				signal(c.stir)
			}
			f.mu.Unlock()
		}
	}
}
