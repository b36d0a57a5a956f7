package session

import (
	"context"
	"os"
	"slices"
	"strings"

	"rouse/inbox"
	"rouse/session/roster"
)

// Restored is the outcome of restoring one agent.
type Restored struct {
	Agent   inbox.Address
	Missing []string // variables that it had, and the caller has not
	Err     error
}

// Restore brings back every agent whose tmux server has gone, with this process's environment.
func (h *Host) Restore(ctx context.Context) []Restored {
	var all []Restored
	for _, agent := range h.Roster.All() {
		if agent.Life == roster.Down || agent.Server.PID == 0 || agent.Server.Alive() {
			continue
		}
		all = append(all, Restored{Agent: agent.Address, Missing: missing(agent.Variables), Err: h.restore(ctx, agent.Address)})
	}
	return all
}

func (h *Host) restore(ctx context.Context, address inbox.Address) error {
	unlock, err := h.lock(ctx, address)
	if err != nil {
		return err
	}
	defer unlock()
	known, err := h.Roster.Get(address)
	if err != nil || known.Server.Alive() {
		return err
	}
	if err := awaitExit(ctx, known); err != nil {
		return err
	}
	agent := *known
	agent.Crashes = 0
	settings := agent.Settings(h.Settings())
	// What the person closed stays closed. It only needs a server to come back in.
	return h.start(ctx, agent, settings, agent.Life == roster.Closed && (agent.Quit || !*settings.KeepAlive))
}

// missing leaves out the variables that belong to one login or terminal, and are expected to go with it.
func missing(names []string) []string {
	passing := []string{"SSH_C", "SSH_TTY", "XDG_SESSION_", "XDG_VTNR", "WINDOWID", "TERM_SESSION_ID", "ITERM_", "KITTY_", "WEZTERM_", "ALACRITTY_", "VTE_", "GNOME_TERMINAL_", "TMUX_PLUGIN_"}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, set := os.LookupEnv(name)
		return set || slices.ContainsFunc(passing, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}
