package action

import (
	"context"
	"errors"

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
	err = engine.Logs(ctx, id, docker.LogOptions{Follow: true}, log, log)
	if log.End(); err != nil {
		return err
	}
	code, err := engine.Wait(ctx, id)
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
