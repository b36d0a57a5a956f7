package tmux

import (
	"context"
	"fmt"
	"strings"
)

// ClientFlag hands a key's command the pid of the client that pressed it. It also tells our bindings from the user's.
const ClientFlag = "rouse-client"

// BinaryOption holds the path of the rouse that the plugin loaded, and ErrorOption why it could not load.
const (
	BinaryOption = "@rouse-binary"
	ErrorOption  = "@rouse-error"
)

// Binding is one of the plugin's keys, after the prefix.
type Binding struct {
	Option string // the option that names the key
	Key    string // empty if the user has turned it off
	Does   string
	Ours   bool   // the key is bound to rouse
	Taken  string // the user's own command on that key

	args []string // rouse's
	size string   // of its popup, if it has one
}

// The approval popup fills a small terminal, and is a page on a large one.
const (
	pageSize = "-w #{?#{e|<:#{client_width},90},100%,90} -h #{?#{e|<:#{client_height},32},100%,70%}"
	fullSize = "-w 100% -h 100%"
)

// Bindings returns the plugin's keys as the options and the server have them now.
func (s Server) Bindings(ctx context.Context) ([]Binding, error) {
	all := []Binding{
		{Option: "@rouse-approve-key", Key: "a", Does: "approve held mail", args: []string{"popup"}, size: pageSize},
		{Option: "@rouse-board-key", Key: "A", Does: "open the board", args: []string{"board"}, size: fullSize},
		{Option: "@rouse-pause-key", Key: "P", Does: "pause or resume", args: []string{"plugin", "pause"}},
	}
	for i := range all {
		b := &all[i]
		chosen, err := s.Option(ctx, b.Option)
		if err != nil {
			return nil, err
		}
		if strings.EqualFold(chosen, "off") || strings.EqualFold(chosen, "none") {
			b.Key = ""
			continue
		} else if chosen != "" {
			b.Key = chosen
		}
		// It fails for a key that is not bound. tmux is asked because one key has many spellings.
		line, _ := s.run(ctx, command("list-keys", "-T", "prefix", "--", b.Key))
		if _, bound := parseBinding(line); isOurs(bound) {
			b.Ours = true
		} else {
			b.Taken = bound
		}
	}
	return all, nil
}

// parseBinding splits a line of list-keys. The key stays quoted as tmux would read it.
func parseBinding(line string) (key, bound string) {
	_, rest, _ := strings.Cut(line, " prefix ")
	key, bound, _ = strings.Cut(strings.TrimSpace(rest), " ")
	return key, strings.TrimSpace(bound)
}

func isOurs(bound string) bool { return strings.Contains(bound, "--"+ClientFlag) }

// Bind gives the plugin its keys, except those that the user has bound, and frees any that it had before.
func (s Server) Bind(ctx context.Context, rouse string) error {
	bindings, err := s.Bindings(ctx)
	if err != nil {
		return err
	}
	script := s.unbinding(ctx) + command("set-option", "-g", BinaryOption, rouse)
	chosen := map[string]string{}
	for _, b := range bindings {
		if b.Key == "" || b.Taken != "" {
			continue
		}
		if other, twice := chosen[b.Key]; twice {
			return fmt.Errorf("%s and %s are both %q; give each its own key", other, b.Option, b.Key)
		}
		chosen[b.Key] = b.Option
		script += command("bind-key", append([]string{"-N", "rouse: " + b.Does, "-T", "prefix", "--", b.Key}, b.command(rouse)...)...)
	}
	if _, err = s.run(ctx, script); err != nil {
		return fmt.Errorf("cannot bind the keys that the @rouse-*-key options name: %w", err)
	}
	return nil
}

func (b Binding) command(rouse string) []string {
	const client = " --" + ClientFlag + " #{client_pid}"
	if b.size == "" {
		return []string{"run-shell", "-b", "#{q:" + BinaryOption + "} " + strings.Join(b.args, " ") + client}
	}
	// display-popup expands no format in its command, so run-shell does that first. The path has no "#" left by then,
	// and no shell reads it. With -EE the popup stays if rouse fails, and shows why.
	popup := command("display-popup -EE -d / "+b.size, append([]string{rouse}, b.args...)...)
	return []string{"run-shell", "-C", strings.TrimSuffix(popup, "\n") + client}
}

// unbinding is the script that frees our keys.
func (s Server) unbinding(ctx context.Context) (script string) {
	table, _ := s.run(ctx, command("list-keys", "-T", "prefix")) // it fails if the user has emptied the table
	for line := range strings.Lines(table) {
		if key, bound := parseBinding(line); isOurs(bound) {
			script += "unbind-key -T prefix -- " + key + "\n"
		}
	}
	return script
}

// Unbind frees the plugin's keys, and unsets the global options that rouse has set.
func (s Server) Unbind(ctx context.Context) error {
	script := s.unbinding(ctx)
	for _, option := range []string{BinaryOption, ErrorOption, keysOption, noticeOption, "@rouse-status", "@rouse-held"} {
		script += command("set-option", "-gqu", option)
	}
	_, err := s.run(ctx, script)
	return err
}

// Option returns a global option's value, or "" if it is not set.
func (s Server) Option(ctx context.Context, name string) (string, error) {
	out, err := s.run(ctx, command("show-options", "-gqv", name))
	return strings.TrimSpace(out), err
}
