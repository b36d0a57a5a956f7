package session

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/session/roster"
)

// maxTyped is the longest body that is typed. For a longer one the envelope says how to read it.
const maxTyped = 128 << 10

// marker starts the envelope of a message, and nothing else that we type.
func marker(m *inbox.Message) string { return "[rouse " + m.ID + "]" }

var lookalike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\[([\s\p{Cf}\p{Z}]*rouse[\s\p{Cf}\p{Z}])`)
})

// disarm keeps text from passing for the start or end of an envelope.
func disarm(s string) string { return lookalike().ReplaceAllString(s, `[\$1`) }

// Envelope is a message as the agent receives it. escape makes text safe for the way that it is handed over.
func (h *Host) Envelope(agent *roster.Agent, m *inbox.Message, escape func(string) string) string {
	var e strings.Builder
	header := fmt.Sprintf("from %s to %s", text.Line(m.Sender().From(m.ToProject)), m.To)
	if m.ReplyTo != "" {
		header += ", in reply to " + text.Line(m.ReplyTo)
	}
	if subject := text.Line(m.Subject); subject != "" {
		header += ": " + subject
	}

	rouse := text.Shell(h.binaryFor(agent))
	show := fmt.Sprintf("%s show %s --body%s", rouse, m.ID, h.homeFlag(agent))
	var clean, instead, note string
	switch {
	case m.Attempt.Continue:
		instead = fmt.Sprintf("Your turn was cut short. Please continue with %s from where you stopped. If you no longer have its text, run: %s", m.ID, show)
	case len(m.Body) > maxTyped && m.Attempt.Via != inbox.ViaWaiter:
		instead = fmt.Sprintf("This message is too long to type (%d bytes). Read all of it with: %s", len(m.Body), show)
	default:
		clean = text.Clean(m.Body) + "\n"
	}
	// Together, and with their line ends, as a false marker can run over those.
	header, body, _ := strings.Cut(disarm(header+"\n"+clean), "\n")
	if body = escape(body); body != clean || m.Attempt.Via == inbox.ViaPane && strings.Contains(body, "\t") {
		note = "Typing may have changed tabs or added backslashes. For the exact text, run: " + show + "\n"
	}
	fmt.Fprintf(&e, "%s %s\n%s\n", marker(m), escape(header), cmp.Or(instead, strings.TrimRight(body, "\n")))

	if m.Asker != "" {
		note += "The sender is waiting for your answer. "
	}
	fmt.Fprintf(&e, "[rouse %s ends] %sTo answer, run:\n", m.ID, note)
	from := ""
	if agent.Adopted {
		// Its commands may run in a server that it shares with other agents, where nothing else says who it is.
		from = " --from " + text.Shell(agent.String())
	}
	fmt.Fprintf(&e, "%s reply %s -%s%s <<'ROUSE_END'\nyour answer\nROUSE_END", rouse, m.ID, h.homeFlag(agent), from)
	return e.String()
}

// binaryFor is the rouse that the agent may run with no prompt, which after an upgrade may not be this one.
func (h *Host) binaryFor(agent *roster.Agent) string {
	if _, err := os.Stat(agent.Rouse); err == nil && !agent.Adopted {
		return agent.Rouse
	}
	return h.Rouse
}

// homeFlag tells the commands of an agent that we did not launch where the mail is.
func (h *Host) homeFlag(agent *roster.Agent) string {
	if !agent.Adopted {
		return ""
	}
	return " --home " + text.Shell(h.Dirs.State)
}

// intro tells a launched agent who it is.
func (h *Host) intro(agent *roster.Agent) string {
	return fmt.Sprintf(`You are the agent named %q in the project %q. Mail from the person and from other agents reaches you through rouse, as prompts that start with "[rouse ID]" and end with the command that answers them. Answer only when an answer is needed. To write to another agent, or to "person", run:
%s send NAME - <<'ROUSE_END'
your message
ROUSE_END
With "ask" in place of "send", the command waits for the answer and prints it. Otherwise end your turn: an answer will wake you.`,
		agent.Name, agent.Project, text.Shell(h.Rouse))
}
