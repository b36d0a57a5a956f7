package session

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/profiles"
	"rouse/session/roster"
)

// courier looks after one agent. It is a loop over step, which acts on how things stand and remembers
// nothing that matters after a crash: that is all in the store and the roster.
type courier struct {
	*Host
	stop    context.CancelFunc
	fleet   *Fleet
	address inbox.Address
	log     zerolog.Logger
	wake    chan struct{}
	stir    chan struct{} // the transcript was written
	kept    atomic.Bool   // its mail waits for another agent's turn

	agent    *roster.Agent
	settings config.Agent
	profile  *profiles.Profile
	watcher  *watcher
	watch    *watch

	sight        Sight
	calm         calm
	since        time.Time // when the state last changed
	lastSeen     profiles.State
	busyAt       time.Time // when the latest turn was first seen
	stirred      time.Time
	drawn        time.Time // when the screen last changed
	touched      time.Time // when a person was last known to press a key in the pane
	provedAt     time.Time // the busyAt of the last turn that showed the provider to work
	limitAt      time.Time // when a usage limit was last recorded
	tracked      time.Time
	trackedAbove uint64
	heeded       int64  // how much of the transcript has been searched for a turn's end
	alone        string // the conversation that no older agent was found to have open
	transcript   string
	askedAbout   string        // the last message whose conversation the CLI was asked for
	puzzled      time.Time     // since when a message that was being typed has been unaccounted for
	unentered    string        // the message that we pasted, or may have, and know that we pressed no Enter for
	runner       chan struct{} // closed when the one-shot runner that we started has ended
	wait         string        // why released mail is not going
	next         time.Time     // step again by then
	failure      string
}

func (c *courier) run(ctx context.Context) {
	defer c.unwatch()
	defer c.followTranscript("")
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var looks chan look
		if c.watch != nil {
			looks = c.watch.looks
		}
		select {
		case <-ctx.Done():
			return
		case l := <-looks:
			c.observe(l)
		case <-c.stir:
			if !c.heedTranscript() {
				continue
			}
		case <-c.runner:
			c.runner = nil
		case <-c.wake:
		case <-timer.C:
		}
		c.next, c.wait = time.Now().Add(time.Hour), ""
		c.complain(ctx, post.IgnoreMoved(c.step(ctx)))
		c.fleet.report(c.address, c.report())
		timer.Reset(time.Until(c.next))
	}
}

// step does the one thing that is due.
func (c *courier) step(ctx context.Context) error {
	if err := c.refresh(); err != nil {
		return err
	}
	mail, err := c.Mail(c.address)
	if err != nil {
		return err
	}
	waiting := slices.ContainsFunc(mail, func(m *inbox.Message) bool { return m.State == inbox.Queued || m.State == inbox.Interrupted })
	defer func() { c.pace(waiting) }()
	if c.settings.Wake == config.WakeNone && waiting {
		c.wait = "it is not woken, and takes its mail with `rouse recv`"
	}
	if err := c.track(); err != nil {
		return err
	}
	if running, err := c.follow(ctx, mail); running || err != nil {
		return err
	}
	if err := errors.Join(c.heedLimit(), c.keepAlive(ctx)); err != nil {
		return err
	}
	if !waiting || c.settings.Wake == config.WakeNone {
		c.kept.Store(false)
		return nil
	}
	return c.dispatch(ctx)
}

// dispatch sends the next message by whichever way is open.
func (c *courier) dispatch(ctx context.Context) error {
	c.again(listEvery)
	if c.agent.Life == roster.Down || c.agent.Life == roster.Live && !c.ready() {
		c.kept.Store(false)
		return nil
	}
	mail, err := c.Mail(c.address)
	if err != nil {
		return err
	}
	c.kept.Store(true)
	m, why, err := c.Next(c.address, mail)
	if c.wait = why; m == nil {
		return err
	}
	c.kept.Store(false)
	switch life := c.agent.Life; {
	case life == roster.Live:
		if err := c.checkAlone(); err != nil {
			return err
		}
		return c.deliver(ctx, m)
	case life == roster.OneShot, life == roster.Closed && (!*c.settings.KeepAlive || c.settings.Wake == config.WakeOneShot):
		return c.startOneShot(ctx, m)
	case life == roster.Closed:
		return c.revive(ctx)
	}
	return nil
}

// ready reports whether the last look found an empty input that may be typed into.
func (c *courier) ready() bool {
	if !c.sight.InputReady || c.sight.State == profiles.Limited && !c.agent.LimitSeen {
		return false
	}
	if c.wait = c.sight.Obstacle(); c.wait == "" {
		c.wait = c.awaitsOwnContinue()
	}
	return c.wait == ""
}

