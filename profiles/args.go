package profiles

import (
	"path/filepath"
	"slices"
	"strings"
)

type programSpec struct {
	Name            string   `toml:"name"`
	Install         string   `toml:"install"`
	Process         pattern  `toml:"process"`
	Commands        []string `toml:"commands"`
	HomeVar         string   `toml:"home_var"`
	Home            string   `toml:"home"`
	Goodbye         pattern  `toml:"goodbye"`
	HearsBackground bool     `toml:"hears_background"`
}

// flagsSpec is as much of the CLI's syntax as it takes to tell flags, their values and prompts apart.
type flagsSpec struct {
	Aliases  map[string]string `toml:"aliases"`
	Switches []string          `toml:"switches"`
	Values   []string          `toml:"values"`
	Lists    []string          `toml:"lists"`
	Optional []string          `toml:"optional"`
	Session  []string          `toml:"session"`
	Once     []string          `toml:"once"`
}

// option is a flag with its values, or a positional word if flag is empty.
type option struct {
	flag   string
	values []string
	words  []string // As the user wrote it.
}

// newOption joins a long flag to its value, so that a list flag cannot swallow the next word, nor a value pass for a flag.
func newOption(flag, value string) option {
	if strings.HasPrefix(flag, "--") {
		return option{flag, []string{value}, []string{flag + "=" + value}}
	}
	return option{flag, []string{value}, []string{flag, value}}
}

func (o option) String() string { return strings.Join(append([]string{o.flag}, o.values...), " ") }

// parse splits arguments into options and whatever starts with "--".
func (f *flagsSpec) parse(args []string) (options []option, rest []string) {
	for len(args) > 0 && args[0] != "--" {
		o, n := f.split(args[0]), 1
		if o.flag != "" && o.values == nil {
			for n < len(args) && f.takes(o.flag, args[n], n) {
				n++
			}
			o.values = args[1:n]
		}
		o.words, args = args[:n], args[n:]
		options = append(options, o)
	}
	return options, args
}

// split reads one word: "--flag", "--flag=value", "-f", "-fvalue" or a positional.
func (f *flagsSpec) split(word string) option {
	if len(word) < 2 || word[0] != '-' {
		return option{}
	}
	flag, value, joined := strings.Cut(word, "=")
	if word[1] != '-' && len(word) > 2 {
		flag, value, joined = word[:2], strings.TrimPrefix(word[2:], "="), true
	}
	if long, ok := f.Aliases[flag]; ok {
		flag = long
	}
	if joined {
		return option{flag: flag, values: []string{value}}
	}
	return option{flag: flag}
}

// takes reports whether word is the flag's nth value.
func (f *flagsSpec) takes(flag, word string, nth int) bool {
	bare := !strings.HasPrefix(word, "-")
	switch {
	case slices.Contains(f.Switches, flag):
		return false
	case slices.Contains(f.Values, flag):
		return nth == 1
	case slices.Contains(f.Lists, flag):
		return bare
	case slices.Contains(f.Optional, flag):
		return nth == 1 && bare
	}
	// A flag newer than the profile: one word is more likely its value, and a sentence the prompt.
	return nth == 1 && bare && !strings.ContainsAny(word, " \n")
}

// UnknownFlags returns the flags in args that the profile does not know, and so cannot judge.
func (p *Profile) UnknownFlags(args []string) []string {
	f := &p.spec.Flags
	known := slices.Concat(f.Switches, f.Values, f.Lists, f.Optional, f.Session, f.Once)
	var unknown []string
	options, _ := f.parse(args)
	for _, o := range options {
		if o.flag != "" && !slices.Contains(known, o.flag) {
			unknown = append(unknown, o.flag)
		}
	}
	return unknown
}

// lasting drops what must not be repeated: the first prompt, and the choice of conversation.
func (f *flagsSpec) lasting(options []option) []option {
	return slices.DeleteFunc(options, func(o option) bool {
		return o.flag == "" || slices.Contains(f.Session, o.flag) || slices.Contains(f.Once, o.flag)
	})
}

func hasFlag(options []option, flags ...string) bool {
	return slices.ContainsFunc(options, func(o option) bool { return slices.Contains(flags, o.flag) })
}

func lastValue(options []option, flag string) string {
	for _, o := range slices.Backward(options) {
		if o.flag == flag && len(o.values) > 0 {
			return o.values[0]
		}
	}
	return ""
}

func without(options []option, flag string) []option {
	return slices.DeleteFunc(options, func(o option) bool { return o.flag == flag })
}

func words(options []option) []string {
	var all []string
	for _, o := range options {
		all = append(all, o.words...)
	}
	return all
}

// Runs reports whether a process with this command line is the CLI.
func (p *Profile) Runs(args []string) bool {
	_, ok := p.tail(args)
	return ok
}

// UserArgs returns the arguments of a running CLI that a later launch of the same conversation should repeat.
func (p *Profile) UserArgs(argv []string) []string {
	args, _ := p.tail(argv)
	options, _ := p.spec.Flags.parse(args)
	return words(p.spec.Flags.lasting(options))
}

// tail returns the arguments after the CLI's program.
func (p *Profile) tail(argv []string) ([]string, bool) {
	program := &p.spec.Program
	path, args := ProgramOf(argv)
	if path == "" || filepath.Base(path) != filepath.Base(program.Name) && !program.Process.matches(path) {
		return nil, false
	}
	options, _ := p.spec.Flags.parse(args)
	if i := slices.IndexFunc(options, func(o option) bool { return o.flag == "" }); i >= 0 && slices.Contains(program.Commands, options[i].words[0]) {
		return nil, false
	}
	return args, !hasFlag(options, program.Commands...)
}

// ProgramOf returns the program of a command line, which an interpreter may come before, and its arguments.
func ProgramOf(argv []string) (program string, args []string) {
	if len(argv) > 0 && slices.Contains([]string{"node", "nodejs", "bun", "python", "python3"}, filepath.Base(argv[0])) {
		for argv = argv[1:]; len(argv) > 0 && strings.HasPrefix(argv[0], "-"); {
			argv = argv[1:]
		}
	}
	if len(argv) == 0 {
		return "", nil
	}
	return argv[0], argv[1:]
}
