package session

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/session/roster"
)

// Down stops a launched agent, or lets go of an adopted one. Its mail and its conversation are kept for `up`.
func (h *Host) Down(ctx context.Context, address inbox.Address) error {
	// First, so that nothing new starts while we wait for what is under way.
	var was roster.Agent
	_, err := h.Roster.Update(address, func(a *roster.Agent) error {
		was = *a
		h.noteConversation(a)
		if a.Life, a.Note = roster.Down, ""; a.Adopted && a.Process.Alive() {
			a.Released, a.Process, a.Helpers = a.Process, roster.Process{}, nil
		}
		return nil
	})
	if err != nil {
		return err
	}
	waitUntil(ctx, lockTime, func() bool {
		h.StopOneShots(ctx, address.String())
		return !disk.Locked(roster.LockFile(h.Dirs, address))
	})
	unlock, err := h.lock(ctx, address)
	if err != nil {
		return err
	}
	defer unlock()
	// A respawn may have been under way.
	_, err = h.Roster.Update(address, func(a *roster.Agent) error {
		if a.Life != roster.Down {
			was, a.Life = *a, roster.Down
		}
		return nil
	})
	if err != nil || !was.Server.Alive() {
		return err
	}
	h.Store.Note(inbox.Entry{Event: "down", To: address.String(), Release: inbox.ByPerson})
	was.Server.Forget(ctx, address.Key())
	if was.Adopted {
		_ = was.Server.Publish(ctx, paneOptions(was.Pane, "", "")...) // the pane may have gone
		return nil
	}
	return closePane(ctx, &was)
}

// noteConversation asks the process for its conversation, just before that can no longer be done.
func (h *Host) noteConversation(a *roster.Agent) {
	profile, err := h.Profiles.Get(a.CLI)
	if err != nil || !a.Process.Alive() {
		return
	}
	if id := profile.Conversation(a.Process.PID, a.Home); id != "" && id != a.Conversation {
		a.Conversation, a.HadTurn = id, false
	}
}

func closePane(ctx context.Context, agent *roster.Agent) error {
	if agent.Pane == "" {
		return nil
	}
	if err := agent.Server.Kill(ctx, agent.Pane, agent.PanePID); err != nil && len(agent.Processes()) > 0 {
		return err
	}
	return awaitExit(ctx, agent)
}

// awaitExit waits for the processes of an agent that has lost its pane, and ends those of ours that linger.
func awaitExit(ctx context.Context, agent *roster.Agent) error {
	gone := func() bool { return len(agent.Processes()) == 0 }
	if !waitUntil(ctx, exitTime, gone) && !agent.Adopted {
		kill(agent.Processes(), syscall.SIGKILL)
	}
	if !waitUntil(ctx, time.Second, gone) {
		return fmt.Errorf("%s %w, as process %d", agent.Name, ErrRunning, agent.Process.PID)
	}
	return nil
}
