package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/config"
	"rouse/session/roster"
)

// routesTo asks policy what would become of mail to an agent from each of the others in its project.
// One closed route may be meant. An agent that nobody can reach is a fault.
func (e *exam) routesTo(to *roster.Agent, all []*roster.Agent) {
	level, closed := Fault, map[string]policy.Verdict{}
	for _, from := range all {
		if from == to || from.Project != to.Project {
			continue
		}
		passes, prose := e.try(from.Address, to)
		if !passes {
			closed[from.Name] = prose
			continue
		}
		if level = Warning; prose.Action == policy.Allow {
			e.add(OK, "route", route(from.Name, to)+" needs no approval", "")
		} else {
			e.add(Warning, "route", route(from.Name, to)+" is held for plain prose: "+prose.Reason,
				"tell "+from.Name+" the form that passes, or loosen "+e.table(to))
		}
	}
	names := slices.Sorted(maps.Keys(closed))
	senders := slices.Compact(slices.Sorted(slices.Values(slices.Concat(to.Settings(e.Settings()).Senders, names))))
	for _, name := range names {
		fix := fmt.Sprintf(`set mode = "auto" and senders = ["%s"] in %s`, strings.Join(senders, `", "`), e.table(to))
		switch {
		case closed[name].Brake == inbox.QuotaBrake:
			fix = "run `rouse resume`"
		case closed[name].Brake != "":
			fix = "wait for the hour to pass, or raise wakes_per_hour in [limits]"
		case to.Mode != "" || to.Senders != nil:
			fix += ", and start it again without --mode and --senders, which override that"
		}
		e.add(level, "route", route(name, to)+" would be held: "+closed[name].Reason, fix)
	}
}

// sourcesTo checks that the sources which name an agent can wake it. A schedule needs no approval.
func (e *exam) sourcesTo(to *roster.Agent) {
	for _, source := range e.Settings().Sources {
		named := inbox.ParseAddress(source.To)
		if named.Name != to.Name || named.Project != "" && named.Project != to.Project || source.Kind == config.Schedule {
			continue
		}
		// Only a command's sender is known. The others pass if mail from any of the agent's senders would.
		senders, listed := []string{source.Name}, strconv.Quote(source.Name)
		if source.Kind != config.Command {
			senders, listed = slices.Concat(to.Settings(e.Settings()).Senders, []string{"its writer"}), "those who write there"
		}
		var prose policy.Verdict
		if !slices.ContainsFunc(senders, func(sender string) (passes bool) {
			passes, prose = e.try(inbox.Address{Name: sender}, to)
			return passes
		}) {
			e.add(Fault, "route", route(source.Key(), to)+" would be held: "+prose.Reason,
				fmt.Sprintf(`set mode = "auto", and add %s to senders, in %s`, listed, e.table(to)))
		}
	}
}

func route(from string, to *roster.Agent) string { return from + " -> " + to.String() }

func (e *exam) table(a *roster.Agent) string {
	return fmt.Sprintf("[agents.%q] of %s", a.String(), e.Dirs.File())
}

// try reports whether any form of mail passes, and the verdict on plain prose.
func (e *exam) try(from inbox.Address, to *roster.Agent) (passes bool, prose policy.Verdict) {
	verb := inbox.VerbTask
	if verbs := to.Settings(e.Settings()).Verbs; len(verbs) > 0 {
		verb = verbs[0]
	}
	for _, body := range []string{"Please go on.", verb + " doctor-1 go on", fmt.Sprintf(`TASKJSON {"type":%q,"task_id":"doctor-1","action":"go on"}`, verb)} {
		m := inbox.Slip{From: from, To: to.Address, Body: body}.Message()
		m.Origin = inbox.Claimed
		verdict, err := e.Foresee(m)
		if err != nil {
			return false, policy.Verdict{Reason: err.Error()}
		}
		if prose = cmp.Or(prose, verdict); verdict.Action == policy.Allow {
			return true, prose
		}
	}
	return false, prose
}
