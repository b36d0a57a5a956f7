package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/internal/standin"
)

const (
	request = "Have backend fix the slow ledger query."
	task    = "TASK task-001 add the missing index"
	answer  = "DONE task-001 added idx_entries_account"

	patience  = time.Minute
	pollEvery = 50 * time.Millisecond
)

// launch starts the architect and the backend, and returns their panes in that order.
func (s *stage) launch(ctx context.Context) (panes []string, err error) {
	for _, agent := range []struct {
		name  string
		turns []standin.Turn
	}{
		{"architect", []standin.Turn{
			{Run: "rouse send backend '" + task + "'", Say: "I sent task-001 to backend."},
			{Say: "Backend has finished task-001."},
		}},
		{"backend", []standin.Turn{{Answer: answer, Say: "I added the index and replied."}}},
	} {
		script := standin.Script{Turns: agent.turns, TurnTime: s.beat}
		if err := (standin.Remote{Home: s.dir, Name: agent.name}).Write(script); err != nil {
			return nil, err
		}
		if _, err := s.run(ctx, s.rouse, "up", agent.name, "--cli", "standin"); err != nil {
			return nil, err
		}
	}
	if _, err := s.run(ctx, s.rouse, "plugin", "load"); err != nil {
		return nil, err
	}
	var status struct{ Agents []struct{ Pane string } } // by name, which is their order above
	if err := s.ask(ctx, "status", &status); err != nil {
		return nil, err
	}
	for _, agent := range status.Agents {
		panes = append(panes, agent.Pane)
	}
	return panes, nil
}

func (s *stage) play(ctx context.Context) error {
	if err := s.step(ctx, fmt.Sprintf("1. You run: rouse send architect %q", request), "send", "architect", request); err != nil {
		return err
	}
	if _, err := s.await(ctx, task, "delivered", "done"); err != nil {
		return err
	}
	if err := s.tell(ctx, "2. architect writes to backend, which trusts it and starts at once."); err != nil {
		return err
	}
	id, err := s.await(ctx, answer, "held")
	if err != nil {
		return err
	}
	if err := s.step(ctx, "3. backend replies. By default an agent's mail is held for you."); err != nil {
		return err
	}
	if err := s.approve(ctx, id); err != nil {
		return err
	}
	if _, err := s.await(ctx, answer, "done"); err != nil {
		return err
	}
	return s.tell(ctx, "5. architect got the reply, in the conversation that it already had.")
}

// step tells a line, gives the person time to read it, and then runs rouse if there are arguments.
func (s *stage) step(ctx context.Context, line string, args ...string) error {
	if err := s.tell(ctx, line); err != nil {
		return err
	}
	if err := pause(ctx, s.beat); err != nil || len(args) == 0 {
		return err
	}
	_, err := s.run(ctx, s.rouse, args...)
	return err
}

// await returns the id of the message with this body, once it is in one of the states.
func (s *stage) await(ctx context.Context, body string, states ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%q never became %s", body, states[0]))
	defer cancel()
	for {
		var messages []struct{ ID, Body, State string }
		if err := s.ask(ctx, "list", &messages); err != nil {
			return "", cmp.Or(context.Cause(ctx), err)
		}
		for _, m := range messages {
			if strings.TrimSpace(m.Body) == body && slices.Contains(states, m.State) {
				return m.ID, nil
			}
		}
		if err := pause(ctx, pollEvery); err != nil {
			return "", err
		}
	}
}

// ask decodes a listing, as json.Unmarshal does.
func (s *stage) ask(ctx context.Context, command string, into any) error {
	out, err := s.run(ctx, s.rouse, command, "--json")
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(out), into)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
