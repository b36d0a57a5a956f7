package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"rouse/inbox"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/profiles/learn"
	"rouse/session"
)

func newProfileLearn(a *app) *cobra.Command {
	var pane string
	cmd := &cobra.Command{
		Use:   "learn NAME [--pane ID]",
		Short: "Mend an agent's profile, or make one for a new CLI, by showing it idle, a draft, a turn and a dialog",
		Long: `Mend an agent's profile, or make one for a new CLI, by showing it idle, a draft, a turn and a dialog.

NAME is an agent. For a CLI that has no profile, start it by hand in a tmux pane, and give the
name that its profile is to have: rouse profile learn kiro-cli --pane %3. Without --pane, rouse
takes the one pane that runs a program of that name.`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeAgent,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.manage(); err != nil {
				return err
			}
			subject, err := a.subject(cmd.Context(), args[0], pane)
			if err != nil {
				return err
			}
			defer subject.Release()
			return a.learn(cmd.Context(), subject)
		},
	}
	cmd.Flags().StringVar(&pane, "pane", "", "the `id` of a pane that is no agent's, such as %3; NAME is then the CLI's")
	return cmd
}

// subject finds the pane that is meant: an agent's, or else one that runs the CLI of that name.
func (a *app) subject(ctx context.Context, name, pane string) (*session.Subject, error) {
	var noAgent error
	if pane == "" {
		agent, err := a.agent(name)
		if err == nil {
			return a.StudyAgent(ctx, agent)
		}
		noAgent = err
	} else {
		pane = "%" + strings.TrimPrefix(pane, "%")
	}
	name = strings.ToLower(filepath.Base(name))
	if err := inbox.CheckName(name); err != nil {
		return nil, err
	}
	subject, err := a.StudyPane(ctx, name, pane)
	if err != nil {
		return nil, errors.Join(noAgent, err)
	}
	return subject, nil
}

func (a *app) learn(ctx context.Context, subject *session.Subject) error {
	lesson := &learn.Lesson{Name: subject.CLI, Program: subject.Program, Dir: subject.Dir}
	lesson.Base, _ = a.Profiles.Get(subject.CLI) // a new CLI has none
	var err error
	if lesson.Known, err = a.Profiles.Samples(subject.CLI); err != nil {
		warn("%v", err)
	}
	version := make(chan string, 1)
	go func() {
		v, _ := profiles.VersionOf(ctx, lesson.Base, subject.Program, subject.Env) // a profile can do without
		version <- v
	}()

	in := bufio.NewReader(os.Stdin)
	fmt.Printf("Learning %s from pane %s.\n", subject.CLI, subject.Pane)
	if err := (learn.Guide{Pane: subject, In: in, Out: os.Stdout}).Fill(lesson); err != nil {
		return err
	}
	lesson.Version = <-version
	result, err := lesson.Derive()
	if err != nil {
		return err
	}
	printLearned(lesson, result)
	path := a.Profiles.Path(subject.CLI, profiles.User)
	for {
		switch answer(in, fmt.Sprintf("Install it as %s? [y/N/show] ", path)) {
		case "show", "s":
			fmt.Println(text.Clean(string(result.Source)))
			continue
		case "y", "yes":
		default:
			return errors.New("nothing was changed")
		}
		break
	}
	if _, err := a.Profiles.Install(subject.CLI, profiles.User, result.Source); err != nil {
		return err
	}
	fmt.Printf("Installed; `rouse profile rollback %s` undoes that.\n", subject.CLI)
	if subject.Agent == nil {
		fmt.Printf("`rouse adopt NAME --pane %s` makes this pane an agent, and `rouse up NAME --cli %s` launches one.\n", subject.Pane, subject.CLI)
	}
	return nil
}

func printLearned(lesson *learn.Lesson, result learn.Result) {
	fmt.Println("\nWhat it found:")
	for _, found := range result.Found {
		fmt.Println(" ", text.Line(found))
	}
	if fmt.Println("It reads what you showed safely."); len(lesson.Known) > 0 {
		fmt.Printf("It reads none of the %d recorded samples wrongly as idle.\n", len(lesson.Known))
	}
	scope := "The commands, escapes and transcripts of the old profile are kept."
	if lesson.Base == nil {
		scope = "It launches " + lesson.Program + " with no grants, and cannot resume it or run a one-shot until you add those commands."
	}
	for _, line := range slices.Concat(result.Limits, []string{scope}) {
		fmt.Println(text.Line(line))
	}
}

// answer asks a question, and returns the reply in lower case. With nobody to reply it is empty.
func answer(in *bufio.Reader, question string) string {
	fmt.Print(question)
	line, err := in.ReadString('\n')
	if err != nil {
		fmt.Println()
	}
	return strings.ToLower(strings.TrimSpace(line))
}
