package tmux

import (
	"context"
	"errors"
	"strings"
)

// Jump shows a pane to the client with this pid or, if there is none such, to the one that was used last.
func (s Server) Jump(ctx context.Context, clientPID int, pane string) error {
	out, err := s.run(ctx, command("list-clients", "-F", "#{?client_control_mode,,#{client_pid} #{client_activity} #{client_name}}"))
	if err != nil {
		return err
	}
	client, latest := "", 0
	for line := range strings.Lines(out) {
		f := strings.Fields(line)
		if len(f) != 3 {
			continue
		}
		if number(f[0]) == clientPID {
			client = f[2]
			break
		}
		if used := number(f[1]); used > latest {
			client, latest = f[2], used
		}
	}
	if client == "" {
		return errors.New("nobody is attached to its tmux server; run `tmux attach`")
	}
	_, err = s.run(ctx, command("switch-client", "-c", client, "-t", pane))
	return err
}
