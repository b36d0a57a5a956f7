package tmux

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// keysOption names a client, and the second up to which its keys were meant for rouse and not for a pane.
const keysOption = "@rouse-keys"

// OwnKeys records that the keys which the client with this pid has pressed so far went to rouse's popup.
func (s Server) OwnKeys(ctx context.Context, clientPID int) error {
	_, err := s.run(ctx, command("set-option", "-g", keysOption, fmt.Sprintf("%d %d", clientPID, time.Now().Unix())))
	return err
}

// Option is one of rouse's own user options: of a pane, or global if Pane is empty. An empty Value unsets it.
type Option struct{ Pane, Name, Value string }

// Publish sets options. tmux redraws the status line by itself.
func (s Server) Publish(ctx context.Context, options ...Option) error {
	var script []string
	for _, o := range options {
		args := []string{"-q", "-g"}
		if o.Pane != "" {
			args = []string{"-q", "-p", "-t", o.Pane}
		}
		if o.Value == "" {
			args = append(args, "-u", o.Name)
		} else {
			args = append(args, o.Name, o.Value)
		}
		script = append(script, command("set-option", args...))
	}
	_, err := s.run(ctx, script...)
	return err
}

const noticeOption = "@rouse-notice"

// Tell shows one line of text, exactly, to everyone who is attached.
func (s Server) Tell(ctx context.Context, text string) error {
	out, err := s.run(ctx, command("list-clients", "-F", "#{?client_control_mode,,#{version} #{session_id} #{client_name}}"))
	if err != nil {
		return err
	}
	// Text in an option is not expanded again, as it would be in the message itself.
	script := []string{command("set-option", "-g", noticeOption, text)}
	for line := range strings.Lines(out) {
		f := strings.Fields(line)
		if len(f) != 3 {
			continue
		}
		target := []string{"-c", f[2]}
		if strings.HasPrefix(f[0], "3.2") {
			target = []string{"-t", f[1] + ":"} // it rejects -c, and picks a client of the target's session
		}
		script = append(script, command("display-message", append(target, "-d", "5000", "#{q/h:"+noticeOption+"}")...))
	}
	_, err = s.run(ctx, script...)
	return err
}
