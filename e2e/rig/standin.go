package rig

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"rouse/internal/standin"
)

// Standin is a scripted agent. Its Pane is set once it runs.
type Standin struct {
	Pane
	r      *Rig
	remote standin.Remote
}

// StandinProfile returns the path of the stand-in's profile.
func (r *Rig) StandinProfile() string {
	return filepath.Join(r.RouseHome(), "profiles", "standin.toml")
}

// Standin prepares a stand-in's script and profile, but starts nothing.
func (r *Rig) Standin(name string, script standin.Script) *Standin {
	r.t.Helper()
	if _, err := os.Stat(r.StandinProfile()); err != nil {
		r.Must(standin.Install(Binary(), r.Bin, filepath.Dir(r.StandinProfile())))
	}
	s := &Standin{r: r, remote: standin.Remote{Home: r.Home, Name: path.Base(name)}}
	r.Must(s.remote.Write(script))
	return s
}

// UpStandin launches a stand-in through rouse, and waits until its process runs.
func (r *Rig) UpStandin(name string, script standin.Script) *Standin {
	r.t.Helper()
	s := r.Standin(name, script)
	s.Pane = r.Launch(name, "standin")
	s.Wait(standin.Started, 1)
	return s
}

// Argv is the command that starts this stand-in by hand.
func (s *Standin) Argv() []string {
	return []string{filepath.Join(s.r.Bin, "standin"), "standin", "--name", s.remote.Name}
}

// StartIn types the stand-in's command at a shell, and waits until its process runs.
func (s *Standin) StartIn(shell Pane) {
	s.r.t.Helper()
	s.Pane = shell
	shell.Type(strings.Join(s.Argv(), " ") + "\n")
	s.Wait(standin.Started, 1)
}

// Cue replaces the script, and waits until that has taken effect.
func (s *Standin) Cue(script standin.Script) {
	s.r.t.Helper()
	before := len(s.Events(standin.Scripted))
	s.r.Must(s.remote.Cue(script))
	s.Wait(standin.Scripted, before+1)
}

// Events returns what the stand-in has logged of one kind.
func (s *Standin) Events(kind string) []standin.Event {
	s.r.t.Helper()
	events, err := s.remote.Events(kind)
	s.r.Must(err)
	return events
}

// Wait waits for the nth event of a kind, counting from 1, and returns it.
func (s *Standin) Wait(kind string, n int) standin.Event {
	s.r.t.Helper()
	s.r.Until(fmt.Sprintf("%s to log %q %d times", s.remote.Name, kind, n), func() bool { return len(s.Events(kind)) >= n })
	return s.Events(kind)[n-1]
}

// Input returns every byte that the stand-in has read from its terminal.
func (s *Standin) Input() string {
	s.r.t.Helper()
	var input []byte
	for _, e := range s.Events(standin.Read) {
		input = append(input, e.Bytes...)
	}
	return string(input)
}

// Prompts returns the submitted prompts that hold text, oldest first.
func (s *Standin) Prompts(text string) (prompts []string) {
	s.r.t.Helper()
	for _, e := range s.Events(standin.Submitted) {
		if strings.Contains(e.Text, text) {
			prompts = append(prompts, e.Text)
		}
	}
	return prompts
}
