package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/post"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// Herald keeps the person informed: by tmux options, which a status line draws with no process, and by notices.
type Herald struct {
	Told Told

	host      *Host
	usual     tmux.Server
	sought    time.Time
	began     time.Time
	published map[tmux.Server]map[tmux.Option]bool
}

// NewHerald returns a herald that will not repeat what has been told.
func NewHerald(host *Host, told Told) *Herald {
	if told == nil {
		told = Told{}
	}
	return &Herald{Told: told, host: host, began: time.Now(), published: map[tmux.Server]map[tmux.Option]bool{}}
}

// Announce publishes what has changed, and returns the notices that it gave.
func (h *Herald) Announce(ctx context.Context, reports []Report, problems []string) ([]string, error) {
	const warmUp = 15 * time.Second // until a new daemon's reports are whole
	mail, err := h.host.Store.Unfinished()
	if err != nil {
		return nil, err
	}
	brakes, err := h.host.Store.Brakes()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	standing := h.host.notices(reports, mail, brakes, now)
	for _, problem := range problems {
		standing["problem "+problem] = notice{text: problem}
	}
	texts := h.Told.fresh(standing, now, now.Sub(h.began) < warmUp && h.inherited())
	line := "rouse: " + strings.Join(texts, " | ")

	var errs []error
	global := segment(reports, mail, brakes)
	options := h.options(reports, global)
	if len(reports) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(options)), tmux.Server.Alive) {
		if server, ok := h.usualServer(ctx, len(texts) > 0); ok {
			options[server] = global
		}
	}
	for server := range h.published {
		if options[server] == nil {
			delete(h.published, server)
		}
	}
	for server, options := range options {
		errs = append(errs, h.publish(ctx, server, options))
		if len(texts) > 0 && server.Alive() {
			errs = append(errs, server.Tell(ctx, text.Brief(line, 400)))
		}
	}
	if command := h.host.Settings().Notify.Command; command != "" && len(texts) > 0 {
		errs = append(errs, h.notify(ctx, command, strings.Join(texts, "\n")))
	}
	return texts, errors.Join(errs...)
}

// usualServer is where the person is likely to be when no agent has a pane. Finding it takes a process, so that is rare.
func (h *Herald) usualServer(ctx context.Context, urgent bool) (tmux.Server, bool) {
	if !h.usual.Alive() && (urgent || time.Since(h.sought) > time.Minute) {
		h.usual, _ = tmux.Find(ctx) // there may be none
		h.sought = time.Now()
	}
	return h.usual, h.usual.Alive()
}

// inherited reports whether anything was told by an earlier daemon.
func (h *Herald) inherited() bool {
	for _, at := range h.Told {
		if at.Before(h.began) {
			return true
		}
	}
	return false
}

// notify runs the user's command. The text is in a variable and on its input, never in the command.
func (h *Herald) notify(ctx context.Context, command, notice string) error {
	ctx, cancel := context.WithTimeout(ctx, lockTime)
	defer cancel()
	cmd := post.Shell(ctx, command)
	cmd.Env, cmd.Dir, cmd.Stdin = append(os.Environ(), "ROUSE_NOTICE="+notice), h.host.Dirs.Config, strings.NewReader(notice+"\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("notify.command: %w: %s", err, text.Brief(string(out), 200))
	}
	return nil
}

func (h *Herald) options(reports []Report, global []tmux.Option) map[tmux.Server][]tmux.Option {
	all := map[tmux.Server][]tmux.Option{}
	for _, r := range reports {
		agent, err := h.host.Roster.Get(r.Address())
		if err != nil || agent.Server.PID == 0 {
			continue
		}
		if all[agent.Server] == nil {
			all[agent.Server] = append(all[agent.Server], global...)
		}
		switch {
		case r.Pane != "":
			all[agent.Server] = append(all[agent.Server], paneOptions(r.Pane, r.Name, string(r.State))...)
		case agent.Life == roster.Closed && agent.Pane != "":
			all[agent.Server] = append(all[agent.Server], paneOptions(agent.Pane, "", "")...)
		}
	}
	return all
}

func (h *Herald) publish(ctx context.Context, server tmux.Server, options []tmux.Option) error {
	now := make(map[tmux.Option]bool, len(options))
	var changed []tmux.Option
	for _, option := range options {
		if now[option] = true; !h.published[server][option] {
			changed = append(changed, option)
		}
	}
	if h.published[server] = now; len(changed) == 0 || !server.Alive() {
		return nil
	}
	err := server.Publish(ctx, changed...)
	if errors.Is(err, context.DeadlineExceeded) {
		delete(h.published, server)
		return err
	}
	return nil // a pane that has gone fails only its own option
}

// Withdraw says in each server's status line that nothing is being watched.
func (h *Herald) Withdraw(ctx context.Context) {
	for server, published := range h.published {
		options := []tmux.Option{{Name: "@rouse-status", Value: "rouse: stopped"}}
		for option := range published {
			if option.Name == "@rouse-state" {
				options = append(options, tmux.Option{Pane: option.Pane, Name: option.Name})
			}
		}
		if server.Alive() {
			_ = server.Publish(ctx, options...) // nobody is left to try again
		}
	}
}

// segment is the status line's summary, what needs a person first. It is made only of our own words and numbers.
func segment(reports []Report, mail []*inbox.Message, brakes *inbox.Brakes) []tmux.Option {
	count := map[string]int{}
	for _, m := range mail {
		count[string(m.State)]++
	}
	for _, r := range reports {
		if count[string(r.State)]++; r.Stuck {
			count["stuck"]++
		}
	}
	var parts []string
	if len(brakes.Paused) > 0 {
		parts = append(parts, "paused")
	}
	for _, word := range []string{
		string(inbox.Held), string(inbox.Uncertain), "stuck", string(profiles.Dialog), string(profiles.Limited),
		string(profiles.Unknown), string(inbox.Queued), string(profiles.Busy),
	} {
		if count[word] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count[word], word))
		}
	}
	if parts == nil {
		parts = []string{"quiet"}
	}
	return []tmux.Option{
		{Name: "@rouse-status", Value: "rouse: " + strings.Join(parts, ", ")},
		{Name: "@rouse-held", Value: strconv.Itoa(count[string(inbox.Held)] + count[string(inbox.Uncertain)])},
	}
}

// paneOptions are what a pane's own formats can show. Empty values unset them.
func paneOptions(pane, agent, state string) []tmux.Option {
	return []tmux.Option{{Pane: pane, Name: "@rouse-agent", Value: agent}, {Pane: pane, Name: "@rouse-state", Value: state}}
}
