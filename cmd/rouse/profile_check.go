package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/text"
	"rouse/profiles"
)

func newProfileCheck(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "check [CLI | FILE.toml]...",
		Short:             "Run profiles against the bundled samples and yours; fail if one reads a non-idle sample as idle",
		ValidArgsFunction: a.completeCLI,
		RunE: func(_ *cobra.Command, args []string) error {
			// Of each CLI's files, the best is the one that the person means, even if it is refused.
			entries := slices.CompactFunc(a.Profiles.Entries(), func(a, b profiles.Entry) bool { return a.Name == b.Name })
			if len(args) == 0 {
				for _, e := range entries {
					args = append(args, e.Name)
				}
			}
			var errs []error
			for _, arg := range args {
				p, err := a.profileToCheck(arg, entries)
				if err == nil {
					samples, unread := a.Profiles.Samples(p.Name)
					printCheck(p, cmp.Or(p.Path, "bundled"), samples)
					err = errors.Join(unread, p.Gate(samples))
				}
				errs = append(errs, err)
			}
			return errors.Join(errs...)
		},
	}
}

func (a *app) profileToCheck(arg string, entries []profiles.Entry) (*profiles.Profile, error) {
	if profiles.IsFileName(arg) || strings.ContainsRune(arg, os.PathSeparator) {
		return profiles.ReadFile(arg)
	}
	for _, e := range entries {
		if e.Name == strings.ToLower(arg) && e.Profile == nil {
			return nil, e.Refusal
		} else if e.Name == strings.ToLower(arg) {
			return e.Profile, nil
		}
	}
	return a.Profiles.Get(arg)
}

// printCheck sums up how a profile reads the samples, and lists those that it gets wrong, the unsafe ones first.
func printCheck(p *profiles.Profile, from string, samples []profiles.Sample) {
	var unsafe, safe []string
	for _, m := range p.Check(samples) {
		line := text.Line(fmt.Sprintf("%s is %s, read as %s by rule %q", m.Path, m.Want, m.Got.State, m.Got.Rule))
		if m.Unsafe() {
			unsafe = append(unsafe, "  WRONGLY IDLE  "+line+"\n")
		} else {
			safe = append(safe, "  mail waits    "+line+"\n")
		}
	}
	fmt.Printf("%s (%s): %d samples, %d wrongly idle, %d otherwise misread\n%s", text.Line(p.Name), text.Line(from),
		len(samples), len(unsafe), len(safe), strings.Join(append(unsafe, safe...), ""))
}
