package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/profiles"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// Report is how an agent stands.
type Report struct {
	Name         string         `json:"name"`
	Project      string         `json:"project"`
	CLI          string         `json:"cli"`
	Pane         string         `json:"pane"`
	State        profiles.State `json:"state"`
	Reason       string         `json:"reason"`
	Held         int            `json:"held"` // for a person: held or uncertain
	Queued       int            `json:"queued"`
	Since        time.Time      `json:"since,omitzero"`
	Touched      time.Time      `json:"touched,omitzero"` // a person's last key in the pane
	Rule         string         `json:"rule,omitempty"`
	Permissions  string         `json:"permissions,omitempty"` // the CLI's own mode
	Life         roster.Life    `json:"life"`
	Adopted      bool           `json:"adopted"`
	Paused       bool           `json:"paused"`
	Unreadable   bool           `json:"unreadable,omitempty"` // it is alive, and no rule knows its screen
	Stuck        bool           `json:"stuck,omitempty"`      // only a person can get it going
	Kept         bool           `json:"kept,omitempty"`       // its mail waits for a brake, a retry or another turn, not for the agent
	Stalled      bool           `json:"stalled,omitempty"`    // its mail has waited long, for nothing that will pass by itself
	Unwoken      bool           `json:"unwoken,omitempty"`    // wake = "none"
	PID          int            `json:"pid,omitempty"`
	Dir          string         `json:"dir"`
	Conversation string         `json:"conversation,omitempty"`
}

// Address is whom the report is about.
func (r Report) Address() inbox.Address { return inbox.Address{Project: r.Project, Name: r.Name} }

// NeedsPerson reports whether the agent or its mail waits for a person.
func (r Report) NeedsPerson() bool {
	return r.Held > 0 || r.Stuck || r.Stalled || r.Unreadable || r.State == profiles.Dialog || r.State == profiles.Limited ||
		r.State == profiles.Draft && r.Queued > 0
}

// describe reports on an agent from its record and, if it is live, a sight.
func describe(a *roster.Agent, settings config.Agent, s Sight) Report {
	r := Report{
		Name: a.Name, Project: a.Project, CLI: a.CLI, Pane: a.Pane, Life: a.Life, Adopted: a.Adopted, Dir: a.Dir,
		Conversation: a.Conversation, State: profiles.Exited, Unwoken: settings.Wake == config.WakeNone,
	}
	then := func(what string) string {
		if a.Note == "" {
			return what
		}
		return a.Note + "; " + what
	}
	switch {
	case a.Life == roster.Live:
		r.State, r.Reason = cmp.Or(s.State, profiles.Starting), cmp.Or(s.Reason, s.Obstacle())
		r.Rule, r.Permissions, r.PID = s.Rule, s.Mode, a.Process.PID
		r.Unreadable, r.Stuck = s.fate == present && s.State == profiles.Unknown, s.fate == serverGone
	case a.Life == roster.Down:
		r.Reason, r.Stuck = then("`rouse up "+a.Name+"` starts it"), a.Note != ""
	case a.Server.PID != 0 && !a.Server.Alive():
		r.Reason, r.Stuck = waitsForRestore, true
	case settings.Wake == config.WakeNone:
		r.Reason = then("it has no pane, and takes its mail with `rouse recv`")
	case a.Life == roster.Crashed:
		r.Reason = then("it is being respawned")
	case settings.Wake == config.WakeOneShot:
		r.State, r.Reason = profiles.Idle, "mail goes by one-shot"
	case a.Life == roster.OneShot || !*settings.KeepAlive:
		r.Reason = then("mail goes by one-shot")
	default:
		r.Reason = then("mail will resume it")
	}
	if a.Life != roster.Live && a.Life != roster.Crashed {
		r.Pane = ""
	}
	return r
}

