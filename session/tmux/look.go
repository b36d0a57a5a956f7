package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"rouse/screen"
)

// Pane is what tmux says of a pane at one moment.
type Pane struct {
	ID, Session string
	PID         int
	Dead        bool
	Status      string    // a dead pane's exit status; empty if a signal ended it, or tmux has yet to learn it
	InMode      bool      // copy mode or another of tmux's own
	InputOff    bool      // tmux drops what is typed
	Output      time.Time // its window last had output in this second
	Keys        time.Time // a person last pressed a key in it in this second; zero if nobody is looking at it
	Capture     *screen.Capture

	window, size string
	synchronized bool
	guard        string
}

// Alike reports whether nothing that a listing shows of the screen differs.
func (p Pane) Alike(other Pane) bool {
	return p.PID == other.PID && p.Dead == other.Dead && p.InMode == other.InMode && p.size == other.size
}

// View is the panes of a server by id.
type View struct {
	At    time.Time // no later than the moment that they were read
	Panes map[string]Pane
}

const (
	paneFormat = "#{pane_id}\t#{session_id}\t#{window_id}\t#{pane_pid}\t#{pane_dead}\t#{pane_dead_status}\t#{pane_in_mode}\t" +
		"#{pane_input_off}\t#{pane_synchronized}\t#{window_activity}\t#{pane_width}x#{pane_height}"
	paneFields   = 11
	clientFormat = "#{pane_id}\t#{window_id}\t#{client_activity}\t#{client_pid}\t#{" + keysOption + "}"
	// guardFormat is everything that must not have changed between a look and the typing that it allowed.
	guardFormat = "#{pane_id} #{pane_pid} #{pane_dead} #{pane_in_mode} #{pane_input_off} #{pane_width} #{pane_height} " +
		"#{cursor_x} #{cursor_y} #{cursor_flag} #{alternate_on} #{s/[^A-Za-z0-9]/_/:pane_current_command} " +
		"#{window_active_clients} #{?window_active_clients,#{pane_active} #{session_activity},}"
	screenFormat = "#{pane_width}\t#{pane_height}\t#{cursor_x}\t#{cursor_y}\t#{cursor_flag}\t#{alternate_on}\t" +
		guardFormat + "\t#{pane_current_command}\t#{pane_title}"
	screenFields = 9
)

// List reads every pane, and the screens of those named.
func (s Server) List(ctx context.Context, capture ...string) (View, error) {
	return look(ctx, s.start(), true, capture)
}

// Look reads only the named panes, with their screens. A pane that is gone is left out.
func (s Server) Look(ctx context.Context, panes ...string) (View, error) {
	return look(ctx, s.start(), false, panes)
}

func look(ctx context.Context, c *call, all bool, capture []string) (View, error) {
	// No screen can show a mark that is made up now.
	mark := rand.Text()[:10] + "\t"
	var script strings.Builder
	if all {
		script.WriteString(command("list-panes", "-a", "-F", mark+"pane\t"+paneFormat))
	}
	for _, id := range capture {
		// Not display-message, which crashes tmux 3.2 if it is asked for a time of a pane that has gone.
		script.WriteString(command("list-panes", "-t", id, "-f", "#{==:#{pane_id},"+id+"}", "-F", mark+"screen\t"+paneFormat+"\t"+screenFormat))
		script.WriteString(command("capture-pane", "-p", "-e", "-N", "-t", id))
	}
	script.WriteString(command("list-clients", "-F", mark+"client\t"+clientFormat))
	script.WriteString(command("display-message", "-p", mark+"end"))

	view := View{At: time.Now(), Panes: map[string]Pane{}}
	out, err := c.finish(ctx, script.String())
	// A pane that has gone fails its own commands only.
	if !strings.Contains(out, mark+"end") {
		return view, cmp.Or(err, errors.New("tmux did not finish its answer"))
	}
	for _, record := range strings.Split(out, mark)[1:] {
		head, body, _ := strings.Cut(record, "\n")
		kind, fields, _ := strings.Cut(head, "\t")
		view.add(kind, strings.SplitN(fields, "\t", paneFields+screenFields), body)
	}
	return view, nil
}

func (v View) add(kind string, f []string, body string) {
	switch {
	case kind == "pane" && len(f) >= paneFields:
		v.Panes[f[0]] = parsePane(f)
	case kind == "screen" && len(f) == paneFields+screenFields && f[0] != "" && body != "":
		pane, s := parsePane(f), f[paneFields:]
		pane.guard = s[6]
		pane.Capture = &screen.Capture{
			ANSI: body, Cols: number(s[0]), Rows: number(s[1]), CursorX: number(s[2]), CursorY: number(s[3]),
			CursorVisible: s[4] == "1", Alternate: s[5] == "1", Command: s[7], Title: s[8],
		}
		v.Panes[pane.ID] = pane
	case kind == "client" && len(f) == 5:
		v.addKeys(f)
	}
}

func parsePane(f []string) Pane {
	return Pane{
		ID: f[0], Session: f[1], window: f[2], PID: number(f[3]), Dead: f[4] == "1", Status: f[5], InMode: f[6] != "0",
		InputOff: f[7] == "1", synchronized: f[8] == "1", Output: time.Unix(int64(number(f[9])), 0), size: f[10],
	}
}

// addKeys notes a client's last key on each pane that it would have reached.
func (v View) addKeys(f []string) {
	active, window, last, client := f[0], f[1], number(f[2]), f[3]
	if ours, until, _ := strings.Cut(f[4], " "); ours == client && last <= number(until) {
		return
	}
	at := time.Unix(int64(last), 0)
	for id, pane := range v.Panes {
		if (id == active || pane.window == window && pane.synchronized) && at.After(pane.Keys) {
			pane.Keys = at
			v.Panes[id] = pane
		}
	}
}
