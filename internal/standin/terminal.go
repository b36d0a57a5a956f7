package standin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	frameEvery = 100 * time.Millisecond
	pasteOn    = "\x1b[?2004h"
	pasteOff   = "\x1b[?2004l"
)

// session is a stand-in on a terminal. Only its loop's goroutine touches it.
type session struct {
	*agent
	input    input
	pending  []byte // the start of a key or paste whose end has not come yet
	pastedAt time.Time
	starting bool
	working  chan outcome // not nil during a turn
	frame    int
	drawn    string
}

func interact(a *agent) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGWINCH)
	s := &session{agent: a, starting: a.script.StartDelay > 0}
	reads := make(chan []byte)
	go read(reads, cmp.Or(a.script.ReadSize, 64<<10)) // it ends with the process

	for first := true; ; first = false {
		cooked, err := term.MakeRaw(syscall.Stdin)
		if err != nil {
			return fmt.Errorf("the stand-in needs a terminal: %w", err)
		}
		fmt.Print("stand-in\r\n\x1b[2J", pasteOn) // tmux keeps a cleared line as history to scroll back to
		s.drawn = ""
		if first {
			s.announce()
			s.log(Event{Kind: Started})
		}
		s.loop(reads, signals)
		fmt.Print(pasteOff, "\r")
		if err := errors.Join(s.err, term.Restore(syscall.Stdin, cooked)); err != nil || !s.script.Suspend {
			return err
		}
		s.script.Suspend = false
		if err := suspend(); err != nil {
			return err
		}
	}
}

func suspend() error {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	if err := syscall.Kill(os.Getpid(), syscall.SIGTSTP); err != nil {
		return err
	}
	<-resumed
	return nil
}

func read(reads chan<- []byte, size int) {
	defer close(reads)
	for {
		buffer := make([]byte, size)
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			return
		}
		reads <- buffer[:n]
	}
}

// loop runs until the stand-in is to exit or suspend.
func (s *session) loop(reads <-chan []byte, signals <-chan os.Signal) {
	started, frames := time.After(s.script.StartDelay), time.Tick(cmp.Or(s.script.FrameTime, frameEvery))
	for s.draw(); s.err == nil && !s.script.Exit && !s.script.Suspend; s.draw() {
		working, tick := s.working, frames
		if s.script.Hold {
			working = nil
		}
		if s.working == nil && !s.script.Animate {
			tick = nil
		}
		select {
		case data, open := <-reads:
			if !open {
				return
			}
			s.log(Event{Kind: Read, Bytes: data})
			if !s.starting {
				s.take(data)
			}
		case o := <-working:
			s.working = nil
			s.end(o)
		case <-tick:
			s.frame++
		case <-started:
			s.starting = false
		case sig := <-signals:
			s.drawn = "" // a resize may have moved anything
			if sig == syscall.SIGUSR1 {
				s.script, s.err = s.remote.script()
				s.draw()
				s.log(Event{Kind: Scripted})
			}
		}
	}
}

func (s *session) draw() {
	cols, rows, err := term.GetSize(syscall.Stdout)
	if err != nil || s.script.Frozen {
		return
	}
	if frame := s.render(cols, rows); frame != s.drawn {
		s.drawn = frame
		fmt.Print(frame)
	}
}
