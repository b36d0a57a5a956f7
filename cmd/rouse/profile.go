package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"rouse/screen"
)

func newProfile(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "Work with the profiles that say how each CLI draws and starts",
		Args:  unknownCommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newProfileList(a), newProfileCapture(a), newProfileCheck(a), newProfileLearn(a),
		newProfileUpdate(a), newProfileRollback(a), newClassify(a))
	return cmd
}

func newClassify(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "classify SAMPLE.json...",
		Short: "Print each recorded screen's path, a tab, and the state that its profile reads",
		Args:  takes(1, -1),
		RunE: func(_ *cobra.Command, paths []string) error {
			var errs []error
			for _, path := range paths {
				sample, err := screen.ReadSample(path)
				if err != nil {
					errs = append(errs, err)
					continue
				}
				profile, err := a.Profiles.Get(sample.CLI)
				if err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", path, err))
					continue
				}
				fmt.Printf("%s\t%s\n", path, profile.Read(screen.Parse(sample.Capture)).State)
			}
			return errors.Join(errs...)
		},
	}
}
