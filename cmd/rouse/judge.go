package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"rouse/internal/post"
)

func newJudge(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "judge",
		Short: "Report how often the judge command agreed with your decisions",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			mail, err := a.mail(-1)
			if err != nil {
				return err
			}
			agreement := post.Agree(mail)
			if asJSON {
				return printJSON(agreement)
			}
			if agreement.Compared == 0 {
				fmt.Printf("nothing to compare yet: that takes a [judge] command in %s, and held mail that you have decided on\n", a.Dirs.File())
			} else {
				fmt.Printf("agreed with you on %d of %d (%d%%)\n", agreement.Agreed, agreement.Compared, 100*agreement.Agreed/agreement.Compared)
				fmt.Println("would have approved what you rejected or edited:", len(agreement.TooLenient), strings.Join(agreement.TooLenient, " "))
				fmt.Println("would have rejected what you approved:", len(agreement.TooStrict), strings.Join(agreement.TooStrict, " "))
			}
			fmt.Printf("%d still wait for you, and it failed on %d\n", agreement.Undecided, agreement.Errors)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print it as JSON")
	return cmd
}
