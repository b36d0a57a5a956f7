// Package doctor finds what is wrong with a set-up, and what would stop an unattended run. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"rouse/internal/daemon"
	"rouse/internal/memo"
	"rouse/profiles"
	"rouse/session"
	"rouse/session/roster"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning" // it may be meant, or may never matter
	Fault   Level = "fault"
)

// Finding is one thing that was checked. All but an OK have a fix.
type Finding struct {
	Level  Level  `json:"level"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// exam is one run of the doctor.
type exam struct {
	*session.Host
	agents   []*roster.Agent // that are not down
	planned  []*roster.Agent // that the config names, and that have no record or are down
	findings []Finding
}

// Examine checks the set-up, and with overnight also all that would need a person before the morning.
func Examine(ctx context.Context, host *session.Host, overnight bool) []Finding {
	e := &exam{Host: host}
	e.agents = slices.DeleteFunc(e.Roster.All(), func(a *roster.Agent) bool { return a.Life == roster.Down })
	e.planned = e.plannedAgents()
	status := daemon.Published(e.Dirs)
	e.tmux(ctx)
	e.clis(ctx)
	e.files(status)
	e.daemon(status)
	e.hooks()
	if overnight {
		e.overnight(ctx, status)
	}
	return e.findings
}

func (e *exam) add(level Level, check, detail, fix string) {
	if f := (Finding{level, check, detail, fix}); !slices.Contains(e.findings, f) {
		e.findings = append(e.findings, f)
	}
}

func (e *exam) clis(ctx context.Context) {
	all := e.Profiles.All()
	versions, errs := make([]string, len(all)), make([]error, len(all))
	var asking sync.WaitGroup
	for i, p := range all {
		asking.Go(func() { versions[i], errs[i] = p.Version(ctx, os.Environ()) })
	}
	asking.Wait()

	used := map[string]bool{}
	for _, a := range slices.Concat(e.agents, e.planned) {
		if a.CLI == "" {
			continue
		}
		used[a.CLI] = used[a.CLI] || !a.Adopted
		if _, err := e.Profiles.Get(a.CLI); err != nil {
			e.add(Fault, a.String(), err.Error(), "correct its cli, or add that profile to "+e.Dirs.Profiles())
		}
	}
	for i, p := range all {
		e.cli(p, versions[i], errs[i], used[p.Name])
	}
	if !slices.ContainsFunc(all, func(p *profiles.Profile) bool { return p.Installed(os.Environ()) }) {
		e.add(Warning, "CLIs", "no CLI that rouse knows is on PATH", "install one, or see `rouse profile learn --help` for another")
	}
}

func (e *exam) cli(p *profiles.Profile, version string, err error, used bool) {
	switch {
	case err != nil && len(p.Checked) == 0 && p.Installed(os.Environ()):
		e.add(OK, p.Name, "installed; its profile names no version", "")
	case err != nil && used:
		e.add(Fault, p.Name, err.Error(), "make it run from this shell, since agents are started with it")
	case err != nil:
		e.add(OK, p.Name, "no agent is started with it, and "+err.Error(), "")
	case len(p.Checked) == 0 || slices.Contains(p.Checked, version):
		e.add(OK, p.Name, version, "")
	default:
		e.add(Warning, p.Name, fmt.Sprintf("%s, and its profile was checked on %s", version, strings.Join(p.Checked, ", ")),
			"none while `rouse status` can read its panes; if one stays unknown, run `rouse profile learn NAME`")
	}
}

// files checks the config and the profiles, and passes on what only the daemon can see.
func (e *exam) files(status daemon.Status) {
	own := e.Problems()
	if _, err := e.Config.Get(); err != nil {
		e.add(Fault, "config", err.Error(), "correct the file; a running daemon keeps the last good config until then")
	} else if _, err := os.Stat(e.Dirs.File()); err != nil {
		e.add(OK, "config", "none at "+e.Dirs.File()+", so the defaults apply", "")
	} else {
		e.add(OK, "config", e.Dirs.File(), "")
	}
	for _, err := range e.Profiles.Problems() {
		e.add(Fault, "profile", err.Error(), "correct the file, or remove it")
	}
	for _, problem := range append(own, status.Problems...) {
		if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Level == Fault && strings.HasPrefix(problem, f.Detail) }) {
			e.add(Fault, "problem", problem, "mend what it names; "+daemon.LogFile(e.Dirs)+" may say more")
		}
	}
}

func (e *exam) daemon(status daemon.Status) {
	switch {
	case status.Process.PID != 0:
		e.add(OK, "daemon", fmt.Sprintf("running, as process %d", status.Process.PID), "")
	case len(e.agents) == 0:
		e.add(OK, "daemon", "not running; the first agent starts it", "")
	default:
		e.add(Fault, "daemon", "not running, so no mail is delivered", "run `rouse daemon start`")
	}
}

// hooks checks the memo guard in this folder's project and in each agent's.
func (e *exam) hooks() {
	_, here := e.Roster.Project(".")
	roots := []string{here}
	for _, a := range e.agents {
		if !slices.Contains(roots, a.Root) {
			roots = append(roots, a.Root)
		}
	}
	for _, root := range roots {
		hooks, err := memo.Health(e.Dirs.State, root)
		if err != nil {
			e.add(Warning, "memo", err.Error(), "check that "+root+" is still there, and can be read")
		}
		for _, h := range hooks {
			hook := fmt.Sprintf("%s's %s hook in %s", h.Owner, h.Event, h.Path)
			if h.Problem == "" {
				e.add(OK, "memo", hook+" has been seen to run", "")
			} else {
				e.add(Warning, "memo", hook+" may guard nothing", h.Problem)
			}
		}
	}
}
