package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rouse/internal/memo"
	"rouse/internal/text"
)

func newMemo(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memo",
		Short: "Make each turn leave a work record in memo.md",
		Long: "Make each turn leave a work record, in a working folder that has a memo.md.\n" +
			"With a hook's JSON on standard input, this command is the hook.",
		Args: unknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return cmd.Help()
			}
			return answerMemoHook(a, cmd)
		},
	}
	cmd.AddCommand(
		newMemoChange(a, "install", "Add the guard to this project's CLI hooks and git's pre-commit hook", func() (memo.Result, error) {
			return memo.Install(a.Dirs.State, ".", a.Rouse)
		}),
		newMemoChange(a, "remove", "Take the guard out of this project, keeping other hooks and the memos", func() (memo.Result, error) {
			return memo.Remove(a.Dirs.State, ".")
		}),
		&cobra.Command{
			Use:   "check",
			Short: "Fail if a staged memo.md has a pending block",
			Args:  takes(0, 0),
			RunE:  func(*cobra.Command, []string) error { return memo.CheckStaged(a.Dirs.State, ".") },
		},
	)
	return cmd
}

func answerMemoHook(a *app, cmd *cobra.Command) error {
	event, err := memo.ReadEvent(cmd.InOrStdin())
	if err != nil {
		return err
	}
	guard := memo.Guard{State: a.Dirs.State}
	config, configErr := a.Config.Get()
	if configErr == nil {
		guard.Fields, configErr = memo.Fields(config.Memo.Fields, config.Memo.Language)
	}
	// A broken config must neither trap the turn nor switch the guard off.
	if configErr != nil {
		guard.Fields = memo.DefaultFields()
	}
	answer := guard.Handle(event)
	if answer == (memo.Answer{}) {
		return nil
	}
	if configErr != nil {
		answer.Notify("using the default fields: " + configErr.Error())
	}
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	return out.Encode(answer)
}

func newMemoChange(a *app, use, short string, change func() (memo.Result, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if err := a.personOnly(); err != nil {
				return err
			}
			result, err := change()
			for _, path := range result.Changed {
				fmt.Println("changed", text.Line(path))
			}
			if err == nil && len(result.Changed) == 0 {
				fmt.Println("nothing to change")
			}
			for _, note := range result.Notes {
				fmt.Printf("\n%s\n", note)
			}
			return err
		},
	}
}
