// Package roster keeps a record of each agent: who it is, and where it runs.
package roster

import (
	"path/filepath"
	"slices"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/proc"
	"rouse/session/tmux"
)

// Life is what rouse means to do about an agent's process.
type Life string

// The lives.
const (
	Live    Life = "live"    // it has a process, as far as was last seen
	Crashed Life = "crashed" // it will be respawned at RespawnAt
	Closed  Life = "closed"  // the person quit it; released mail resumes it
	OneShot Life = "oneshot" // it has no pane, and its mail goes by one-shot
	Down    Life = "down"    // `rouse down`; nothing runs until `rouse up`
)

// Process is a process, told from a later one with the same id by its start time.
type Process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

// ProcessOf identifies a running process. For one that has ended, it returns a Process that is not Alive.
func ProcessOf(pid int) Process {
	p, _ := proc.Get(pid)
	return Process{PID: pid, Start: p.Start}
}

// Get returns the process if it still exists and has not ended.
func (p Process) Get() (proc.Process, bool) {
	if p.PID <= 0 {
		return proc.Process{}, false
	}
	now, err := proc.Get(p.PID)
	return now, err == nil && now.Start == p.Start && !now.Zombie
}

// Alive reports whether the process runs, or is suspended.
func (p Process) Alive() bool {
	_, alive := p.Get()
	return alive
}

// Agent is an agent's record. It holds no secret.
type Agent struct {
	inbox.Address
	Root     string      `json:"root"` // the project's main worktree
	Dir      string      `json:"dir"`
	CLI      string      `json:"cli"`
	Rouse    string      `json:"rouse,omitempty"` // the binary that its process was allowed to run
	Provider string      `json:"provider"`
	OwnArgs  bool        `json:"own_args,omitempty"` // Args are from a command line, not the config
	Worked   bool        `json:"worked,omitempty"`   // the CLI has started with Args
	Args     []string    `json:"args,omitempty"`
	Mode     config.Mode `json:"mode,omitempty"` // from the command line, over the config
	Senders  []string    `json:"senders,omitempty"`
	Adopted  bool        `json:"adopted,omitempty"` // the person started its process, so it has no outbox

	Life     Life        `json:"life"`
	Note     string      `json:"note,omitempty"` // why it is not live
	Server   tmux.Server `json:"server"`
	Session  string      `json:"session,omitempty"`
	Pane     string      `json:"pane,omitempty"`
	PanePID  int         `json:"pane_pid,omitempty"`
	Process  Process     `json:"process"`           // the CLI
	Helpers  []Process   `json:"helpers,omitempty"` // its other processes, such as the program behind a wrapper
	Released Process     `json:"released,omitzero"` // the adopted process that `down` left running
	Started  time.Time   `json:"started"`
	Ready    bool        `json:"ready,omitempty"` // this process has shown an idle input
	Quit     bool        `json:"quit,omitempty"`  // a person is known to have ended it

	Conversation string   `json:"conversation,omitempty"`
	HadTurn      bool     `json:"had_turn,omitempty"`    // so the conversation must be resumed, not replaced
	Home         []string `json:"home,omitempty"`        // the variables that locate the CLI's files
	Variables    []string `json:"variables,omitempty"`   // the names, only, of its environment
	Permissions  string   `json:"permissions,omitempty"` // the CLI's permission mode, as last shown
	LimitSeen    bool     `json:"limit_seen,omitempty"`  // the usage limit on its screen has been acted on

	Crashes   int       `json:"crashes,omitempty"` // in a row
	RespawnAt time.Time `json:"respawn_at,omitzero"`
}

// Processes returns those of the agent's processes that still exist.
func (a *Agent) Processes() []Process {
	return slices.DeleteFunc(append([]Process{a.Process}, a.Helpers...), func(p Process) bool { return !p.Alive() })
}

// Settings are the agent's config, under what its command line said.
func (a *Agent) Settings(c *config.Config) config.Agent {
	return config.Agent{Mode: a.Mode, Senders: a.Senders}.Over(c.Agent(a.Project, a.Name))
}

// Outbox is the folder in which a launched agent leaves mail.
func Outbox(dirs config.Dirs, agent inbox.Address) inbox.Drop {
	return inbox.Drop(filepath.Join(dirs.Outboxes(), agent.Key()))
}

// LockFile is locked by whoever types into the agent's pane, starts its process or runs its one-shot.
func LockFile(dirs config.Dirs, agent inbox.Address) string {
	return filepath.Join(dirs.Locks(), agent.Key()+".lock")
}
