package tmux

import (
	"context"
	"os/exec"
	"strings"
)

// Installed returns the version of the tmux on PATH, such as "3.3a". It needs no server.
func Installed(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, "tmux", "-V").Output()
	return strings.TrimSpace(strings.TrimPrefix(string(out), "tmux ")), err
}