func (c *courier) report() Report {
	if c.agent == nil {
		return Report{Name: c.address.Name, Project: c.address.Project, State: profiles.Unknown, Reason: c.failure}
	}
	r := describe(c.agent, c.settings, c.sight)
	if r.Touched = c.touched; r.State == profiles.Idle && c.calm.restless() {
		r.State, r.Reason = profiles.Busy, "the screen above its input keeps changing"
	}
	r.Kept = c.kept.Load()
	r.Since, r.Reason, r.Stuck = c.since, cmp.Or(c.failure, c.wait, r.Reason), r.Stuck || c.failure != ""
	return r
}

// Reports says how every agent stands. It takes what the daemon published, where that is about the agent's
// present process, and looks at the other panes itself. An agent that is down is left out unless it has mail.
func (h *Host) Reports(ctx context.Context, published []Report, mail []*inbox.Message, brakes *inbox.Brakes) []Report {
	// The daemon follows a record within moments, so with none written lately there is nothing to compare.
	if time.Since(h.Roster.Changed()) > flushTime && len(published) == len(h.Roster.Addresses()) {
		return h.tally(published, mail, brakes, time.Now())
	}
	known := map[inbox.Address]Report{}
	for _, r := range published {
		known[r.Address()] = r
	}
	agents := h.Roster.All()
	unseen := map[tmux.Server][]string{}
	for _, a := range agents {
		if r, ok := known[a.Address]; ok && r.Life == a.Life && (a.Life != roster.Live || r.PID == a.Process.PID) {
			continue
		}
		if delete(known, a.Address); a.Life == roster.Live {
			unseen[a.Server] = append(unseen[a.Server], a.Pane)
		}
	}
	looks := map[tmux.Server]look{}
	for server, panes := range unseen {
		view, err := server.Look(ctx, panes...)
		looks[server] = look{view, err}
	}
	reports := make([]Report, 0, len(agents))
	for _, a := range agents {
		r, ok := known[a.Address]
		if !ok {
			r = h.reportOn(a, looks[a.Server])
		}
		reports = append(reports, r)
	}
	return h.tally(reports, mail, brakes, time.Now())
}

func (h *Host) reportOn(a *roster.Agent, l look) Report {
	var s Sight
	if a.Life == roster.Live {
		if profile, err := h.Profiles.Get(a.CLI); err != nil {
			s.State, s.Reason = profiles.Unknown, err.Error()
		} else {
			s = judge(a, profile, l.view, l.err, Sight{})
		}
	}
	return describe(a, a.Settings(h.Settings()), s)
}

// tally adds what the store knows to each report.
func (h *Host) tally(reports []Report, mail []*inbox.Message, brakes *inbox.Brakes, now time.Time) []Report {
	reports = append([]Report{}, reports...)
	limits := h.Settings().Limits
	at := make(map[inbox.Address]*Report, len(reports))
	for i := range reports {
		reports[i].Paused = brakes.PausedFor(reports[i].Address())
		at[reports[i].Address()] = &reports[i]
	}
	for _, m := range mail {
		switch r := at[m.Recipient()]; {
		case r == nil:
		case m.State.NeedsPerson():
			r.Held++
		case m.State == inbox.Queued || m.State == inbox.Interrupted:
			r.Queued++
			patience := limits.DraftNotice.Duration
			if r.State == profiles.Busy {
				patience = limits.RunTime.Duration
			}
			r.Stalled = r.Stalled || !r.Paused && !r.Unwoken && !r.Kept && now.Sub(later(m.Changed, r.Since)) > patience
		case m.Attempt.Via == inbox.ViaPane && now.Sub(m.Changed) < silentTurn+flushTime &&
			(r.State == profiles.Idle || r.State == profiles.Draft && m.State == inbox.Typing):
			// The text in the input is ours, and after our Enter the screen looks idle until the turn shows.
			r.State, r.Reason = profiles.Busy, "it is being given "+m.ID
		case m.Attempt.Via == inbox.ViaOneShot:
			r.State, r.Reason, r.Since, r.Stalled = profiles.Busy, "a one-shot is running for "+m.ID, m.Attempt.At, false
		}
	}
	return slices.DeleteFunc(reports, func(r Report) bool { return r.Life == roster.Down && r.Held+r.Queued == 0 && !r.Stuck })
}
