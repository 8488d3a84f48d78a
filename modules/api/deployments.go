package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/app"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

type deploymentsInput struct {
	InScope
	wire.DeploymentQuery
}

type deploymentInput struct {
	ID string `path:"id"`
}

func (h *handlers) routeDeployments() {
	scoped(h, operation(viewers, http.MethodGet, "/deployments", "list-deployments", "List deployments, newest first"), h.listDeployments)
	ofDeployment(h, operation(viewers, http.MethodGet, "", "get-deployment", "Show a deployment and its steps"), h.getDeployment)
	route(h, operation(viewers, http.MethodGet, root+"/deployments/{id}/logs", "deployment-logs", "Read the logs of a deployment's steps, as far as they have come"), h.deploymentLogs)

	events := operation(viewers, http.MethodGet, "/events", "watch-deployment", "Follow a deployment until it ends")
	events.Responses = map[string]*huma.Response{"200": response(
		"A deployment event holds the whole deployment. An error event holds a problem, and ends a stream that broke off.",
		eventStream, schemaOf[wire.Deployment](h))}
	ofDeployment(h, events, h.watchDeployment)

	cancel := operation(deployers, http.MethodPost, "/cancel", "cancel-deployment", "Cancel a deployment, which is then undone")
	cancel.DefaultStatus = http.StatusAccepted
	ofDeployment(h, cancel, func(ctx context.Context, c caller, run steps.Run) (*reply[wire.Deployment], error) {
		if err := h.Steps.Cancel(run.ID, c.Actor); err != nil {
			return nil, err
		}
		if err := h.DB.Write(context.WithoutCancel(ctx), c.recording(errs.DeploymentCancelled, run.Subject, run.ID)); err != nil {
			return nil, err
		}
		return h.getDeployment(ctx, c, run)
	})

	remove := h.change(http.MethodDelete, root+"/deployments/{id}", "delete-deployment", "Delete a deployment's record; the live one takes its stack down, and one with a silent_node is cancelled", false)
	remove.Responses["204"] = &huma.Response{Description: "The record, which was not the live one, has been deleted."}
	route(h, remove, h.deleteDeployment)
}

type deletionInput struct {
	ID string `path:"id"`
	Changing
	Bounded
	Confirm string `query:"confirm" doc:"The stack's name, without which the live deployment is not deleted."`
}

func (h *handlers) deleteDeployment(ctx context.Context, c caller, in *deletionInput) (*changeOutput, error) {
	c, run, err := h.findDeployment(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	if h.SilentNode(run) != "" {
		ended, err := h.GiveUp(ctx, c.Caller, run)
		if run = ended.Run; err != nil {
			return nil, err
		} else if run.Rollback == steps.RollbackStuck { // its record is what has the node tidied
			view, err := h.viewDeployment(ctx, ended)
			return &changeOutput{Status: http.StatusAccepted, Body: view}, err
		}
	}
	if repeats, err := h.RepeatsTakeDown(ctx, run, in.IdempotencyKey); err != nil {
		return nil, err
	} else if !repeats {
		if live, err := h.DeleteDeployment(ctx, c.Caller, run); err != nil || !live {
			return &changeOutput{Status: http.StatusNoContent}, err
		}
	}
	if in.Confirm != run.Subject {
		return nil, errs.Conflict.Newf("deployment %s is what stack %s runs, so deleting it removes the stack's containers", run.ID, run.Subject).
			Hint("to take the stack down, confirm with its name: --confirm %s", run.Subject)
	}
	return h.submit(ctx, app.Order{Caller: c.Caller, Kind: app.KindDown, Name: run.Subject, Live: run.ID, Timeout: in.Timeout}, in.Changing, Planning{})
}

// findDeployment returns one that the caller may see, and the caller in its environment.
func (h *handlers) findDeployment(ctx context.Context, c caller, id string) (caller, steps.Run, error) {
	run, err := h.Steps.Find(ctx, id, func(tenant, environment string) bool {
		c.hidden = !c.token.Sees(spec.Scope{Tenant: tenant, Environment: environment})
		return !c.hidden
	})
	if err == nil {
		c.scope = stack.ScopeOf(run)
	}
	return c.caller(), run, err
}

// ofDeployment registers a call on a deployment that the caller may see.
func ofDeployment[O any](h *handlers, op huma.Operation, handle func(context.Context, caller, steps.Run) (*O, error)) {
	op.Path = root + "/deployments/{id}" + op.Path
	route(h, op, func(ctx context.Context, c caller, in *deploymentInput) (*O, error) {
		c, run, err := h.findDeployment(ctx, c, in.ID)
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, run)
	})
}

