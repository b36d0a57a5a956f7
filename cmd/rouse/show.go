package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rouse/inbox"
	"rouse/internal/text"
)

func newShow(a *app) *cobra.Command {
	var asJSON, bodyOnly bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show a message, how far it has got and why, and its one-shot's output",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeID(),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := a.message(args[0])
			if err != nil {
				return err
			}
			switch m = a.present(m)[0]; {
			case asJSON:
				return printJSON(m)
			case !bodyOnly:
				return printMessage(m)
			case term.IsTerminal(int(os.Stdout.Fd())) || a.caller().Inside:
				m.Body = text.Clean(m.Body) // what the person saw and approved
			}
			_, err = os.Stdout.WriteString(m.Body)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	cmd.Flags().BoolVar(&bodyOnly, "body", false, "print only its exact text")
	return cmd
}

func printMessage(m *inbox.Message) error {
	rows := [][]string{
		{"id:", m.ID},
		{"from:", fmt.Sprintf("%s (%s)", m.Sender(), m.Origin)},
		{"to:", m.Recipient().String()},
		{"subject:", m.Subject},
		{"reply to:", m.ReplyTo},
		{"correlation:", m.CorrelationID},
		{"sent:", m.Created.Local().Format(time.DateTime)},
		{"state:", string(m.State)},
		{"reason:", m.Reason},
		{"judge:", strings.TrimSpace(m.Judged.Verdict + " " + m.Judged.Reason)},
		{"reply:", m.Reply},
	}
	if err := printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })); err != nil {
		return err
	}
	for _, part := range []struct{ title, text string }{{"", m.Body}, {"--- before it was edited\n", m.Original}, {"--- output of its one-shot\n", m.Output}} {
		if part.text != "" {
			fmt.Printf("\n%s%s\n", part.title, strings.TrimRight(text.Clean(part.text), "\n"))
		}
	}
	return nil
}
