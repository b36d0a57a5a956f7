package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"rouse/inbox"
	"rouse/internal/disk"
	"rouse/internal/post"
	"rouse/internal/proc"
	"rouse/internal/text"
	"rouse/profiles"
	"rouse/session/roster"
)

// runner is one one-shot, from its claim to its result.
type runner struct {
	*Host
	agent   *roster.Agent
	profile *profiles.Profile
	m       *inbox.Message
}

var errTimeUp = errors.New("time is up")

// RunOneShot hands a message to its agent's CLI in one run with no pane. Ending ctx stops the run.
func (h *Host) RunOneShot(ctx context.Context, id string) error {
	m, err := h.Store.Get(id)
	if err != nil {
		return err
	}
	unlock, err := h.lock(ctx, m.Recipient())
	if err != nil {
		return err
	}
	defer unlock()
	r := &runner{Host: h}
	if r.agent, err = h.Roster.Get(m.Recipient()); err != nil {
		return err
	}
	if life := r.agent.Life; life != roster.OneShot && life != roster.Closed || len(r.agent.Processes()) > 0 ||
		m.State != inbox.Queued && m.State != inbox.Interrupted {
		return post.ErrMoved
	}
	dir := workDir(r.agent, m)
	if lock := h.worktreeLock(dir, m); lock != "" {
		unlock, err := disk.TryLock(lock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	self := roster.ProcessOf(os.Getpid())
	if r.m, err = h.Claim(m, inbox.Attempt{Via: inbox.ViaOneShot, Runner: self.PID, RunnerStart: self.Start}); err != nil {
		return err
	}
	cmd, err := r.command(ctx, dir)
	if err != nil {
		return h.Defer(r.m, err.Error())
	}
	return r.run(ctx, cmd)
}

func (r *runner) command(ctx context.Context, dir string) (*exec.Cmd, error) {
	env, err := runnerEnv(ctx, r.agent)
	if err != nil {
		return nil, err
	}
	if r.profile, err = r.Profiles.Get(r.agent.CLI); err != nil {
		return nil, err
	}
	launch, err := r.plan(r.agent, r.profile, env)
	if err != nil {
		return nil, err
	}
	if unknown := r.profile.UnknownFlags(r.agent.Args); len(unknown) > 0 && !r.agent.Worked {
		return nil, fmt.Errorf("%s's profile does not know %s, and leaving it out could widen a one-shot's permissions", r.agent.CLI, unknown[0])
	}
	if launch.Dir = dir; !isFolder(dir) {
		return nil, fmt.Errorf("its worktree %s does not exist", dir)
	}
	argv, err := r.profile.OneShot(ctx, launch)
	if err != nil {
		return nil, err
	}
	r.agent, err = r.Roster.Update(r.agent.Address, func(a *roster.Agent) error {
		a.Conversation, a.HadTurn, a.Adopted, a.Rouse = launch.Conversation, launch.Resume, false, r.Rouse
		noteEnv(a, r.profile, env)
		return nil
	})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, r.agentEnv(r.m.Recipient(), env, dir), &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // what it left running may hold its output open
	return cmd, err
}

func (r *runner) run(ctx context.Context, cmd *exec.Cmd) error {
	var offset int64
	if path, ok := r.profile.Transcript(r.agent.Conversation, r.agent.Home); ok {
		offset = fileSize(path)
	}
	stdout, stderr := &clip{limit: 4 << 20}, &clip{limit: 8 << 10}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	prompt, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return r.Defer(r.m, "its one-shot did not start: "+err.Error())
	}
	// The process is on record before it has the prompt.
	cli := roster.ProcessOf(cmd.Process.Pid)
	recorded, err := r.Amend(r.m, func(m *inbox.Message) {
		m.Attempt.PID, m.Attempt.Start, m.Attempt.Conversation, m.Attempt.Offset = cli.PID, cli.Start, r.agent.Conversation, offset
	})
	if err != nil {
		_ = syscall.Kill(-cli.PID, syscall.SIGKILL)
		return errors.Join(err, cmd.Wait())
	}
	r.m = recorded
	envelope := r.Envelope(r.agent, r.m, r.profile.Escape)
	go func() {
		_, _ = io.WriteString(prompt, envelope) // a CLI that does not read it reports that itself
		_ = prompt.Close()
	}()
	limit := r.RunTime(r.m)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeUp)
	defer cancel()
	stopped := r.await(ctx, cmd)

	outcome := r.profile.Outcome(stdout.Bytes(), cmd.ProcessState.ExitCode())
	if err := r.keep(outcome, stderr); err != nil {
		return err
	}
	if errors.Is(stopped, errTimeUp) {
		return r.Fail(r.m, fmt.Sprintf("a time-out: its one-shot was ended after %s", limit))
	}
	return r.conclude(outcome, stopped != nil, text.Brief(string(stderr.Bytes()), 200))
}

