package session

import (
	"context"
	"errors"
	"time"

	"rouse/profiles"
	"rouse/screen"
	"rouse/session/roster"
	"rouse/session/tmux"
)

// fate is what has become of an agent's pane and process.
type fate int

const (
	unseen    fate = iota // not looked at yet, or tmux did not answer
	present               // the CLI has the pane's keyboard
	suspended             // it exists, but something else has the keyboard
	ended                 // the pane is there and the process is not
	paneGone
	serverGone
)

// Sight is the verdict on an agent at one moment. Status, explain and the courier all go by it.
type Sight struct {
	profiles.Verdict
	At     time.Time
	Pane   tmux.Pane
	Screen *screen.Screen // nil unless the pane was captured

	fate fate
	read profiles.Verdict // of the screen alone
	by   *profiles.Profile
}

// gone reports whether the agent's process has lost its pane for good.
func (s Sight) gone() bool { return s.fate >= ended }

// cleared reports whether the input shows, and holds nothing.
func (s Sight) cleared() bool {
	return s.fate == present && s.Input == "" && (s.read.InputReady || s.read.State == profiles.Busy)
}

// Obstacle says why keys may not be sent now, whatever the screen shows, or "".
func (s Sight) Obstacle() string {
	const resolution = time.Second // of tmux's record of the last key
	switch {
	case s.fate != present:
		return s.Reason
	case s.Pane.InMode:
		return "the pane is in copy mode"
	case s.Pane.InputOff:
		return "the pane's input is turned off"
	case s.At.Before(s.Pane.Keys.Add(resolution + personQuiet)):
		return "you are typing in the pane"
	}
	return ""
}

// See takes one look at an agent.
func (h *Host) See(ctx context.Context, agent *roster.Agent) (Sight, error) {
	profile, err := h.Profiles.Get(agent.CLI)
	if err != nil {
		return Sight{}, err
	}
	view, err := agent.Server.Look(ctx, agent.Pane)
	return judge(agent, profile, view, err, Sight{}), nil
}

// judge turns what tmux said into a sight. The last one saves reading the same screen again.
func judge(agent *roster.Agent, profile *profiles.Profile, view tmux.View, err error, last Sight) Sight {
	pane, listed := view.Panes[agent.Pane]
	s := Sight{At: view.At, Pane: pane}
	s.readScreen(profile, last)
	exited := func(f fate, reason string) Sight {
		s.fate, s.Verdict = f, profiles.Verdict{State: profiles.Exited, Reason: reason}
		return s
	}
	process, alive := agent.Process.Get()
	switch {
	case errors.Is(err, tmux.ErrNoServer):
		return exited(serverGone, waitsForRestore)
	case err != nil:
		s.Verdict = profiles.Verdict{State: profiles.Unknown, Reason: err.Error()}
		return s
	case !listed || pane.PID != agent.PanePID:
		return exited(paneGone, "its pane is gone")
	case pane.Dead || !alive:
		return exited(ended, agent.CLI+" has exited")
	case process.Stopped || process.Group != process.Foreground:
		return exited(suspended, agent.CLI+" is suspended or in the background")
	case s.Screen == nil:
		s.Verdict = profiles.Verdict{State: profiles.Starting, Reason: "not read yet"}
		return s
	}
	s.fate, s.Verdict = present, s.read
	switch {
	case s.InputReady && profile.Working(agent.Process.PID, agent.Home):
		s.State, s.InputReady, s.Reason = profiles.Busy, false, agent.CLI+" reports that it is still working"
	case s.InputReady && agent.HadTurn && !agent.Adopted && !agent.Ready && s.At.Sub(agent.Started) < startTime && !profile.Resumed(s.Screen):
		s.State, s.InputReady, s.Reason = profiles.Starting, false, agent.CLI+" is loading its conversation"
	case s.Unsure && s.At.Sub(pane.Output) < longestPause && profile.MidTurn(agent.Process.PID, agent.Home, launched(agent)):
		s.State, s.InputReady, s.Reason = profiles.Busy, false, "its transcript shows a reply under way"
	case (s.State == profiles.Unknown || s.State == profiles.Exited) && !agent.Adopted && !agent.Ready && s.At.Sub(agent.Started) < startTime:
		s.State, s.Reason = profiles.Starting, agent.CLI+" is starting"
	case (s.State == profiles.Starting || s.State == profiles.Exited) && s.At.Sub(later(agent.Started, pane.Output)) > startTime:
		s.State, s.Reason = profiles.Unknown, agent.CLI+" is running, and shows no input"
	}
	return s
}

// launched is when the agent's process began, or zero if that is not known.
func launched(agent *roster.Agent) time.Time {
	if agent.Adopted {
		return time.Time{}
	}
	return agent.Started
}

func (s *Sight) readScreen(profile *profiles.Profile, last Sight) {
	if s.Pane.Capture == nil {
		return
	}
	if s.by = profile; last.Screen != nil && *last.Pane.Capture == *s.Pane.Capture {
		if s.Screen, s.read = last.Screen, last.read; last.by == profile {
			return
		}
	} else {
		// The process itself is checked, which is exact. The command's name may be that of a wrapper script's shell.
		capture := *s.Pane.Capture
		capture.Command = ""
		s.Screen = screen.Parse(capture)
	}
	s.read = profile.Read(s.Screen)
}

// calm is how long a screen has been ready for a message, unchanged.
type calm struct {
	since   time.Time // zero while it is not ready
	looks   int
	changes int // in a row, none of them followed by stillness
}

func (c *calm) observe(last, now Sight) {
	switch {
	case !now.InputReady:
		*c = calm{}
	case last.InputReady && !c.since.IsZero() && last.Above == now.Above && last.Pane.Alike(now.Pane):
		// A few looks far apart can all catch a spinner at the same place.
		const enough = 5
		if c.looks++; now.At.Sub(c.since) >= restlessTime && (c.looks >= enough || now.At.Sub(now.Pane.Output) > time.Second+restlessTime) {
			c.changes = 0
		}
	default:
		c.since, c.looks, c.changes = time.Now(), 1, c.changes+1
		if quiet := now.Pane.Output.Add(time.Second); quiet.Before(c.since) {
			c.since = quiet
		}
	}
}

// restless reports whether text keeps changing above an idle-looking input, which is work that the profile does not know.
func (c calm) restless() bool { return c.changes > 3 }

// due is when the screen will have been still for long enough.
func (c calm) due(s Sight) time.Time { return c.since.Add(max(s.Settle, frameTime)) }

// settled reports whether two looks agree that the input is ready, the later one after the settle time.
func (c calm) settled(s Sight) bool { return c.looks >= 2 && !c.restless() && !s.At.Before(c.due(s)) }
