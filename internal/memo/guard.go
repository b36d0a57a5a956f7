// Package memo makes each of an agent's turns leave a work record in memo.md.
//
// A CLI's prompt hook opens a pending block and its stop hook holds the turn until the block is done (guard.go).
// Git's pre-commit hook refuses a pending block (staged.go). install.go puts the hooks in, and health.go tells
// whether they run.
package memo

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// maxBlocks bounds what an agent that cannot write the memo spends on trying.
const maxBlocks = 3

// Guard answers the hooks of every CLI.
type Guard struct {
	State  string // rouse's state folder
	Fields []string
}

// turn is a session's latest block. It is kept outside the memo, so deleting the block does not pass.
type turn struct {
	Session string   `json:"session"`
	IDs     []string `json:"ids"` // the turn that opened the block, then those that took it over
	Memo    string   `json:"memo"`
	Fields  []string `json:"fields"`
	Blocks  int      `json:"blocks"`
	Ended   bool     `json:"ended"`
}

// Handle answers one event. A fault of the guard's own is told to the person and never holds the turn.
func (g Guard) Handle(ev Event) Answer {
	if ev.Subagent != "" || !slices.Contains(hookEvents(), ev.Name) {
		return Answer{}
	}
	state := newStore(g.State)
	if ev.cli != "" {
		state.markSeen(ev.Dir, ev.cli, ev.Name)
	}
	path := ev.memoPath()
	if path == "" && !state.hasTurn(ev.Session) {
		return Answer{}
	}
	var answer Answer
	err := state.updateTurn(ev.Session, func(t *turn) (err error) {
		if ev.Name == stopEvent {
			answer, err = t.stop(ev.turn)
		} else {
			answer, err = t.begin(ev, path, g.Fields)
		}
		return err
	})
	if err != nil {
		answer = Answer{}
		answer.Notify("this turn is not guarded: " + err.Error())
	}
	return answer
}

// is reports whether id names this turn. With no id, that is so until the turn has ended.
func (t *turn) is(id string) bool {
	if id == "" {
		return len(t.IDs) > 0 && !t.Ended
	}
	return slices.Contains(t.IDs, id)
}

func (t *turn) begin(ev Event, path string, fields []string) (Answer, error) {
	// A prompt queued during a turn comes with that turn's id.
	if path == "" || t.is(ev.turn) {
		return Answer{}, nil
	}
	if t.Memo == path && t.wasInterrupted() {
		t.IDs, t.Blocks = append(t.IDs, ev.turn), 0
	} else {
		id := ev.turn
		if id == "" {
			id = time.Now().UTC().Format("20060102T150405.000000Z")
		}
		*t = turn{Session: ev.Session, IDs: []string{id}, Memo: path, Fields: fields}
		if err := appendBlock(path, t.template()); err != nil {
			return Answer{}, err
		}
	}
	return Answer{ForModel: modelContext{Event: promptEvent, Text: t.instructions()}}, nil
}

// wasInterrupted reports a turn that left its block pending and never reached Stop, as after Esc or an API error.
// The next turn takes that block over; left behind, it would refuse every commit.
func (t *turn) wasInterrupted() bool {
	own, _ := t.ownBlocks() // appendBlock reports a memo that cannot be read
	return !t.Ended && slices.ContainsFunc(own, block.isPending) && t.lack(own) != ""
}

func (t *turn) stop(id string) (Answer, error) {
	var answer Answer
	if !t.is(id) {
		return answer, nil
	}
	own, err := t.ownBlocks()
	gone := errors.Is(err, fs.ErrNotExist)
	if err != nil && !gone {
		return answer, err
	}
	lack := t.lack(own)
	switch {
	case gone:
		lack = "the file is gone; bring it back with this block:\n" + t.template()
	case len(own) == 0:
		lack = "its block was deleted, and has been added again at the end of the file"
		if err := appendBlock(t.Memo, t.template()); err != nil {
			return answer, err
		}
	}
	switch {
	case lack == "":
		t.Ended = true
		if slices.ContainsFunc(own, block.isPending) {
			answer.Notify(t.Memo + " still has a pending copy of this turn's block; delete it before a commit")
		}
	case t.Blocks >= maxBlocks:
		t.Ended = true
		answer.Notify(fmt.Sprintf("gave up after %d blocks; this turn left no finished record in %s", maxBlocks, t.Memo))
	default:
		t.Blocks++
		answer.Decision = "block"
		answer.Reason = "This turn's work record is not finished: " + lack + "\n" + t.instructions()
	}
	return answer, nil
}

func (t *turn) ownBlocks() ([]block, error) {
	blocks, err := readBlocks(t.Memo)
	return slices.DeleteFunc(blocks, func(b block) bool {
		return b.session != t.Session || !slices.Contains(t.IDs, b.turn)
	}), err
}

// lack says what the last of the turn's blocks lacks, or "" if any of them is finished.
func (t *turn) lack(own []block) string {
	lack := "it has no block"
	for _, b := range own {
		switch open := unfilled(b.body, t.Fields); {
		case len(open) > 0:
			lack = "still to fill: " + strings.Join(open, ", ")
		case b.opened != done || b.closed != done:
			lack = "both markers must say done"
		default:
			return ""
		}
	}
	return lack
}

func (t *turn) template() string { return pendingBlock(t.Session, t.IDs[0], t.Fields) }

func (t *turn) instructions() string {
	return fmt.Sprintf("Before you end this turn, record your work in %s, in the block that starts with %s. "+
		`Replace each %s (write "none" if there is nothing to say), then change its markers to %s and %s. `+
		"Other agents may be writing to the file: edit only this block, and do not rewrite the whole file.",
		t.Memo, openMarker(pending, t.Session, t.IDs[0]), placeholder, openMarker(done, t.Session, t.IDs[0]), closeMarker(done))
}
