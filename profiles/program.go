package profiles

import (
	"slices"
	"strings"

	"rouse/screen"
)

// WasQuit reports whether the screen of a CLI that has exited ends in what it prints when a person quits it.
func (p *Profile) WasQuit(s *screen.Screen) bool {
	const withPrompt = 6 // a shell's prompt follows it, and may take a few lines
	lines := slices.DeleteFunc(slices.Clone(s.Lines()), func(line string) bool { return strings.TrimSpace(line) == "" })
	goodbye := p.spec.Program.Goodbye
	return goodbye.Regexp != nil && slices.ContainsFunc(lines[max(0, len(lines)-withPrompt):], goodbye.MatchString)
}

// HearsBackground reports whether the output of a command that outlives its turn still reaches the model.
func (p *Profile) HearsBackground() bool { return p.spec.Program.HearsBackground }