// await waits for the CLI, and returns why it was ended if it did not end by itself. Nothing of it is left running.
func (r *runner) await(ctx context.Context, cmd *exec.Cmd) (stopped error) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is read from its output and exit code
		close(exited)
	}()
	defer func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }()
	tick := time.NewTicker(lookEased)
	defer tick.Stop()
	for {
		select {
		case <-exited:
			return nil
		case <-tick.C:
			if r.confirm() {
				tick.Stop()
			}
		case <-ctx.Done():
			// A CLI gives its tools' commands process groups of their own.
			tree := descendants(cmd.Process.Pid)
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
			select {
			case <-exited:
			case <-time.After(flushTime):
			}
			kill(tree, syscall.SIGKILL)
			<-exited
			return context.Cause(ctx)
		}
	}
}

// confirm marks the message delivered once its prompt is in the transcript.
func (r *runner) confirm() bool {
	if r.m.State == inbox.Delivered {
		return true
	}
	turn, conversation := findTurn(r.profile, r.agent, r.m)
	if !turn.Prompted || r.remember(conversation) != nil {
		return false
	}
	m, err := r.Mark(r.m, inbox.Delivered, "it is in the transcript of its one-shot")
	if err == nil {
		r.m = m
	}
	return err == nil
}

func (r *runner) remember(conversation string) error {
	agent, err := r.Roster.Update(r.agent.Address, func(a *roster.Agent) error {
		a.Conversation = conversation
		a.HadTurn = r.profile.Resumable(conversation, a.Home)
		return nil
	})
	if err == nil {
		r.agent = agent
	}
	return err
}

// keep stores the conversation's id, and the output with the message.
func (r *runner) keep(outcome profiles.Outcome, stderr *clip) (err error) {
	if outcome.Conversation != "" && !r.agent.HadTurn {
		if err := r.remember(outcome.Conversation); err != nil {
			return err
		}
	}
	r.confirm()
	output := &clip{limit: 64 << 10}
	_, _ = io.WriteString(output, outcome.Text)
	if outcome.Error != "" {
		_, _ = fmt.Fprintf(output, "\n%s\n%s", outcome.Error, stderr.Bytes())
	}
	r.m, err = r.Amend(r.m, func(m *inbox.Message) { m.Output = strings.TrimSpace(strings.ToValidUTF8(string(output.Bytes()), "")) })
	return err
}

// conclude records the result. The body is sent again only if the model provably got nothing.
func (r *runner) conclude(outcome profiles.Outcome, stopped bool, complaint string) error {
	arrived := r.m.State == inbox.Delivered
	failure := cmp.Or(text.Brief(outcome.Error, 200), complaint)
	if err := r.CollectFrom(r.agent.Address); err != nil {
		return err
	}
	switch {
	case stopped && arrived:
		return r.Suspend(r.m, "you stopped its one-shot")
	case stopped:
		_, err := r.Mark(r.m, inbox.Uncertain, "you stopped its one-shot as it was starting")
		return err
	case outcome.Limited:
		reset, _ := r.profile.ResetIn(outcome.Error, time.Now())
		if err := r.Limit(r.agent.Provider, reset); err != nil || arrived {
			return errors.Join(err, r.Suspend(r.m, "a usage limit"))
		}
		return r.Requeue(r.m, "a usage limit")
	case outcome.Error != "" && !outcome.Reached && !arrived:
		return r.Defer(r.m, "its one-shot did not reach the model: "+cmp.Or(complaint, failure))
	case outcome.Error != "":
		return r.Fail(r.m, "a failed one-shot: "+failure)
	case len(outcome.Denied) > 0:
		return r.Fail(r.m, "a denied tool: "+text.Brief(strings.Join(outcome.Denied, ", "), 200))
	}
	return errors.Join(r.Unlimit(r.agent.Provider, r.m.Attempt.At), r.Finish(r.m, "its one-shot has ended"))
}

func descendants(pid int) []roster.Process {
	var all []roster.Process
	for _, p := range proc.Tree(pid) {
		all = append(all, roster.Process{PID: p.PID, Start: p.Start})
	}
	return all
}

// runnerEnv is the environment that the agent was started with. One that was only configured has the daemon's.
func runnerEnv(ctx context.Context, agent *roster.Agent) ([]string, error) {
	if agent.Server.PID == 0 {
		return os.Environ(), nil
	}
	return agent.Server.Recall(ctx, agent.Key())
}