func (h *handlers) listDeployments(ctx context.Context, c caller, in *deploymentsInput) (*reply[[]wire.Deployment], error) {
	runs, err := h.Steps.List(ctx, c.Tenant, c.Environment, in.Stack, in.Offset, in.Limit)
	if err != nil {
		return nil, err
	}
	names := wire.Each(runs, func(run steps.Run) string { return run.Subject })
	slices.Sort(names)
	rows, err := h.Stacks.Named(ctx, c.Scope, slices.Compact(names))
	byName := map[string]stack.Stack{}
	for _, row := range rows {
		byName[row.Name] = row
	}
	return answer(wire.Each(runs, func(run steps.Run) wire.Deployment { return h.viewRun(run, byName[run.Subject]) }), err)
}

func (h *handlers) getDeployment(ctx context.Context, _ caller, run steps.Run) (*reply[wire.Deployment], error) {
	snap, err := h.Steps.Snapshot(ctx, run)
	if err != nil {
		return nil, err
	}
	return answer(h.viewDeployment(ctx, snap))
}

type stepLogsInput struct {
	ID   string `path:"id"`
	Step int    `query:"step" minimum:"1" doc:"Only the log of the step with this id."`
	From int64  `query:"from" minimum:"0" doc:"Only what follows an earlier reply's end."`
}

func (h *handlers) deploymentLogs(ctx context.Context, c caller, in *stepLogsInput) (*reply[[]wire.StepLog], error) {
	_, run, err := h.findDeployment(ctx, c, in.ID)
	if err != nil {
		return nil, err
	}
	logs, err := h.Steps.Logs(ctx, run)
	logs = slices.DeleteFunc(logs, func(log steps.Log) bool { return in.Step > 0 && log.Number != in.Step })
	return answer(wire.Each(logs, func(log steps.Log) wire.StepLog {
		size := int64(len(log.Text))
		text := strings.ToValidUTF8(string(log.Text[min(max(in.From-log.Dropped, 0), size):]), "\uFFFD")
		return wire.StepLog{Step: log.Number, Label: log.Label, Text: text, Dropped: log.Dropped, End: log.Dropped + size}
	}), err)
}

func (h *handlers) viewDeployment(ctx context.Context, snap steps.Snapshot) (wire.Deployment, error) {
	var row stack.Stack
	if snap.Status == steps.Succeeded {
		var err error
		if row, err = h.Stacks.Find(ctx, stack.ScopeOf(snap.Run), snap.Subject); err != nil && !errs.Is(err, errs.StackNotFound) {
			return wire.Deployment{}, err
		}
	}
	view := h.viewRun(snap.Run, row)
	view.Flags, view.Steps = snap.Flags, []wire.Step{viewStep(snap.Root)}
	return view, nil
}

// viewRun takes the stack that now has the run's name, or the zero Stack.
func (h *handlers) viewRun(run steps.Run, now stack.Stack) wire.Deployment {
	view := wire.Deployment{
		ID: run.ID, Kind: run.Kind, Task: run.Task, Status: string(run.Status), Tenant: run.Tenant, Environment: run.Environment,
		Stack: run.Subject, Revision: run.Revision, Actor: run.Actor, Error: run.Error, Progress: run.Progress,
		SilentNode: h.SilentNode(run), Live: app.IsLive(run, now), Images: stack.ImagesOf(run), Commit: run.Source,
		Rollback: string(run.Rollback), RollingBack: run.Error != nil && run.FinishedAt == nil,
		CreatedAt: run.CreatedAt.UTC(), FinishedAt: run.FinishedAt,
	}
	if view.Live {
		view.URLs = h.URLs(now.Summary)
	}
	return view
}

func viewStep(tree steps.Tree) wire.Step {
	node, state := tree.Node, tree.State
	view := wire.Step{
		ID: tree.Number, Kind: node.Kind, Label: node.Label, Phase: node.Phase, Flag: node.Flag, Options: node.Options,
		Status: string(state.Status), Reason: state.Reason, Error: state.Error, Output: state.Output,
		StartedAt: state.StartedAt, FinishedAt: state.FinishedAt, Deadline: state.Deadline,
		Progress: (*wire.Progress)(state.Progress),
		Parts:    wire.Each(state.Parts, func(part steps.Part) wire.Part { return wire.Part(part) }),
		Steps:    wire.Each(tree.Steps, viewStep),
	}
	if state.Undo != "" {
		view.Undo = &wire.Undo{Status: string(state.Undo), Order: state.Order, Error: state.UndoError}
	}
	return view
}
