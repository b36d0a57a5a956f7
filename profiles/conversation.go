package profiles

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/internal/proc"
)

type conversationSpec struct {
	ID         pattern  `toml:"id"`
	Variable   string   `toml:"variable"`
	StatusFile string   `toml:"status_file"`
	Current    records  `toml:"current"`
	Working    records  `toml:"working"`
	OpenFile   pattern  `toml:"open_file"`
	Search     []string `toml:"search"`
}

// ShowsConversation reports whether a running process tells which conversation it has open.
func (p *Profile) ShowsConversation() bool {
	return p.spec.Conversation.StatusFile != "" || p.spec.Conversation.OpenFile.Regexp != nil
}

// MustBeAsked reports whether only the CLI's own command can find a conversation.
func (p *Profile) MustBeAsked() bool { return len(p.spec.Conversation.Search) > 0 }

// AskConversation runs the CLI to find the one conversation with a prompt that starts with marker. It returns "" if there is none.
func (p *Profile) AskConversation(ctx context.Context, marker string, env []string) (string, error) {
	args := slices.Clone(p.spec.Conversation.Search)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "{marker}", marker)
	}
	out, err := p.ask(ctx, env, args...)
	ids := slices.DeleteFunc(strings.Fields(out), func(word string) bool { return !p.validID(word) })
	if len(ids) != 1 {
		return "", err
	}
	return ids[0], nil
}

// HomeVars returns the names of the variables that locate the CLI's files. None holds a secret.
func (p *Profile) HomeVars() []string {
	if name := p.spec.Program.HomeVar; name != "" {
		return []string{"HOME", name}
	}
	return []string{"HOME"}
}

func (p *Profile) home(env []string) string {
	if dir := getenv(env, p.spec.Program.HomeVar); dir != "" {
		return filepath.Clean(dir)
	}
	return filepath.Join(getenv(env, "HOME"), p.spec.Program.Home)
}

// validID keeps an id from passing for a flag, a path or a file pattern.
func (p *Profile) validID(id string) bool {
	return id != "" && id[0] != '-' && !strings.ContainsAny(id, "/\\*?[ \n") && p.spec.Conversation.ID.allows(id)
}

// Conversation returns the id of the conversation that the CLI with this top process has open now, or "".
func (p *Profile) Conversation(pid int, env []string) (id string) {
	spec := &p.spec.Conversation
	if status := p.status(pid, env); status != nil {
		id = spec.Current.text(status)
	} else if spec.OpenFile.Regexp != nil {
		// The topmost process decides: one below it may be another CLI that the agent ran. A server that
		// has left the job does not count, as it has other panes' conversations open too.
		for _, process := range proc.Job(pid) {
			if id = p.latestOpen(proc.OpenFiles(process.PID)); id != "" {
				break
			}
		}
	}
	if !p.validID(id) {
		return ""
	}
	return id
}

// Working reports whether the CLI's own status file says that a turn is running.
func (p *Profile) Working(pid int, env []string) bool {
	status := p.status(pid, env)
	return status != nil && p.spec.Conversation.Working.has(status)
}

// status reads the status file of the process, or of the CLI that it wraps.
func (p *Profile) status(pid int, env []string) *node {
	if p.spec.Conversation.StatusFile == "" {
		return nil
	}
	read := func(pid int) *node {
		path := strings.NewReplacer("{home}", p.home(env), "{pid}", strconv.Itoa(pid)).Replace(p.spec.Conversation.StatusFile)
		data, err := os.ReadFile(path)
		if err != nil {
			return nil
		}
		// A killed CLI leaves its file behind, and its pid may since have gone to another program.
		if args, _ := proc.Args(pid); !p.Runs(args) {
			return nil
		}
		return &node{raw: data}
	}
	if status := read(pid); status != nil {
		return status
	}
	for _, process := range proc.Job(pid) {
		if status := read(process.PID); status != nil {
			return status
		}
	}
	return nil
}

// latestOpen picks the conversation that was last begun or written to, since a CLI keeps earlier ones open too.
func (p *Profile) latestOpen(paths []string) (id string) {
	changed, side := map[string]time.Time{}, map[string]bool{}
	for _, path := range paths {
		id := p.spec.Conversation.OpenFile.group(path)
		if id == "" {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.ModTime().After(changed[id]) {
			changed[id] = info.ModTime()
		}
		side[id] = side[id] || p.sideConversation(path)
	}
	for candidate, at := range changed {
		if !side[candidate] && at.After(changed[id]) {
			id = candidate
		}
	}
	return id
}
