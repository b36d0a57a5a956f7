package profiles

import (
	"context"
	"slices"
	"strings"
)

// grant is a flag that rouse adds to a launch. It adds to what the user set, and replaces nothing.
type grant struct {
	Flag      string             `toml:"flag"`
	Key       string             `toml:"key"`
	Text      string             `toml:"text"`
	List      []string           `toml:"list"`
	Otherwise string             `toml:"otherwise"`
	Unless    []string           `toml:"unless"`
	IfSetting map[string]pattern `toml:"if_setting"`
	IfInHelp  bool               `toml:"if_in_help"`
	PaneOnly  bool               `toml:"pane_only"`
}

// grant returns the user's options with the profile's grants after them.
func (p *Profile) grant(ctx context.Context, l Launch, options []option, oneShot bool) ([]option, error) {
	own, project := p.ownSettings(l.Env, options), p.projectSettings(l.Env, l.Dir)
	for _, g := range p.spec.Grants {
		if oneShot && g.PaneOnly || hasFlag(options, g.Unless...) || !own.match(g.IfSetting) {
			continue
		}
		if g.IfInHelp {
			help, err := p.ask(ctx, l.Env, "--help")
			if err != nil {
				return nil, err
			}
			if !slices.Contains(strings.Fields(help), g.Flag) {
				continue
			}
		}
		options = g.addTo(options, &l, own, project)
	}
	return options, nil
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
