package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"rouse/internal/config"
	"rouse/session"
	"rouse/session/roster"
)

func newUp(a *app) *cobra.Command {
	var r session.Request
	cmd := &cobra.Command{
		Use:               "up [NAME] [--cli CLI] [--dir D] [--mode M] [-- ARGS]",
		Short:             "Launch an agent in a new window, or with no name all that are configured",
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, names []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				names, r.Args = names[:dash], names[dash:]
			}
			if len(names) > 1 || len(names) == 0 && (r.CLI != "" || r.Dir != "" || r.Args != nil) {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			if err := errors.Join(a.manage(), normalize(&r, a.Dirs)); err != nil {
				return err
			}
			return a.up(cmd.Context(), names, r)
		},
	}
	cmd.Flags().StringVar(&r.CLI, "cli", "", "the profile of the `CLI` to run, such as claude or codex")
	cmd.Flags().StringVar(&r.Dir, "dir", "", "the `folder` to work in (default: the config's, the last one, or this one)")
	cmd.Flags().BoolVar(&r.Fresh, "fresh", false, "start a new conversation instead of resuming the agent's own")
	policyFlags(cmd, &r)
	_ = cmd.RegisterFlagCompletionFunc("cli", a.completeCLI)
	return cmd
}

func policyFlags(cmd *cobra.Command, r *session.Request) {
	cmd.Flags().StringVar((*string)(&r.Mode), "mode", "", "who releases its mail: approve or auto")
	cmd.Flags().StringSliceVar(&r.Senders, "senders", nil, "the `agents` whose mail passes in auto mode")
}

// normalize checks the flags as the config is checked. A folder stays relative to the current one.
func normalize(r *session.Request, dirs config.Dirs) error {
	dir := r.Dir
	defer func() { r.Dir = dir }()
	return r.Normalize(dirs)
}

func (a *app) up(ctx context.Context, names []string, r session.Request) error {
	all := len(names) == 0
	if all {
		if names = a.Configured(); len(names) == 0 {
			return fmt.Errorf("%s names no agent with a cli; run `rouse up NAME --cli CLI`", a.Dirs.File())
		}
	}
	var errs []error
	var last *roster.Agent
	for _, r.Name = range names {
		agent, err := a.Up(ctx, r)
		switch {
		case err == nil:
			last = agent
			fmt.Println(whereabouts(agent))
		case all && errors.Is(err, session.ErrRunning):
			fmt.Println(err)
		default:
			errs = append(errs, err)
		}
	}
	if last != nil || len(errs) == 0 {
		a.wakeDaemon()
	}
	sayHowToAttach(last)
	return errors.Join(errs...)
}

func whereabouts(agent *roster.Agent) string {
	switch {
	case agent.Life == roster.OneShot:
		return fmt.Sprintf("%s: %s, by one-shot", agent, agent.CLI)
	case agent.Life != roster.Live:
		return fmt.Sprintf("%s: no pane", agent)
	case agent.HadTurn && !agent.Adopted:
		return fmt.Sprintf("%s: %s in pane %s, resuming %s", agent, agent.CLI, agent.Pane, agent.Conversation)
	}
	return fmt.Sprintf("%s: %s in pane %s", agent, agent.CLI, agent.Pane)
}

func sayHowToAttach(agent *roster.Agent) {
	if agent != nil && agent.Life == roster.Live && os.Getenv("TMUX") == "" {
		fmt.Println("attach with: tmux attach -t", agent.Pane)
	}
}
