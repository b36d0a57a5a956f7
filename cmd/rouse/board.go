package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rouse/cmd/rouse/board"
	"rouse/inbox"
)

func newBoard(a *app) *cobra.Command {
	return a.screen("board", "Show every agent, its queue and its pane, and act on them", board.Board)
}

func newPopup(a *app) *cobra.Command {
	return a.screen("popup", "Go through what waits for you, a key for each", board.Review)
}

// screen is a command that takes over the terminal.
func (a *app) screen(use, short string, show func(context.Context, board.Desk) error) *cobra.Command {
	var client int
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("`rouse " + use + "` needs a terminal; `rouse status` and `rouse list` print the same facts")
			}
			return show(cmd.Context(), board.Desk{Host: a.Host, Client: client, CatchUp: a.catchUp, Send: a.sendAsPerson, TogglePause: a.togglePause})
		},
	}
	clientFlag(cmd, &client)
	return cmd
}

func (a *app) sendAsPerson(slip inbox.Slip) (*inbox.Message, error) {
	s, err := a.sender("", a.project)
	if err != nil {
		return nil, err
	}
	return s.post(slip)
}
