package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/inbox/source"
	"rouse/internal/config"
	"rouse/internal/daemon"
	"rouse/internal/post"
	"rouse/session"
)

func newRemote(a *app) *cobra.Command {
	var peer string
	var mailOnly bool
	serve := &cobra.Command{
		Use:   "serve [--peer NAME [--mail-only]]",
		Short: "Exchange mail with another machine's rouse on standard input and output; its ssh runs this",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if mailOnly && peer == "" {
				return errors.New("--mail-only needs --peer, or the key could speak for any host")
			}
			if err := config.CheckHost(peer); err != nil && peer != "" {
				return err
			}
			if err := a.manage(); err != nil {
				return err
			}
			answerer := source.Answerer{Office: a.Office, Peer: peer, Arrived: func() {
				// Not for an upgrade: the daemon would come back with sshd's environment in place of the person's.
				if !daemon.Running(a.Dirs) {
					a.wakeDaemon()
				}
			}}
			if !mailOnly {
				answerer.Status = func() (json.RawMessage, error) {
					s, err := a.status(cmd)
					if err != nil {
						return nil, err
					}
					return json.Marshal(s)
				}
			}
			return answerer.Answer(cmd.Context(), os.Stdin, os.Stdout)
		},
	}
	serve.Flags().StringVar(&peer, "peer", "", "the caller's `name` here, whatever it calls itself")
	serve.Flags().BoolVar(&mailOnly, "mail-only", false, "refuse to show status")
	cmd := &cobra.Command{
		Use:   "remote",
		Short: "Answer other machines, which send to NAME@host over ssh",
		Args:  unknownCommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(serve)
	return cmd
}

// route readies mail for NAME@host that is sent from outside every agent, which is the person's say that the host may be called.
func (s sender) route(m *inbox.Message) error {
	if _, err := s.Abroad(m); err != nil {
		return err
	}
	if far, remote := post.FarOf(m); remote && far.Way == "" {
		return source.AllowHost(s.Dirs, far.Host)
	}
	return nil
}

// remoteStatus is the status of "@host", or of just "backend@host".
func (a *app) remoteStatus(ctx context.Context, name string) (s status, err error) {
	agent, host, remote := strings.Cut(name, "@")
	if !remote {
		return s, fmt.Errorf("status takes @HOST or NAME@HOST; for one agent here, run `rouse explain %s`", name)
	}
	if err := errors.Join(config.CheckHost(host), a.manage()); err != nil {
		return s, err
	}
	written, err := source.RemoteStatus(ctx, a.Office, host)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(written, &s); err != nil || agent == "" {
		return s, err
	}
	s.Agents = slices.DeleteFunc(s.Agents, func(r session.Report) bool { return !r.Address().Matches(agent, r.Project) })
	if len(s.Agents) == 0 {
		return s, fmt.Errorf("%s has no agent %q", host, agent)
	}
	return s, nil
}
