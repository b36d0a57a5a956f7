package profiles

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/internal/disk"
)

// grant is a flag or a variable that rouse adds to a launch. It adds to what the user set, and replaces nothing.
type grant struct {
	Flag            string             `toml:"flag"`
	Variable        string             `toml:"variable"`
	Key             string             `toml:"key"`
	Text            string             `toml:"text"`
	List            []string           `toml:"list"`
	File            string             `toml:"file"`
	Content         string             `toml:"content"`
	Otherwise       string             `toml:"otherwise"`
	Unless          []string           `toml:"unless"`
	UnlessMentioned pattern            `toml:"unless_mentioned"`
	IfSetting       map[string]pattern `toml:"if_setting"`
	IfInHelp        bool               `toml:"if_in_help"`
	PaneOnly        bool               `toml:"pane_only"`
}

func (g *grant) check() (problem string) {
	switch {
	case (g.Flag == "") == (g.Variable == ""):
		return "a grant needs a flag or a variable"
	case g.Variable != "" && g.Text == "":
		return "a grant of a variable needs text"
	case (g.File == "") != (g.Content == "") || g.File != "" && g.File != filepath.Base(g.File):
		return "a grant's file needs content, and a name with no folder"
	}
	return ""
}

// grant returns the words that start the program with the granted variables, and the user's options with the granted ones after them.
func (p *Profile) grant(ctx context.Context, l Launch, program string, options []option, oneShot bool) (start []string, _ []option, _ error) {
	own, project := p.ownSettings(l.Env, options), p.projectSettings(l.Env, l.Dir)
	l.home = p.home(l.Env)
	for _, g := range p.spec.Grants {
		if oneShot && g.PaneOnly || hasFlag(options, g.Unless...) || !own.match(g.IfSetting) ||
			g.Variable != "" && getenv(l.Env, g.Variable) != "" || p.mentions(l, options, g.UnlessMentioned) {
			continue
		}
		if g.IfInHelp {
			help, err := p.ask(ctx, l.Env, "--help")
			if err != nil {
				return nil, nil, err
			}
			if !slices.Contains(strings.Fields(help), g.Flag) {
				continue
			}
		}
		if err := g.writeFile(&l, p.Name); err != nil {
			return nil, nil, err
		}
		if g.Variable != "" {
			start = append(start, l.fill(g.Variable+"="+g.Text)...)
		} else {
			options = g.addTo(options, &l, own, project)
		}
	}
	if len(start) == 0 {
		return []string{program}, options, nil
	}
	if strings.Contains(program, "=") {
		return nil, nil, fmt.Errorf(`%s cannot be given its variables, because its path holds a "="`, program)
	}
	// env becomes the program, so the process is still the one that was started.
	return slices.Concat([]string{"/usr/bin/env"}, start, []string{program}), options, nil
}

// writeFile makes the grant's file, if it has one, and gives {file} its value.
func (g *grant) writeFile(l *Launch, profile string) error {
	l.file = ""
	content := l.fill(g.Content)
	if g.File == "" || l.Files == "" || len(content) == 0 {
		return nil
	}
	l.file = filepath.Join(l.Files, profile+"-"+g.File)
	return errors.Join(os.MkdirAll(l.Files, 0o700), disk.Write(l.file, []byte(content[0])))
}

func (g *grant) addTo(options []option, l *Launch, own, project settings) []option {
	templates := g.List
	if g.Text != "" {
		templates = []string{g.Text}
	}
	values := l.fill(templates...)
	flag := g.Flag
	_, inProject := project.get(g.Key)
	switch {
	case len(templates) == 0 && !hasFlag(options, flag):
		return append(options, option{flag: flag, words: []string{flag}})
	case len(values) == 0:
		return options
	case inProject:
		// Our value would hide the project's.
		if flag = g.Otherwise; flag == "" {
			return options
		}
	case g.Key != "":
		had, _ := own.get(g.Key)
		values = []string{g.Key + "=" + g.encode(had, values)}
	case g.Text != "":
		values = []string{paragraphs(lastValue(options, flag), values[0])}
		options = without(options, flag)
	}
	for _, value := range values {
		options = append(options, newOption(flag, value))
	}
	return options
}

// encode returns the user's value with ours added, as TOML.
func (g *grant) encode(had, ours []string) string {
	if g.Text != "" {
		return quote(paragraphs(strings.Join(had, "\n"), ours[0]))
	}
	items := slices.Concat(had, ours)
	for i, item := range items {
		items[i] = quote(item)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func paragraphs(had, ours string) string {
	if strings.Contains(had, ours) {
		return had
	}
	return strings.TrimPrefix(had+"\n\n"+ours, "\n\n")
}
