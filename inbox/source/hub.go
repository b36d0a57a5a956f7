// Package source turns outside data into messages, and replies back.
//
// Each source has a goroutine of its own, so a broken one stops no other. It sleeps until one of these wakes it:
//
//	the one file watcher  -> source   a file that it asked about has changed
//	the slow poll         -> source   for file systems that send no events, and for clocks that have jumped
//	its own timer         -> source   something is due, or has had time to settle
//	the store             -> source   a reply is waiting to leave by it
package source

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
)

const (
	pollEvery   = 10 * time.Second
	configQuiet = 20 * time.Millisecond // for an editor to finish writing
	orphanAfter = time.Minute           // a reply waits this long for its source to come back into the config
)

// Report is how a source is doing.
type Report struct {
	Name     string   `json:"name"`
	Detail   string   `json:"detail"`
	Problems []string `json:"problems,omitempty"`
}

// Hub runs the sources of one state folder.
type Hub struct {
	office  *post.Office
	changed func() // called when a report has changed
	files   *watcher
	muster  chan struct{}
	agmsg   installations

	mu      sync.Mutex
	running map[string]*runner
	reports map[string]Report
}

// NewHub returns a hub that calls changed, from any goroutine, when Reports has news.
func NewHub(office *post.Office, changed func()) *Hub {
	return &Hub{
		office: office, changed: changed, files: &watcher{}, muster: make(chan struct{}, 1),
		running: map[string]*runner{}, reports: map[string]Report{},
	}
}

// Run keeps the sources in step with the config until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	defer h.files.open()()
	defer h.keep(ctx, nil)
	dirs, orphans := h.office.Dirs, map[string]time.Time{}
	for polls := time.Tick(pollEvery); ; {
		h.files.watch(h.muster, fileInterests(dirs.File())...)
		h.keep(ctx, h.wanted())
		select {
		case <-ctx.Done():
			return
		case <-h.muster:
			time.Sleep(configQuiet)
		case <-polls:
			orphans = h.strandOrphans(orphans)
			h.wakeAll()
		}
	}
}

func (h *Hub) wanted() map[string]config.Source {
	wanted := map[string]config.Source{}
	for _, s := range slices.Concat(hosts(h.office), h.office.Settings().Sources) {
		wanted[s.Key()] = s
	}
	return wanted
}

// keep stops the sources that are not as wanted, and starts those that are missing.
func (h *Hub) keep(ctx context.Context, wanted map[string]config.Source) {
	running := h.runners()
	maps.DeleteFunc(running, func(key string, r *runner) bool { return wanted[key] == r.Source })
	for _, r := range running {
		r.stop()
	}
	for key, r := range running {
		<-r.ended
		h.files.watch(r.wake)
		h.mu.Lock()
		delete(h.running, key)
		delete(h.reports, key)
		h.mu.Unlock()
		h.changed()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, s := range wanted {
		if h.running[key] == nil {
			h.running[key] = h.start(ctx, s)
		}
	}
}

func (h *Hub) runners() map[string]*runner {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.running)
}

// strandOrphans gives the person the replies whose source has left the config. It takes and returns since when each has had none.
func (h *Hub) strandOrphans(since map[string]time.Time) map[string]time.Time {
	mail, _ := h.office.Leaving("") // from memory
	running, orphans := h.runners(), map[string]time.Time{}
	for _, m := range mail {
		if running[m.Route.Source] != nil || m.State.NeedsPerson() {
			continue
		}
		if orphans[m.ID] = since[m.ID]; since[m.ID].IsZero() {
			orphans[m.ID] = time.Now()
		} else if time.Since(since[m.ID]) > orphanAfter {
			_ = h.office.Strand(m, "it is no longer in the config") // the next poll tries again
		}
	}
	return orphans
}

// wakeAll has every source look again.
func (h *Hub) wakeAll() {
	for _, r := range h.runners() {
		signal(r.wake)
	}
}

// MailChanged wakes the source that a message concerns. It does not block.
func (h *Hub) MailChanged(m *inbox.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.running[m.Route.Source]; r == nil && m.Route.Outbound {
		signal(h.muster)
	} else if r != nil && (m.Route.Outbound || r.Kind == config.SSH) {
		signal(r.wake)
	}
}

// Reports returns how each source is doing, by name.
func (h *Hub) Reports() []Report {
	h.mu.Lock()
	defer h.mu.Unlock()
	reports := make([]Report, 0, len(h.reports))
	for _, key := range slices.Sorted(maps.Keys(h.reports)) {
		reports = append(reports, h.reports[key])
	}
	return reports
}

func (h *Hub) report(r Report) {
	h.mu.Lock()
	was, known := h.reports[r.Name]
	h.reports[r.Name] = r
	h.mu.Unlock()
	if !known || was.Detail != r.Detail || !slices.Equal(was.Problems, r.Problems) {
		h.changed()
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
