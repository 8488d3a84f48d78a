package action

import (
	"context"
	"io"
	"sync"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// Streams are the output of a socket's dump, and the input of its load. A run's maker gives them with steps.Share.
type Streams struct {
	In  io.Reader
	Out io.Writer
	// The commands of a parallel block take turns.
	turn sync.Mutex
}

func (c call) streaming() bool {
	return c.hook.Section() == spec.Sockets && (c.hook.Name() == spec.Dump || c.hook.Name() == spec.Load)
}

// process gives a command its streams. What is not data goes to the log.
func (c call) process(ctx context.Context, log io.Writer) (p docker.Process, done func()) {
	if p = (docker.Process{Stdout: log, Stderr: log}); !c.streaming() {
		return p, func() {}
	}
	streams, _ := steps.Shared(ctx, c.step, func(context.Context) (*Streams, error) { return new(Streams), nil }) // it cannot fail
	if streams.turn.Lock(); streams.Out != nil {
		p.Stdout = streams.Out
	}
	p.Stdin = streams.In
	return p, streams.turn.Unlock
}

// streamThrowaway is never taken up after a restart, since its stream would have lost its start.
func (r *Runner) streamThrowaway(ctx context.Context, c call) error {
	req, err := r.containers.Throwaway(ctx, c.step, c.stack, c.command, c.env(""))
	if err == nil {
		err = r.removeThrowaway(ctx, c)
	}
	if err != nil {
		return err
	}
	log := c.step.Log(ctx)
	p, done := c.process(ctx, log)
	defer done()
	req.Config.OpenStdin, req.Config.StdinOnce, req.Config.AttachStdin = p.Stdin != nil, true, true
	req.Host.LogConfig = docker.LogConfig{Type: "none"} // a log would keep the data in the clear
	id, _, err := c.host.Engine().EnsureContainer(ctx, req)
	if err != nil {
		return err
	}
	code, err := c.host.Engine().RunAttached(ctx, id, p)
	if log.End(); err != nil {
		return err
	}
	return r.conclude(ctx, c, id, code, nil)
}

func errNoStreams(c call) error {
	return errs.HookFailed.Newf("%s has no streams for the data", c.step.Label()).Hint("write it with exec, service or image")
}
