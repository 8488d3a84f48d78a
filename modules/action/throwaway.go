package action

import (
	"context"
	"errors"
	"io"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
)

const throwawayOutput = ".shc-output"

// throwawayState is saved before each point of no return.
type throwawayState struct {
	Starting bool `json:"starting,omitempty"`
	// Succeeded is set before the container, which is the only other proof, is removed.
	Succeeded bool `json:"succeeded,omitempty"`
}

func (r *Runner) runThrowaway(ctx context.Context, c call) error {
	if c.streaming() {
		return errors.Join(r.streamThrowaway(ctx, c), r.removeThrowaway(context.WithoutCancel(ctx), c))
	}
	var state throwawayState
	_, err := c.step.Saved(&state)
	if err == nil && !state.Succeeded {
		err = r.seeThrough(ctx, c, state.Starting)
	}
	if steps.Interrupted(ctx) { // it runs on, and the next server finds it
		return errors.Join(err, context.Cause(ctx))
	}
	if err != nil && ctx.Err() == nil && c.step.Run().NoRollback {
		return err // it is left to look at
	}
	return errors.Join(err, r.removeThrowaway(context.WithoutCancel(ctx), c))
}

func (r *Runner) seeThrough(ctx context.Context, c call, resumed bool) error {
	begin := r.startThrowaway
	if resumed {
		begin = r.findThrowaway
	}
	id, err := begin(ctx, c)
	if err != nil {
		return err
	}
	engine, log := c.host.Engine(), c.step.Log(ctx)
	code, err := followToEnd(ctx, engine, id, log)
	log.End()
	var output []byte
	if err == nil && c.maySetVars() {
		output, err = engine.ReadFile(ctx, id, "/"+throwawayOutput, maxOutput+1)
	}
	if err != nil {
		return err
	}
	if err := r.conclude(ctx, c, id, code, output); err != nil {
		return err
	}
	return c.step.Save(throwawayState{Succeeded: true})
}

// followToEnd reads the log once more after the exit, since Engine 20.10 can end a followed one before its last lines.
func followToEnd(ctx context.Context, engine *docker.Client, id string, to io.Writer) (exitCode int, err error) {
	log := &resumed{to: to}
	if err = engine.Logs(ctx, id, docker.LogOptions{Follow: true}, log, log); err == nil {
		exitCode, err = engine.Wait(ctx, id)
	}
	if log.skip = log.written; err == nil && log.written < mostReread {
		err = engine.Logs(ctx, id, docker.LogOptions{}, log, log)
	}
	return exitCode, err
}

// A longer log may have been rotated, and no longer start where it did.
const mostReread = 1 << 20

// resumed passes on all but the first skip bytes.
type resumed struct {
	to            io.Writer
	skip, written int
}

func (r *resumed) Write(p []byte) (int, error) {
	skipped := min(r.skip, len(p))
	r.skip, r.written = r.skip-skipped, r.written+len(p)
	_, err := r.to.Write(p[skipped:])
	return len(p), err
}

func (r *Runner) startThrowaway(ctx context.Context, c call) (string, error) {
	req, err := r.containers.Throwaway(ctx, c.step, c.stack, c.command, c.env("/"+throwawayOutput))
	if err != nil {
		return "", err
	}
	engine := c.host.Engine()
	id, _, err := engine.EnsureContainer(ctx, req)
	if err == nil && c.maySetVars() {
		err = engine.Touch(ctx, id, throwawayOutput)
	}
	if err == nil {
		err = c.step.Save(throwawayState{Starting: true})
	}
	if err != nil {
		return "", err
	}
	if err := engine.Start(ctx, id); err != nil {
		return "", errs.HookFailed.Newf("%s could not be started: %v", c.step.Label(), err)
	}
	return id, nil
}

func (r *Runner) findThrowaway(ctx context.Context, c call) (string, error) {
	name, owner := r.containers.ThrowawayOf(c.step, c.stack)
	found, err := c.host.Engine().Owned(ctx, name, owner)
	// The start may still be on its way, and a second one after it had finished would run the hook again.
	if docker.IsNotFound(err) || err == nil && found.State.Status == "created" {
		return "", steps.OutcomeUnknown(c.step)
	} else if err != nil {
		return "", err
	}
	c.step.Logf(ctx, "--- found again after a restart; its output from the start:")
	return found.ID, nil
}

func (r *Runner) removeThrowaway(ctx context.Context, c call) error {
	name, owner := r.containers.ThrowawayOf(c.step, c.stack)
	found, err := c.host.Engine().Owned(ctx, name, owner)
	if docker.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.host.Engine().Remove(ctx, found.ID)
}
