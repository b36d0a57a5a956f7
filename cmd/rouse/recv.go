package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/text"
)

func newRecv(a *app) *cobra.Command {
	var wait time.Duration
	var follow, asJSON bool
	cmd := &cobra.Command{
		Use:   "recv [NAME] [--wait D] [--follow]",
		Short: "Print an agent's released mail, for agents that pull instead of being woken",
		Long: `Print an agent's released mail, for agents that pull instead of being woken.
Inside an agent the name is optional. Held mail is never printed. If --wait runs out with no mail, the exit code is 4.`,
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			if name != "" && !a.caller().Inside {
				if err := errors.Join(a.manage(), a.Enroll(name)); err != nil {
					return err
				}
			}
			s, err := a.sender(name, a.project)
			if err != nil {
				return err
			}
			if s.Project == "" && name == "" {
				return errors.New("say whose mail to print: rouse recv NAME")
			}
			agent, err := a.agent(s.String())
			if err != nil {
				return err
			}
			format := func(m *inbox.Message) (string, error) {
				envelope := a.Envelope(agent, m, func(s string) string { return s })
				if asJSON {
					line, err := json.Marshal(m)
					return string(line), err
				}
				if follow {
					return oneLine(envelope), nil
				}
				return envelope, nil
			}
			return s.receive(cmd, wait, follow, format)
		},
	}
	cmd.Flags().DurationVar(&wait, "wait", 0, "if there is no mail, wait this `long` for some")
	cmd.Flags().BoolVar(&follow, "follow", false, `keep going, with one line per message and "\n" for its line breaks`)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each message as one line of JSON")
	return cmd
}

func oneLine(envelope string) string { return strings.ReplaceAll(text.Clean(envelope), "\n", `\n`) }

// receive prints mail until there is no more or, with follow, until the time is up.
func (s sender) receive(cmd *cobra.Command, wait time.Duration, follow bool, format func(*inbox.Message) (string, error)) error {
	const daemonTime = 10 * time.Second // for it to hand over what is there
	id := inbox.NewID()
	done, err := s.wait(inbox.Waiter{ID: id, Agent: s.Address, Pull: true})
	if err != nil {
		return err
	}
	defer done()
	if !s.inside {
		s.wakeDaemon()
	}
	timeout, last := wait, ""
	if wait == 0 && !follow {
		timeout = daemonTime
	}
	return s.until(cmd.Context(), timeout, func() (bool, error) {
		if _, err := s.take(id, &last, format); err != nil || follow {
			return false, err
		}
		more, err := s.Pullable(s.Address, id, last)
		return !more && (last != "" || wait == 0), err
	}, func(after time.Duration) error {
		switch {
		case last != "":
			return nil
		case wait == 0:
			return errors.New("there is mail, but the daemon did not hand it over; is it running?")
		}
		return exitError{exitTimedOut, fmt.Errorf("no mail within %s", after)}
	})
}
