// Command rouse keeps coding agents alive in tmux, and hands them their mail when it is safe to type.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/text"
)

// version is set by the release build.
var version = "dev"

func main() { os.Exit(run()) }

func run() int {
	err := newRoot(&app{}).ExecuteContext(context.Background())
	if err == nil {
		return 0
	}
	if message := text.Line(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; ")); message != "" {
		fmt.Fprintln(os.Stderr, "rouse:", message)
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return 1
}

// exitError is an error with an exit code of its own.
type exitError struct {
	code int
	error
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:                "rouse",
		Short:              "Keep coding agents alive in tmux, and hand them their mail when it is safe to type",
		Version:            version,
		SilenceErrors:      true,
		SilenceUsage:       true,
		PersistentPreRunE:  func(*cobra.Command, []string) error { return a.open() },
		DisableSuggestions: true,
		Args:               unknownCommand,
		RunE:               func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.PersistentFlags().StringVar(&a.home, "home", "", "use this state `folder`, whatever the environment says")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Agents:", []*cobra.Command{newUp(a), newAdopt(a), newDown(a), newRestore(a), newFallback(a)}},
		{"Mail:", []*cobra.Command{newSend(a), newReply(a), newAsk(a), newRecv(a)}},
		{"The queue:", []*cobra.Command{newList(a), newShow(a), newApprove(a), newReject(a), newRetry(a), newPause(a), newResume(a)}},
		{"What is happening:", []*cobra.Command{
			newStatus(a), newBoard(a), newPopup(a), newExplain(a), newLog(a), newDigest(a), newJudge(a),
		}},
		{"Set-up:", []*cobra.Command{
			newProfile(a),
			newMemo(a),
			newRemote(a),
			newDoctor(a),
			newPlugin(a),
			newDaemon(a),
			newDemo(a),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(newLaunch(a), newOneShot(a), newStandin(a))
	return root
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("no command %q%s", args[0], text.Suggest(args[0], names))
}

// takes checks the number of arguments, and names the right ones if it is wrong. A negative most means any number.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
