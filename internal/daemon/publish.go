package daemon

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"rouse/internal/disk"
	"rouse/internal/text"
	"rouse/session"
)

// Changes come in bursts, and writing them out must not compete with the delivery that caused them.
const (
	publishAfter  = 10 * time.Millisecond
	announceAfter = 200 * time.Millisecond
)

// publish keeps the status file current.
func (d *daemon) publish(ctx context.Context) {
	var failed error
	for {
		d.mu.Lock()
		status := Status{identity: d.self, Agents: d.fleet.Reports(), Sources: d.sources.Reports(), Problems: d.allProblems(), Told: d.told, Goroutines: runtime.NumGoroutine()}
		d.mu.Unlock()
		data, err := json.Marshal(status)
		if err == nil {
			err = disk.Replace(statusFile(d.Dirs), data)
		}
		if failed == nil {
			d.report(err)
		}
		var retry <-chan time.Time
		if failed = err; err != nil {
			_ = os.Remove(statusFile(d.Dirs)) // with no file, commands look for themselves
			retry = time.After(tickEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-d.fleet.Changed:
			signal(d.forHerald)
			signal(d.forWaiters)
			time.Sleep(publishAfter)
		}
	}
}

// announce keeps tmux's options current, and gives notices.
func (d *daemon) announce(ctx context.Context) {
	herald := session.NewHerald(d.Host, maps.Clone(d.told))
	defer herald.Withdraw(context.WithoutCancel(ctx))
	for ticks := time.Tick(2 * tickEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-d.forHerald:
			time.Sleep(announceAfter)
		}
		d.mu.Lock()
		problems := d.allProblems()
		d.mu.Unlock()
		notices, err := herald.Announce(ctx, d.fleet.Reports(), problems)
		d.report(err)
		for _, notice := range notices {
			d.log.Info().Str("notice", notice).Send()
		}
		d.change(func() bool {
			same := maps.Equal(d.told, herald.Told)
			d.told = maps.Clone(herald.Told)
			return !same
		})
	}
}

// change edits what is published, and has it written if the edit reports a difference.
func (d *daemon) change(edit func() bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if edit() {
		signal(d.fleet.Changed)
	}
}

// setProblems replaces the problems that one part of the daemon has.
func (d *daemon) setProblems(part string, problems ...string) {
	d.change(func() bool {
		same := slices.Equal(d.problems[part], problems)
		d.problems[part] = problems
		return !same
	})
}

// setError is setProblems for a part that has at most one.
func (d *daemon) setError(part string, err error) {
	if err == nil {
		d.setProblems(part)
	} else {
		d.setProblems(part, text.Line(err.Error()))
	}
}

func (d *daemon) allProblems() []string {
	var all []string
	for _, part := range slices.Sorted(maps.Keys(d.problems)) {
		all = append(all, d.problems[part]...)
	}
	return all
}
