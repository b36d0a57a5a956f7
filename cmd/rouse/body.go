package main

import (
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rouse/inbox"
)

// readBody takes a message's text from its words, from standard input if the only word is "-", or from a file.
func readBody(words []string, file string) (string, error) {
	in := os.Stdin
	switch {
	case file != "" && len(words) > 0:
		return "", errors.New("give the text or --file, not both")
	case file == "" && len(words) == 0:
		return "", errors.New(`the body is missing; give the text, "-" for standard input, or --file`)
	case file == "" && (len(words) > 1 || words[0] != "-"):
		return strings.Join(words, " "), nil
	case file != "" && file != "-":
		var err error
		if in, err = os.Open(file); err != nil {
			return "", err
		}
		defer func() { _ = in.Close() }()
	}
	// One byte past the limit is enough for it to be refused.
	body, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), inbox.MaxBody+1))
	return string(body), err
}
