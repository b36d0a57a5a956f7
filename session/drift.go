package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"rouse/profiles"
	"rouse/session/roster"
)

// An unreadable screen is most likely a changed UI if the CLI is new to its profile, so the person hears sooner.
const (
	askVersionAfter = 2 * time.Second
	driftNotice     = 5 * time.Second
)

// drifts is what is known of the agents whose screens cannot be read. Both maps are by address.
type drifts struct {
	versions sync.Map // of version; asking can take seconds, so nobody waits for it
	notices  sync.Map // of string
}

type version struct {
	pid    int
	number string
}

// CLIVersion returns the version of the CLI on the agent's PATH, or "" if it does not say.
func (h *Host) CLIVersion(ctx context.Context, agent *roster.Agent, profile *profiles.Profile) string {
	env, err := runnerEnv(ctx, agent)
	if err != nil {
		return ""
	}
	version, _ := profile.Version(ctx, env)
	return version
}

// unseenVersion returns the agent's CLI version once that is known not to be one that its profile was checked on.
func (h *Host) unseenVersion(r Report) string {
	if r.PID == 0 {
		return ""
	}
	agent, err := h.Roster.Get(r.Address())
	if err != nil {
		return ""
	}
	profile, err := h.Profiles.Get(agent.CLI)
	if err != nil || len(profile.Checked) == 0 {
		return ""
	}
	stored, _ := h.drifts.versions.Load(agent.Address)
	known, _ := stored.(version)
	if known.pid != r.PID {
		known = version{pid: r.PID}
		h.drifts.versions.Store(agent.Address, known)
		go func() {
			number := h.CLIVersion(context.Background(), agent, profile) // it has a time limit of its own
			h.drifts.versions.CompareAndSwap(agent.Address, known, version{r.PID, number})
		}()
	}
	if slices.Contains(profile.Checked, known.number) {
		return ""
	}
	return known.number
}

// drift returns the notice that stands for an agent, or "". A changed UI may leave its turns and dialogs readable,
// so the notice stands, and is not given again, until the agent is idle.
func (h *Host) drift(r Report, lasted time.Duration) string {
	if r.State == profiles.Idle || r.State == profiles.Exited {
		h.drifts.notices.Delete(r.Address())
	} else if r.Unreadable {
		if text := h.driftText(r, lasted); text != "" {
			h.drifts.notices.Store(r.Address(), text)
		}
	}
	stored, _ := h.drifts.notices.Load(r.Address())
	text, _ := stored.(string)
	return text
}

// driftText is the notice for a pane that no rule has been able to read for this long, or "" if it is too soon.
// The mending command comes before the reason, which a status line may cut short.
func (h *Host) driftText(r Report, lasted time.Duration) string {
	patience, version := h.Settings().Limits.UnknownNotice.Duration, ""
	if r.Rule == profiles.SizeRule {
		if lasted <= patience {
			return ""
		}
		return fmt.Sprintf("%s's pane is %s; make it larger", r.Address(), r.Reason)
	}
	if lasted > askVersionAfter {
		if unseen := h.unseenVersion(r); unseen != "" {
			patience, version = min(patience, driftNotice), fmt.Sprintf(" (%s %s is new to its profile)", r.CLI, unseen)
		}
	}
	if lasted <= patience {
		return ""
	}
	return fmt.Sprintf("no rule can read %s%s; `rouse profile learn %s` mends that: %s; `rouse fallback %s` goes on without the pane",
		r.Address(), version, r.Address(), r.Reason, r.Address())
}
