package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/daemon"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session"
	"rouse/session/roster"
)

// plannedAgents returns what `rouse up` would start from the config, so that a night can be checked before it begins.
func (e *exam) plannedAgents() (planned []*roster.Agent) {
	for _, key := range e.Configured() {
		address := inbox.ParseAddress(key)
		if slices.ContainsFunc(e.agents, func(a *roster.Agent) bool {
			return a.Name == address.Name && (address.Project == "" || a.Project == address.Project)
		}) {
			continue
		}
		if address.Project == "" {
			address.Project, _ = e.Roster.Project(cmp.Or(e.Settings().Agent("", address.Name).Dir, "."))
		}
		settings := e.Settings().Agent(address.Project, address.Name)
		if !slices.ContainsFunc(planned, func(a *roster.Agent) bool { return a.Address == address }) {
			here, _ := os.Getwd()
			planned = append(planned, &roster.Agent{Address: address, CLI: settings.CLI, Dir: cmp.Or(settings.Dir, here), Args: settings.Args})
		}
	}
	return planned
}

func (e *exam) overnight(ctx context.Context, status daemon.Status) {
	mail, err := e.Store.Unfinished()
	brakes, unread := e.Store.Brakes()
	if err = cmp.Or(err, unread); err != nil {
		e.add(Fault, "store", err.Error(), "check that "+e.Dirs.State+" can be read")
		return
	}
	all := slices.Concat(e.agents, e.planned)
	if len(all) == 0 {
		e.add(Warning, "agents", "there are none", "run `rouse up NAME --cli CLI`, or `rouse adopt`")
	}
	e.brakes(brakes)
	e.waiting(mail)
	modes := map[inbox.Address]string{}
	for _, r := range e.Reports(ctx, status.Agents, mail, brakes) {
		modes[r.Address()] = r.Permissions
		e.pane(ctx, r)
	}
	for _, a := range e.planned {
		e.add(Warning, a.String(), "is in the config, but has not been started", "run `rouse up "+a.Name+"`")
	}
	for _, a := range all {
		e.routesTo(a, all)
		e.sourcesTo(a)
		e.permissions(ctx, a, cmp.Or(modes[a.Address], a.Permissions))
	}
}

func (e *exam) brakes(b *inbox.Brakes) {
	for _, scope := range b.Paused {
		if scope == inbox.Everything {
			e.add(Fault, "pause", "everything is paused", "run `rouse resume`")
		} else {
			e.add(Fault, "pause", scope+" is paused", "run `rouse resume "+text.Shell(scope)+"`")
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(b.LowQuota)) {
		e.add(Fault, "brakes", fmt.Sprintf("automatic mail to %s has stopped (%s)", provider, b.LowQuota[provider]), "run `rouse resume`")
	}
	for _, provider := range slices.Sorted(maps.Keys(b.Limited)) {
		if until := b.Limited[provider].Until; until.After(time.Now()) {
			e.add(Warning, "brakes", provider+" is at its usage limit until "+until.Local().Format("Mon 15:04"), "none; its mail goes on after that")
		}
	}
	limits := e.Settings().Limits
	e.add(OK, "brakes", fmt.Sprintf("mail is held after %d rounds of a task, or %d wakes of an agent in an hour", limits.RoundsPerTask, limits.WakesPerHour), "")
}

func (e *exam) waiting(mail []*inbox.Message) {
	count := map[inbox.State]int{}
	for _, m := range mail {
		if !m.ForPerson() {
			count[m.State]++
		}
	}
	for _, state := range []inbox.State{inbox.Held, inbox.Uncertain} {
		if count[state] > 0 {
			e.add(Fault, "mail", fmt.Sprintf("%d message(s) for agents are %s", count[state], state), "decide on them in `rouse popup`")
		}
	}
}

func (e *exam) pane(ctx context.Context, r session.Report) {
	agent := r.Address().String()
	switch {
	case r.Stuck || r.Life == roster.Down:
		e.add(Fault, agent, r.Reason, "see `rouse explain "+agent+"`")
	case r.State == profiles.Dialog:
		e.add(Fault, agent, "is at a dialog: "+r.Reason, "answer it in pane "+r.Pane)
	case r.State == profiles.Draft:
		e.add(Fault, agent, "has unsent text in its input, and mail waits behind that", "send or clear it in pane "+r.Pane)
	case r.Unreadable:
		e.add(Fault, agent, "no rule can read its screen: "+r.Reason, "run `rouse profile learn "+agent+"`")
	case e.blocked(ctx, r):
		e.add(Fault, agent, "its pane is in copy mode or has its input off, and mail waits for that", "put pane "+r.Pane+" back to normal")
	case r.Unwoken:
		e.add(Warning, agent, `has wake = "none", so mail waits until it runs `+"`rouse recv`", `set wake = "pane" if it does not`)
	}
}

// blocked reports whether tmux would keep what is typed from the agent.
func (e *exam) blocked(ctx context.Context, r session.Report) bool {
	agent, err := e.Roster.Get(r.Address())
	if err != nil || agent.Life != roster.Live {
		return false
	}
	sight, _ := e.See(ctx, agent) // a pane that cannot be seen is stuck, or unknown
	return sight.Pane.InMode || sight.Pane.InputOff
}

// permissions gives the profile's advice on how the agent's CLI was started.
func (e *exam) permissions(ctx context.Context, a *roster.Agent, mode string) {
	profile, err := e.Profiles.Get(a.CLI)
	if err != nil {
		return // said with the CLIs
	}
	launch := profiles.Launch{Env: append(os.Environ(), a.Home...), Dir: a.Dir, Args: a.Args, Mode: mode, Conversation: a.Conversation}
	oneShots := a.Life == roster.OneShot || a.Settings(e.Settings()).Wake == config.WakeOneShot
	for _, advice := range profile.Overnight(launch, checkout(ctx, a.Dir), oneShots) {
		level, fix := Warning, advice.Fix
		if advice.Stops {
			level = Fault
		}
		if advice.Args != nil {
			fix += ":"
		}
		for _, arg := range advice.Args {
			fix += " " + text.Shell(arg)
		}
		e.add(level, a.String(), advice.Problem, fix)
	}
}

func checkout(ctx context.Context, dir string) profiles.Checkout {
	out, _ := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--git-dir", "--git-common-dir").Output()
	paths := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(paths) != 2 {
		return profiles.Checkout{}
	}
	for i, path := range paths {
		if !strings.HasPrefix(path, "/") {
			path = dir + "/" + path
		}
		paths[i] = roster.RealPath(path)
	}
	return profiles.Checkout{GitDir: paths[0], CommonDir: paths[1]}
}
