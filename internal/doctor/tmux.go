package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rouse/session/tmux"
)

func (e *exam) tmux(ctx context.Context) {
	server, err := tmux.Find(ctx)
	running := err == nil
	var version string
	if running {
		version, err = server.Version(ctx)
	} else if errors.Is(err, tmux.ErrNoServer) {
		version, err = tmux.Installed(ctx)
	}
	if err != nil {
		version, _ = tmux.Installed(ctx) // one that is too old fails every other call
	}
	switch {
	case tooOld(version):
		e.add(Fault, "tmux", version+" is too old", "install tmux 3.2 or later, and restart its server")
	case err != nil:
		e.add(Fault, "tmux", err.Error(), "make `tmux list-sessions` work in this shell, with tmux 3.2 or later")
	case !running:
		e.add(OK, "tmux", version+"; no server is running, so the keys were not checked", "")
	default:
		e.add(OK, "tmux", version, "")
		e.keys(ctx, server)
	}
}

// tooOld gives a development build, such as "next-3.7", the benefit of the doubt.
func tooOld(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && slices.Compare([]int{major, minor}, []int{3, 2}) < 0
}

func (e *exam) keys(ctx context.Context, server tmux.Server) {
	const reload = "reload tmux.conf"
	bindings, err := server.Bindings(ctx)
	failure, _ := server.Option(ctx, tmux.ErrorOption)
	binary, _ := server.Option(ctx, tmux.BinaryOption)
	switch {
	case err != nil:
		e.add(Fault, "plugin", err.Error(), "check that tmux answers")
	case failure != "":
		e.add(Fault, "plugin", failure, "mend that, then "+reload)
	case binary == "":
		e.add(Warning, "plugin", "not loaded, so there are no keys",
			"add `run-shell /path/to/rouse.tmux` to tmux.conf and reload it, then wait for its first build; or run `rouse plugin load`")
	}
	for _, b := range bindings {
		key := fmt.Sprintf("prefix %s, to %s", b.Key, b.Does)
		switch {
		case b.Key == "":
			e.add(OK, "keys", b.Option+" is off", "")
		case b.Ours:
			e.add(OK, "keys", key, "")
		case b.Taken != "":
			e.add(Warning, "keys", key+", is bound already, so rouse leaves it alone: "+b.Taken,
				fmt.Sprintf("choose another with `set -g %s KEY`, or unbind it, then %s", b.Option, reload))
		case binary != "":
			e.add(Warning, "keys", key+", is not bound", "set "+b.Option+" above the plugin's line, then "+reload)
		}
	}
}
