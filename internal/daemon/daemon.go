// Package daemon wires the parts together and owns their lifetimes. It has no rules of its own.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"gopkg.in/natefinch/lumberjack.v2"

	"rouse/inbox"
	"rouse/inbox/source"
	"rouse/internal/config"
	"rouse/internal/disk"
	"rouse/profiles"
	"rouse/session"
	"rouse/session/roster"
)

// Why a daemon ends, other than by being stopped.
var (
	ErrRunning  = errors.New("a daemon is running already")
	ErrOutdated = errors.New("its binary has been replaced")
)

const (
	tickEvery   = time.Second
	rescanEvery = 5 * time.Second // folders, for file systems that send no events
	pruneEvery  = 6 * time.Hour
)

type daemon struct {
	*session.Host
	log     zerolog.Logger
	self    identity
	fleet   *session.Fleet
	sources *source.Hub

	// Signalled when mail has changed.
	forWaiters, forHerald, forJudge chan struct{}

	mu       sync.Mutex
	problems map[string][]string // by part
	told     session.Told
}

// Run is the daemon, until ctx ends. kept says that a keeper started it, which a `daemon stop` overrules.
func Run(ctx context.Context, host *session.Host, kept bool) error {
	if _, err := os.Stat(stoppedFile(host.Dirs)); kept && err == nil {
		return nil
	}
	d := &daemon{
		Host: host, self: identity{roster.ProcessOf(os.Getpid()), built(host.Rouse)}, problems: map[string][]string{},
		forWaiters: make(chan struct{}, 1), forHerald: make(chan struct{}, 1), forJudge: make(chan struct{}, 1),
	}
	unlock, err := d.lock()
	if err != nil {
		return err
	}
	defer unlock()
	logs := &lumberjack.Logger{Filename: LogFile(host.Dirs), MaxSize: 5, MaxBackups: 2}
	defer func() { _ = logs.Close() }()
	level, err := zerolog.ParseLevel(os.Getenv("ROUSE_LOG"))
	if err != nil || level == zerolog.NoLevel {
		level = zerolog.InfoLevel
	}
	zerolog.TimeFieldFormat = time.RFC3339Nano
	d.log = zerolog.New(logs).Level(level).With().Timestamp().Logger()
	if crashes, err := os.OpenFile(LogFile(host.Dirs), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_ = errors.Join(debug.SetCrashOutput(crashes, debug.CrashOptions{}), crashes.Close())
	}
	d.log.Info().Int("pid", os.Getpid()).Msg("started")
	err = d.run(ctx)
	d.log.Info().Err(err).Msg("stopped")
	return err
}

// lock makes this the only daemon, and says who it is.
func (d *daemon) lock() (unlock func(), err error) {
	const probing = 100 * time.Millisecond // a command that checks for a daemon holds the lock for a moment
	await(probing, func() bool {
		unlock, err = disk.TryLock(lockFile(d.Dirs))
		return !errors.Is(err, disk.ErrLocked)
	})
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("%w, as process %d", ErrRunning, holder(d.Dirs).Process.PID)
	} else if err != nil {
		return nil, err
	}
	id, err := json.Marshal(d.self)
	if err != nil {
		return nil, err
	}
	f, err := os.OpenFile(lockFile(d.Dirs), os.O_WRONLY, 0)
	if err == nil {
		_, err = fmt.Fprintf(f, "%-200s", id) // over the last one, in place
		err = errors.Join(err, f.Close())
	}
	return unlock, err
}

func (d *daemon) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if d.fleet, err = session.NewFleet(ctx, d.Host, d.log); err != nil {
		return err
	}
	defer d.fleet.Close()
	d.sources = source.NewHub(d.Office, d.sourcesChanged)
	d.report(d.Store.Tidy())
	if err := d.Store.Watch(ctx, d.mailChanged); err != nil {
		return err
	}
	folders, err := d.watchFolders()
	if err != nil {
		return err
	}
	last, _ := disk.Load[Status](statusFile(d.Dirs))
	d.told = last.Told
	d.fleet.Muster()

	var parts sync.WaitGroup
	for _, part := range []func(context.Context){folders.run, d.sources.Run, d.publish, d.announce, d.judge, d.prune} {
		parts.Go(func() { part(ctx) })
	}
	defer parts.Wait()
	defer stop()
	return d.tick(ctx)
}

func (d *daemon) mailChanged(m *inbox.Message) {
	d.fleet.MailChanged(m)
	d.sources.MailChanged(m)
	signal(d.forWaiters)
	signal(d.forHerald)
	if m.State == inbox.Held {
		signal(d.forJudge)
	}
}

// tick takes up edits to the config and profiles, and ends the daemon when it has lost its folder or its binary.
func (d *daemon) tick(ctx context.Context) error {
	lock, _ := os.Stat(lockFile(d.Dirs))
	var settings *config.Config
	var loaded []*profiles.Profile
	for ticks := time.Tick(tickEvery); ; {
		d.Profiles.Reload()
		if now, all := d.Settings(), d.Profiles.All(); now != settings || !slices.Equal(all, loaded) {
			settings, loaded = now, all
			d.setError("config", errors.Join(d.Config.Keep(), d.Enroll("")))
			d.fleet.WakeAll()
			signal(d.forJudge)
		}
		d.setProblems("files", d.Problems()...)
		if now, err := os.Stat(lockFile(d.Dirs)); err != nil || !os.SameFile(lock, now) {
			return errors.New("its state folder has been removed")
		}
		// A binary that is still being written is left for the next tick.
		if at := built(d.Rouse); at.After(d.self.Built) && time.Since(at) > tickEvery {
			return ErrOutdated
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

func (d *daemon) judge(ctx context.Context) {
	// As an agent, the judge cannot act on its opinion.
	env := append(os.Environ(), session.AgentVar+"=judge")
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.forJudge:
		}
		judged, err := d.JudgeNext(ctx, env)
		if d.report(err); judged && err == nil {
			signal(d.forJudge)
		}
	}
}

func (d *daemon) prune(ctx context.Context) {
	for wait := time.Minute; ; wait = pruneEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			d.report(d.Store.Prune(time.Now().Add(-d.Settings().Limits.Keep.Duration)))
		}
	}
}

func (d *daemon) report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		d.log.Error().Err(err).Send()
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
