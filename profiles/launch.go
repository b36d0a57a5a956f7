package profiles

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rouse/internal/text"
)

// askTimeout bounds a run of the CLI for its version or help.
const askTimeout = 45 * time.Second

// Launch is what a command line is made from.
type Launch struct {
	Env          []string
	Dir          string
	Outbox       string // The one folder that the agent is granted.
	Rouse        string // The absolute path of this program.
	Intro        string // Tells the agent its name and how to send mail.
	Conversation string
	Resume       bool
	Args         []string // The user's own.
	Mode         string   // The pane's last Verdict.Mode, if known. A one-shot is no wider than that.
	Files        string   // A folder for the files that grants need. The agent must not be able to write there.

	home, file string
}

type launchSpec struct {
	Fresh  []string `toml:"fresh"`
	Name   []string `toml:"name"`
	Resume []string `toml:"resume"`
}

// NamesConversation reports whether a fresh launch takes the id of its conversation from the caller.
func (p *Profile) NamesConversation() bool { return len(p.spec.Launch.Name) > 0 }

// Command returns the command line of the interactive CLI.
func (p *Profile) Command(ctx context.Context, l Launch) ([]string, error) {
	program, err := p.prepare(l, p.spec.Launch.Resume)
	if err != nil {
		return nil, err
	}
	head := p.spec.Launch.Fresh
	options, rest := p.spec.Flags.parse(l.Args)
	switch {
	case l.Resume:
		head, options, rest = p.spec.Launch.Resume, p.spec.Flags.lasting(options), nil
	case l.Conversation != "" && !hasFlag(options, p.spec.Flags.Session...):
		head = slices.Concat(head, p.spec.Launch.Name)
	}
	start, options, err := p.grant(ctx, l, program, options, false)
	if err != nil {
		return nil, err
	}
	return slices.Concat(start, l.fill(head...), words(options), rest), nil
}

// prepare finds the program, and checks that a resume can be exact.
func (p *Profile) prepare(l Launch, resume []string) (program string, err error) {
	switch {
	case l.Resume && len(resume) == 0:
		return "", fmt.Errorf("profile %s cannot resume a conversation", p.Name)
	case (l.Resume || l.Conversation != "") && !p.validID(l.Conversation):
		return "", fmt.Errorf("%q is not the id of a %s conversation", l.Conversation, p.Name)
	}
	return p.lookPath(l.Env)
}

// fill replaces the placeholders, and drops a template that names a value which the launch lacks.
func (l *Launch) fill(templates ...string) []string {
	quoted := ""
	if l.Rouse != "" {
		quoted = "'" + strings.ReplaceAll(l.Rouse, "'", `'\''`) + "'"
	}
	bare := l.Rouse
	if strings.ContainsAny(bare, " \t'\"\\$`;&|<>()*?") {
		bare = "" // A shell would not read it as this program.
	}
	typed := ""
	if l.Rouse != "" {
		typed = text.Shell(l.Rouse)
	}
	pairs := []string{
		"{conversation}", l.Conversation, "{outbox}", l.Outbox, "{intro}", l.Intro, "{dir}", l.Dir,
		"{rouse}", bare, "{'rouse'}", quoted, `{"rouse"}`, inString(typed), "{/rouse/}", inString(regexp.QuoteMeta(inString(typed))),
		"{home}", l.home, "{file}", l.file, `{"file"}`, inString(l.file),
	}
	var filled []string
	for _, t := range templates {
		complete := true
		for pair := range slices.Chunk(pairs, 2) {
			complete = complete && (pair[1] != "" || !strings.Contains(t, pair[0]))
		}
		if complete {
			filled = append(filled, strings.NewReplacer(pairs...).Replace(t))
		}
	}
	return filled
}

// inString escapes s for a double-quoted string of JSON or TOML.
func inString(s string) string { return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) }

// Version returns the version of the CLI on env's PATH.
func (p *Profile) Version(ctx context.Context, env []string) (string, error) {
	out, err := p.ask(ctx, env, "--version")
	if err != nil {
		return "", err
	}
	version := regexp.MustCompile(`\d+(\.\d+)+(-[\w.]+)?`).FindString(out)
	if version == "" {
		return "", fmt.Errorf("%s --version printed no version", p.spec.Program.Name)
	}
	return version, nil
}

// VersionOf is p.Version, or if p is nil the version of a program that has no profile.
func VersionOf(ctx context.Context, p *Profile, program string, env []string) (string, error) {
	if p == nil {
		p = &Profile{spec: spec{Program: programSpec{Name: program}}}
	}
	return p.Version(ctx, env)
}

func (p *Profile) ask(ctx context.Context, env []string, args ...string) (string, error) {
	program, err := p.lookPath(env)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = env, time.Second
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\n")
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, cause)
	} else if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return string(out), nil
}

// lookPath searches the launch's PATH, which is not ours. Relative folders are skipped, as os/exec does.
func (p *Profile) lookPath(env []string) (string, error) {
	program := &p.spec.Program
	if program.Name == "" {
		return "", fmt.Errorf("profile %s has no program.name, so its CLI can be adopted but not launched", p.Name)
	}
	paths := []string{program.Name}
	for _, dir := range filepath.SplitList(getenv(env, "PATH")) {
		paths = append(paths, filepath.Join(dir, program.Name))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); filepath.IsAbs(path) && err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	if program.Install != "" {
		return "", fmt.Errorf("%s is not on PATH; install it with: %s", program.Name, program.Install)
	}
	return "", fmt.Errorf("%s is not on PATH", program.Name)
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
