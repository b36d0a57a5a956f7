package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"rouse/profiles"
	"rouse/screen"
)

func newProfileCapture(a *app) *cobra.Command {
	var as, note string
	cmd := &cobra.Command{
		Use:               "capture NAME --as STATE",
		Short:             "Save an agent's screen as a labelled sample, which its CLI's profile must then read safely",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			state, err := profiles.ParseState(as)
			if err != nil {
				return fmt.Errorf("--as: %w", err)
			}
			if err := a.manage(); err != nil {
				return err
			}
			agent, err := a.agent(args[0])
			if err != nil {
				return err
			}
			sight, err := a.See(cmd.Context(), agent)
			if err != nil {
				return err
			}
			if sight.Screen == nil {
				return errors.New(agent.Name + " has no pane to capture")
			}
			sample := screen.Sample{Capture: sight.Screen.Capture, CLI: agent.CLI, State: string(state), Note: note}
			if sight.State == profiles.Exited {
				sample.Command = sight.Pane.Capture.Command // only this tells a shell that is drawn like the CLI
			}
			profile, err := a.Profiles.Get(agent.CLI)
			if err != nil {
				return err
			}
			sample.CLI, sample.Version = profile.Name, a.CLIVersion(cmd.Context(), agent, profile)
			path, err := a.Profiles.SaveSample(sample, string(state))
			if err != nil {
				return err
			}
			fmt.Println(path)
			warn("the sample holds all the text on that screen; read its .ansi file before you share it")
			switch read := profile.Read(screen.Parse(sample.Capture)).State; {
			case read == profiles.Idle && state != profiles.Idle:
				warn("profile %s reads it as idle, so that profile no longer lets mail through; `rouse profile learn %s` mends it, "+
					"or remove the sample if its label is wrong", profile.Name, agent.Name)
			case read != state:
				warn("profile %s reads it as %s; `rouse profile learn %s` mends that", profile.Name, read, agent.Name)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&as, "as", "", "the `state` that the screen shows, such as idle, busy, draft or dialog")
	cmd.Flags().StringVar(&note, "note", "", "`text` to keep with the sample")
	_ = cmd.MarkFlagRequired("as")
	return cmd
}
