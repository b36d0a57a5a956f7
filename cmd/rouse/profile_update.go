package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/profiles/update"
)

// updater takes up the files of one source.
type updater struct {
	*app
	in                    *bufio.Reader
	dryRun, allowCommands bool
}

func newProfileUpdate(a *app) *cobra.Command {
	u := &updater{app: a}
	cmd := &cobra.Command{
		Use:   "update SOURCE",
		Short: "Take newer profiles from a file, a folder, a git URL or an HTTPS URL, if they pass the check",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			scratch, err := os.MkdirTemp(a.Dirs.State, ".update-") // not in /tmp, where a sandboxed agent can write
			if err != nil {
				return err
			}
			defer func() { _ = os.RemoveAll(scratch) }()
			files, err := update.Fetch(cmd.Context(), args[0], scratch)
			if err != nil {
				return err
			}
			u.in = bufio.NewReader(os.Stdin)
			var errs []error
			for _, file := range files {
				if err := u.take(file); err != nil {
					errs = append(errs, errors.New(strings.ReplaceAll(err.Error(), scratch+"/", "")))
				}
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().BoolVar(&u.dryRun, "dry-run", false, "show the difference and run the check, but install nothing")
	cmd.Flags().BoolVar(&u.allowCommands, "allow-commands", false, "say yes beforehand to changes in what a profile runs")
	return cmd
}

func (u *updater) take(file string) error {
	next, err := profiles.ReadFile(file)
	if err != nil {
		return err
	}
	name := next.Name
	if err := inbox.CheckName(name); err != nil {
		return err
	}
	change := update.Compare(u.Profiles.Beneath(name), next)
	if change.Diff == "" {
		fmt.Printf("%s: up to date\n", name)
		return nil
	}
	fmt.Printf("%s:\n%s", name, text.Clean(change.Diff))
	samples, unread := u.Profiles.Samples(name)
	theirs, theirsUnread := profiles.SamplesIn(filepath.Dir(file), name)
	if err := errors.Join(unread, theirsUnread); err != nil {
		warn("%v", err)
	}
	samples = append(samples, theirs...)
	printCheck(next, "the update", samples)
	if err := next.Gate(samples); err != nil {
		return fmt.Errorf("%s was not updated: %w", name, err)
	}
	if len(change.Commands) > 0 {
		fmt.Printf("It changes what rouse runs or types for you, in: %s.\n", text.Line(strings.Join(change.Commands, ", ")))
	}
	switch {
	case u.dryRun:
		return nil
	case len(change.Commands) > 0 && !u.allowCommands && answer(u.in, `Type "yes" to allow that: `) != "yes":
		return fmt.Errorf(`%s was not updated: a change to its commands needs a "yes"`, name)
	}
	if _, err := u.Profiles.Install(name, profiles.Updated, next.Source); err != nil {
		return err
	}
	fmt.Printf("%s: updated; `rouse profile rollback %s` undoes that\n", name, name)
	if p, err := u.Profiles.Get(name); err == nil && p.Path != u.Profiles.Path(name, profiles.Updated) {
		warn("your own %s stays in force; remove it to use the update", p.Path)
	}
	return nil
}

func newProfileRollback(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "rollback CLI",
		Short:             "Undo the last update or learn of a CLI's profile",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeCLI,
		RunE: func(_ *cobra.Command, args []string) error {
			name := strings.ToLower(args[0])
			if err := errors.Join(a.manage(), inbox.CheckName(name)); err != nil {
				return err
			}
			path, undone, err := a.Profiles.Rollback(name)
			if err != nil {
				return err
			}
			if fmt.Printf("rolled back %s\n", path); undone != "" {
				fmt.Printf("what it held is in %s\n", undone)
			}
			return nil
		},
	}
}
