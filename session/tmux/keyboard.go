package tmux

import (
	"context"
	"crypto/rand"
	"strings"
)

// Keyboard is the run of calls that types into one pane. Until Enter, each call's client is started while the
// one before is at work, which takes process start-up off the path of a message. Close it as soon as the typing
// is over: a waiting client keeps a server with no sessions from exiting.
type Keyboard struct {
	server  Server
	pane    string
	next    chan *call
	entered bool
}

// Keyboard starts a run of calls to a pane.
func (s Server) Keyboard(pane string) *Keyboard {
	k := &Keyboard{server: s, pane: pane}
	k.prepare()
	return k
}

func (k *Keyboard) prepare() {
	next := make(chan *call, 1)
	go func() { next <- k.server.start() }()
	k.next = next
}

func (k *Keyboard) take() *call {
	if k.next == nil {
		k.prepare()
	}
	c := <-k.next
	if k.next = nil; !k.entered {
		k.prepare()
	}
	return c
}

// Close ends the client that is waiting, if there is one.
func (k *Keyboard) Close() {
	if k.entered = true; k.next != nil {
		_, _ = k.take().finish(context.Background(), "")
	}
}

// Look reads the pane.
func (k *Keyboard) Look(ctx context.Context) (View, error) {
	return look(ctx, k.take(), false, []string{k.pane})
}

// Paste types text as one bracketed paste, if the pane is still as it was seen. Otherwise it returns ErrChanged
// and has typed nothing. After any other error, the text may or may not have been typed.
func (k *Keyboard) Paste(ctx context.Context, seen Pane, text string) error {
	return k.guarded(ctx, seen, text, "-p")
}

// Enter presses Enter, on the terms of Paste. A pasted line feed arrives as the key does and,
// unlike send-keys, does not go to synchronized panes too.
func (k *Keyboard) Enter(ctx context.Context, seen Pane) error {
	k.entered = true
	return k.guarded(ctx, seen, "\n")
}

// Press sends bytes as a person's keys would, on the terms of Paste.
func (k *Keyboard) Press(ctx context.Context, seen Pane, keys string) error {
	return k.guarded(ctx, seen, keys, "-r")
}

func (k *Keyboard) guarded(ctx context.Context, seen Pane, text string, flags ...string) error {
	// tmux 3.2 and 3.3 crash on a paste into a dead pane, and copy mode strips the brackets.
	if seen.guard == "" || seen.Dead || seen.InMode || seen.InputOff {
		return ErrChanged
	}
	// Until it is deleted, a named buffer is the user's default one. The script runs without a pause.
	buffer := "rouse-" + rand.Text()
	out, err := k.take().finish(ctx, command("set-buffer", "-b", buffer, "--", text)+
		command("if-shell", "-F", "-t", seen.ID, "#{==:"+guardFormat+","+seen.guard+"}",
			command("paste-buffer", append(flags, "-b", buffer, "-t", seen.ID)...),
			command("display-message", "-p", "rouse: changed"))+
		command("delete-buffer", "-b", buffer))
	if strings.Contains(out, "rouse: changed") {
		return ErrChanged
	}
	return err
}
