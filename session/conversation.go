package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/proc"
	"rouse/profiles"
	"rouse/session/roster"
)

// track keeps the record of what only the live process can tell: its conversation, helpers and permission mode.
// Those change along with the screen, so a still pane costs nothing.
func (c *courier) track() error {
	s := c.sight
	if s.fate != present || !c.tracked.Before(s.At) || c.tracked.After(s.Pane.Output.Add(flushTime)) && c.agent.Ready {
		return nil
	}
	// A conversation is switched from an input at rest, and a crash may follow at once.
	if wait := listEvery - time.Since(c.tracked); wait > 0 && (!s.InputReady || s.Above == c.trackedAbove) {
		c.again(wait)
		return nil
	}
	c.trackedAbove = s.Above
	return c.trackNow()
}

func (c *courier) trackNow() error {
	c.tracked = time.Now()
	a, s := *c.agent, c.sight
	if id := c.profile.Conversation(a.Process.PID, a.Home); id != "" && id != a.Conversation {
		a.Conversation, a.HadTurn = id, false
		c.followTranscript("")
	}
	if c.transcript == "" && a.Conversation != "" {
		if path, ok := c.profile.Transcript(a.Conversation, a.Home); ok {
			a.HadTurn = true
			c.followTranscript(path)
		}
	}
	if !a.Ready {
		a.Helpers = helpers(a.Process, c.profile)
	}
	if a.Ready = a.Ready || s.InputReady || s.State == profiles.Busy; s.InputReady {
		a.Permissions = s.Mode
	}
	if was := c.agent; a.Conversation == was.Conversation && a.HadTurn == was.HadTurn && a.Ready == was.Ready &&
		a.Permissions == was.Permissions && slices.Equal(a.Helpers, was.Helpers) {
		return nil
	}
	return c.update(func(r *roster.Agent) {
		r.Conversation, r.HadTurn, r.Ready, r.Permissions, r.Helpers = a.Conversation, a.HadTurn, a.Ready, a.Permissions, a.Helpers
		r.Worked = r.Worked || a.Ready
	})
}

// checkAlone refuses mail for an agent that has opened an older agent's conversation, as a turn would fork it.
func (c *courier) checkAlone() error {
	if c.alone == c.agent.Conversation {
		return nil
	}
	if twin := c.twin(c.agent); twin != nil && twin.Started.Before(c.agent.Started) {
		return fmt.Errorf("it has opened %s's conversation, so its mail waits until one of them has another", twin)
	}
	c.alone = c.agent.Conversation
	return nil
}

// helpers finds the other processes of the CLI in the top one's job.
func helpers(top roster.Process, profile *profiles.Profile) []roster.Process {
	var found []roster.Process
	for _, p := range proc.Job(top.PID) {
		if args, _ := proc.Args(p.PID); p.PID != top.PID && profile.Runs(args) {
			found = append(found, roster.Process{PID: p.PID, Start: p.Start})
		}
	}
	return found
}

// followTranscript has writes to path stir this courier, in place of those to the file before.
func (c *courier) followTranscript(path string) {
	c.fleet.followFile(c, c.transcript, path)
	c.transcript, c.heeded = path, fileSize(path)
}

// heedTranscript reports whether what was just written calls for a look. In a turn, only its end does.
func (c *courier) heedTranscript() bool {
	from := c.heeded
	if c.heeded = fileSize(c.transcript); c.sight.read.State == profiles.Busy && c.profile.RecordsEnds() && !c.profile.Ends(c.transcript, from) {
		return false
	}
	c.stirred = time.Now()
	return true
}

// turn reads what the transcript says of m's latest attempt.
func (c *courier) turn(m *inbox.Message) profiles.Turn {
	if c.profile == nil {
		return profiles.Turn{}
	}
	if c.transcript != "" && m.Attempt.Conversation == c.agent.Conversation {
		if turn, _ := c.profile.Turn(c.transcript, m.Attempt.Offset, marker(m)); turn.Prompted {
			return turn
		}
	}
	if c.sight.fate == present {
		_ = c.trackNow() // the next step reports what fails here
	}
	turn, id := findTurn(c.profile, c.agent, m)
	if turn.Prompted && (id != c.agent.Conversation && id != m.Attempt.Conversation || id == c.agent.Conversation && !c.agent.HadTurn) {
		c.followTranscript("")
		_ = c.update(func(a *roster.Agent) { a.Conversation, a.HadTurn = id, true })
	}
	return turn
}

// askConversation finds out where m went, from a CLI that tells only when it is asked. It asks once for each message.
func (c *courier) askConversation(ctx context.Context, m *inbox.Message) error {
	if !c.profile.MustBeAsked() || c.askedAbout == m.ID {
		return nil
	}
	c.askedAbout = m.ID
	env, err := runnerEnv(ctx, c.agent)
	if err != nil {
		return err
	}
	id, err := c.profile.AskConversation(ctx, marker(m), env)
	if id == "" || id == c.agent.Conversation {
		return err
	}
	return c.update(func(a *roster.Agent) { a.Conversation, a.HadTurn = id, true })
}

// findTurn looks for m's prompt in the conversation that it was meant for, then in the agent's present one,
// and then, for a CLI whose process does not tell, in any that has changed since.
func findTurn(profile *profiles.Profile, agent *roster.Agent, m *inbox.Message) (turn profiles.Turn, conversation string) {
	read := func(id string) bool {
		var offset int64
		if id == m.Attempt.Conversation {
			offset = m.Attempt.Offset
		}
		if path, ok := profile.Transcript(id, agent.Home); id != "" && ok {
			turn, _ = profile.Turn(path, offset, marker(m))
		}
		conversation = id
		return turn.Prompted
	}
	if read(m.Attempt.Conversation) || agent.Conversation != m.Attempt.Conversation && read(agent.Conversation) {
		return turn, conversation
	}
	if (agent.Conversation == "" || !profile.ShowsConversation() || agent.Adopted && profile.Conversation(agent.Process.PID, agent.Home) == "") &&
		read(profile.Search(marker(m), m.Attempt.At.Add(-time.Second), agent.Home)) {
		return turn, conversation
	}
	return profiles.Turn{}, ""
}

// provablyAbsent reports whether the transcript, in which m was not found, is sure to be the one that would hold it.
func (c *courier) provablyAbsent(m *inbox.Message) bool {
	id := c.profile.Conversation(c.agent.Process.PID, c.agent.Home)
	if id == "" || id != cmp.Or(m.Attempt.Conversation, id) {
		return false
	}
	_, err := os.Stat(c.transcript)
	return err == nil || !c.agent.HadTurn
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
