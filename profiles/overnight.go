package profiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// overnightSpec is one way in which a CLI's permissions can stop a run that nobody watches.
type overnightSpec struct {
	When    pattern  `toml:"when"`
	Unless  pattern  `toml:"unless"`
	Needs   []string `toml:"needs"`
	Flag    string   `toml:"flag"`
	Key     string   `toml:"key"`
	Stops   bool     `toml:"stops"`
	Problem string   `toml:"problem"`
	Fix     string   `toml:"fix"`
}

// Checkout is where git keeps the files of an agent's folder. Both paths are empty outside a repository.
type Checkout struct{ GitDir, CommonDir string }

// Advice is something in an agent's permissions that an unattended run would meet.
type Advice struct {
	Problem, Fix string
	Args         []string // To add to the CLI's command line.
	Stops        bool     // It will stop the run, and not only may.
}

// Installed reports whether the CLI is on env's PATH.
func (p *Profile) Installed(env []string) bool {
	_, err := p.lookPath(env)
	return err == nil
}

// Overnight returns the advice that applies to an agent with this launch, whose mail may go by one-shots.
func (p *Profile) Overnight(l Launch, git Checkout, oneShots bool) []Advice {
	options, _ := p.spec.Flags.parse(l.Args)
	description := p.describePane(l, options)
	if oneShots {
		description += "\nwake oneshot"
	}
	switch {
	case git.GitDir != git.CommonDir:
		description += "\ncheckout linked"
	case git.GitDir != "":
		description += "\ncheckout main"
	}
	var all []Advice
	for _, o := range p.spec.Overnight {
		if !o.When.allows(description) || o.Unless.matches(description) {
			continue
		}
		advice := Advice{Problem: o.Problem, Fix: o.Fix, Stops: o.Stops}
		for _, dir := range o.missing(git, p.granted(o, l, options)) {
			advice.Args = append(advice.Args, o.Flag, dir)
		}
		if o.Needs == nil || advice.Args != nil {
			all = append(all, advice)
		}
	}
	return all
}

// granted lists the folders that the user has given by o's flag or setting.
func (p *Profile) granted(o overnightSpec, l Launch, options []option) []string {
	dirs, _ := p.ownSettings(l.Env, options).get(o.Key)
	inProject, _ := p.projectSettings(l.Env, l.Dir).get(o.Key)
	dirs = append(dirs, inProject...)
	for _, option := range options {
		if option.flag == o.Flag {
			dirs = append(dirs, option.values...)
		}
	}
	for i, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(l.Dir, dir)
		}
		dirs[i], _ = filepath.EvalSymlinks(dir)
	}
	return dirs
}

// missing lists the folders that o needs, that exist, and that are not granted. A sandbox protects git's folders
// even inside a granted one, so only a grant of the folder itself counts, or of the common one for what is below it.
func (o overnightSpec) missing(git Checkout, granted []string) (dirs []string) {
	fill := strings.NewReplacer("{git_dir}", git.GitDir, "{git_common_dir}", git.CommonDir)
	for _, template := range o.Needs {
		dir := fill.Replace(template)
		covered := slices.Contains(granted, dir) || dir != git.GitDir && slices.Contains(granted, git.CommonDir)
		if _, err := os.Stat(dir); err == nil && git.GitDir != "" && !covered {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
