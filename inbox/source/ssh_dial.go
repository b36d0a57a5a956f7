package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/internal/text"
)

// dial runs ssh until talk returns.
func dial(ctx context.Context, target config.Source, self hello, talk func(wire, hello) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	cmd := post.Shell(ctx, `exec ssh "$@"`)
	// Nobody is there to answer a prompt, and mail needs none of the forwardings that a login may have.
	cmd.Args = append(cmd.Args, "sh", "-T", "-a", "-x", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		"-o", "ServerAliveInterval=10", "-o", "ServerAliveCountMax=3", "--", target.Host, serveCommand(target.Path))
	complaint := &head{limit: longestComplaint}
	cmd.Stderr = complaint
	in, inErr := cmd.StdoutPipe()
	out, outErr := cmd.StdinPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// A shared ssh master holds the other ends of these, and outlives our ssh.
	defer context.AfterFunc(ctx, func() { _, _ = in.Close(), out.Close() })()
	w, late := newWire(in, out), time.AfterFunc(greetWithin, hangUp)
	_ = w.out.Encode(frame{Hello: &self}) // if ssh has ended already, its own words say why
	other, err := w.greeting()
	if !late.Stop() {
		err = fmt.Errorf("no answer within %s", greetWithin)
	} else if err == nil {
		err = talk(w, other)
	}
	_ = out.Close()
	defer time.AfterFunc(time.Second, hangUp).Stop()
	_ = cmd.Wait() // err says how the call went
	if said := strings.TrimSpace(complaint.String()); errors.Is(err, io.EOF) && said != "" {
		err = errors.New(text.Brief(said, 400))
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the connection was closed")
	}
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", target.Host, err)
	}
	return nil
}

// serveCommand is what the host's shell runs. Its PATH is short when nobody logs in, so the usual places are added.
func serveCommand(path string) string {
	if path == "" {
		return `sh -c 'PATH=$PATH:$HOME/.local/bin:$HOME/go/bin:$HOME/.tmux/plugins/rouse/bin:$HOME/.config/tmux/plugins/rouse/bin:/usr/local/bin:/opt/homebrew/bin; exec rouse remote serve'`
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return "~/" + text.Shell(rest) + " remote serve"
	}
	return text.Shell(path) + " remote serve"
}

// RemoteStatus returns what `rouse status --json` prints on a host.
func RemoteStatus(ctx context.Context, office *post.Office, host string) (status json.RawMessage, err error) {
	target := config.SSHSource(host)
	if i := slices.IndexFunc(office.Settings().Sources, func(s config.Source) bool { return s.Key() == target.Key() }); i >= 0 {
		target = office.Settings().Sources[i]
	}
	self, err := ownHello(office.Dirs)
	if self.WantsStatus = true; err != nil {
		return nil, err
	}
	err = dial(ctx, target, self, func(_ wire, other hello) error {
		status = other.Status
		return nil
	})
	return status, err
}
