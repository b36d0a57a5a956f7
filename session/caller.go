package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/inbox"
	"rouse/inbox/policy"
	"rouse/internal/proc"
	"rouse/profiles"
	"rouse/session/roster"
)

// Caller is who runs this command.
type Caller struct {
	Inside bool          // an agent does, and not the person
	Agent  *roster.Agent // which one; nil if that cannot be told, or it is not one of ours
	CLI    string        // of an agent that cannot be told
	Sign   string        // what shows that it is an agent
}

// Caller works out who runs this command, from its ancestry and environment. That stops accidents and sandboxed
// agents. A process with all the user's rights can get round it.
func (h *Host) Caller() Caller {
	var above *roster.Agent
	name := os.Getenv(AgentVar)
	for _, p := range proc.Ancestors(os.Getpid()) {
		if above = h.Roster.Of(roster.Process{PID: p.PID, Start: p.Start}); above != nil {
			break
		}
		// A sandbox hides the agent's own process, but not the ones that it started with the agent's environment.
		env, _ := proc.Environ(p.PID)
		for _, variable := range only(env, []string{OutboxVar}) {
			if outboxes, key := filepath.Split(strings.TrimPrefix(variable, OutboxVar+"=")); roster.RealPath(outboxes) == roster.RealPath(h.Dirs.Outboxes()) {
				name = inbox.AddressOfKey(key).String()
			}
		}
	}
	if above != nil && !above.Adopted {
		return Caller{Inside: true, Agent: above, Sign: "it runs under " + above.Name}
	}
	if name != "" && above == nil {
		agent, _ := h.Roster.Get(inbox.ParseAddress(name)) // it is an agent even if it is not on the roster
		return Caller{Inside: true, Agent: agent, CLI: "agent", Sign: AgentVar + " is set"}
	}
	// The commands of several agents may run under one shared server, and only this variable tells them apart.
	if profile, id := h.Profiles.InConversation(os.Environ()); profile != nil {
		agent := h.speaker(profile, id, above)
		return Caller{Inside: true, Agent: agent, CLI: profile.Name, Sign: profile.ConversationVar + " is set"}
	}
	if above != nil {
		return Caller{Inside: true, Agent: above, Sign: "it runs under " + above.Name}
	}
	return Caller{}
}

// speaker returns the agent whose conversation this is, or nil. above is the one whose process the command runs under.
func (h *Host) speaker(profile *profiles.Profile, conversation string, above *roster.Agent) *roster.Agent {
	agents := h.Roster.All()
	if i := slices.IndexFunc(agents, func(a *roster.Agent) bool { return a.Conversation == conversation }); i >= 0 {
		return agents[i]
	}
	// The daemon may not have noticed yet that a message has arrived in it.
	mail, _ := h.Store.Unfinished()
	for _, m := range mail {
		if agent, err := h.Roster.Get(m.Recipient()); err == nil && m.State.Running() && agent.CLI == profile.Name {
			if path, ok := profile.Transcript(conversation, agent.Home); ok {
				if turn, _ := profile.Turn(path, 0, marker(m)); turn.Prompted {
					return agent
				}
			}
		}
	}
	// A shared server runs under whichever pane started it, and such a pane shows no conversation of its own.
	if above != nil && (above.CLI != profile.Name || profile.Conversation(above.Process.PID, above.Home) != "") {
		return above
	}
	return soleStranger(agents, profile.Name)
}

// soleStranger returns the one adopted agent of this CLI, in the current folder, whose conversation is not yet known.
func soleStranger(agents []*roster.Agent, cli string) *roster.Agent {
	here, _ := os.Getwd()
	found := slices.DeleteFunc(slices.Clone(agents), func(a *roster.Agent) bool {
		return !a.Adopted || a.Life != roster.Live || a.CLI != cli || a.Conversation != "" || !policy.Within(roster.RealPath(here), a.Dir)
	})
	if len(found) == 1 {
		return found[0]
	}
	return nil
}
