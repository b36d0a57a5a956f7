package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"

	"rouse/inbox"
	"rouse/internal/text"
)

func printJSON[T any](v T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// warn tells the person something that is not the command's result.
func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "rouse:", text.Line(fmt.Sprintf(format, args...)))
}

// printTable aligns rows by the columns that their text takes, and makes every cell safe for a terminal.
func printTable(rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			row[i] = text.Line(cell)
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	out := bufio.NewWriter(os.Stdout)
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(runewidth.FillRight(cell, widths[i]+2))
		}
		_, _ = out.WriteString(strings.TrimRight(line.String(), " ") + "\n") // Flush reports it
	}
	return out.Flush()
}

// route is "from -> to", with the project given once.
func route(m *inbox.Message) string {
	return m.Sender().From(m.ToProject) + " -> " + m.Recipient().String()
}