// refresh takes up changes to the agent's record, settings and profile.
func (c *courier) refresh() error {
	agent, err := c.Roster.Get(c.address)
	if err != nil {
		return err
	}
	was, wasProfile := c.agent, c.profile
	c.agent, c.settings = agent, agent.Settings(c.Settings())
	if agent.CLI != "" {
		if c.profile, err = c.Profiles.Get(agent.CLI); err != nil {
			c.unwatch()
			return err
		}
	}
	if was == nil || was.Process != agent.Process || was.Life != agent.Life || wasProfile != c.profile {
		c.unwatch()
	}
	if c.watch == nil && agent.Life == roster.Live {
		c.watcher, c.watch = c.fleet.watch(agent.Server, agent.Pane)
	}
	return nil
}

func (c *courier) unwatch() {
	if c.watch != nil {
		c.fleet.unwatch(c.watcher, c.watch)
	}
	c.watch, c.sight, c.calm, c.since = nil, Sight{}, calm{}, time.Now()
}

// observe takes in a look, unless a later one has been taken in already.
func (c *courier) observe(l look) {
	if l.view.At.Before(c.sight.At) {
		return
	}
	last := c.sight
	c.sight = judge(c.agent, c.profile, l.view, l.err, last)
	c.calm.observe(last, c.sight)
	if c.touched = later(c.touched, c.sight.Pane.Keys); c.sight.Screen != last.Screen {
		c.drawn = c.sight.At
	}
	if c.sight.State != last.State {
		c.since = c.sight.At
		c.log.Debug().Str("state", string(c.sight.State)).Str("rule", c.sight.Rule).Msg("seen")
	}
	if c.sight.State == profiles.Busy && last.State != profiles.Busy && last.State != profiles.Dialog {
		c.busyAt = c.sight.At
	}
	if c.sight.fate == present && c.sight.State != profiles.Exited && c.sight.State != profiles.Unknown && c.sight.State != profiles.Starting {
		c.lastSeen = c.sight.State
	}
}

// pace asks the watcher for the next look. With no mail waiting, the pane is only read when it changes.
func (c *courier) pace(waiting bool) {
	if c.watch == nil || c.sight.gone() {
		return
	}
	now := time.Now()
	stirred := now.Sub(c.stirred) < stirredFor
	waiting = waiting && c.settings.Wake != config.WakeNone && !c.kept.Load()
	switch {
	case c.calm.restless() && waiting:
		c.watcher.hurry(c.watch, c.sight.At.Add(lookEased), false)
	case c.calm.restless() && c.sight.At.Sub(c.sight.Pane.Output) > time.Second:
		// It has gone quiet, so no listing will capture it again.
		c.watcher.hurry(c.watch, c.sight.At.Add(2*lookEased), false)
	case c.calm.restless():
	case c.sight.InputReady && !c.calm.settled(c.sight):
		// Looks in between catch a turn that starts and ends within the settle time.
		c.watcher.hurry(c.watch, earlier(c.calm.due(c.sight), c.sight.At.Add(lookFast)), waiting)
	case waiting && stirred && !c.sight.InputReady:
		c.watcher.hurry(c.watch, c.sight.At.Add(lookSoon), true)
	case stirred && c.sight.At.Before(c.stirred.Add(lookFast)), stirred && !c.sight.InputReady:
		c.watcher.hurry(c.watch, later(c.sight.At, c.stirred).Add(lookFast), false)
	case waiting && now.Sub(later(c.since, c.stirred)) < easeAfter:
		c.watcher.hurry(c.watch, c.sight.At.Add(lookFast), false)
	case c.sight.read.State == profiles.Busy && c.transcript != "" && c.profile.RecordsEnds():
		// The transcript tells when to look, and if it does not, the listing does.
	case waiting && (c.sight.State == profiles.Busy || c.sight.InputReady):
		c.watcher.hurry(c.watch, c.sight.At.Add(lookEased), false)
	case waiting || c.sight.State == profiles.Starting || c.sight.State == profiles.Exited && c.sight.fate == present || c.sight.read.InputReady != c.sight.InputReady:
		// The verdict can change with no output: time passes, or the CLI's own status does.
		c.watcher.hurry(c.watch, c.sight.At.Add(2*lookEased), false)
	}
}

// again asks for another step within d.
func (c *courier) again(d time.Duration) { c.next = earlier(c.next, time.Now().Add(d)) }

// complain logs an error once, shows it in the agent's status, and tries again.
func (c *courier) complain(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		c.failure = ""
		return
	}
	if c.failure != err.Error() {
		c.log.Error().Err(err).Send()
	}
	c.failure, c.next = err.Error(), time.Now().Add(listEvery)
}

// update changes the record, unless the agent has been given another process or life meanwhile.
func (c *courier) update(change func(*roster.Agent)) error {
	agent, err := c.Roster.Update(c.address, func(a *roster.Agent) error {
		if a.Process != c.agent.Process || a.Life != c.agent.Life {
			return post.ErrMoved
		}
		change(a)
		return nil
	})
	if err != nil {
		return err
	}
	if agent.Life != c.agent.Life {
		c.again(0)
		return c.refresh()
	}
	c.agent = agent
	return nil
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
