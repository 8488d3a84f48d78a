package api

import (
	"context"
	"net/http"

	"shc/modules/app"
	"shc/modules/job"
	"shc/modules/wire"
)

// OfJob names a job or a workflow.
type OfJob struct {
	Job string `path:"job"`
}

type runInput struct {
	OfStack
	OfJob
	Timeout string `query:"timeout" doc:"Bounds the whole run, such as 10m."`
}

type runsInput struct {
	Named
	OfJob
}

func (h *handlers) routeJobs() {
	scoped(h, operation(viewers, http.MethodGet, "/stacks/{name}/jobs", "list-jobs", "List a stack's jobs and workflows"),
		func(ctx context.Context, c caller, in *Named) (*reply[[]wire.Job], error) {
			row, err := h.Stacks.Find(ctx, c.Scope, in.Name)
			if err != nil {
				return nil, err
			}
			return answer(job.List(h.DB.Read(ctx), row))
		})
	scoped(h, operation(viewers, http.MethodGet, "/stacks/{name}/jobs/{job}/runs", "list-runs", "List the runs of a job or a workflow, missed ones too, newest first"), h.listRuns)
	scoped(h, h.change(http.MethodPost, "/stacks/{name}/jobs/{job}/runs", "run", "Run a job or a workflow", false),
		func(ctx context.Context, c caller, in *runInput) (*changeOutput, error) {
			order := in.order(c, app.KindRun, in.Timeout)
			order.Task = in.Job
			return h.submit(ctx, order, in.Changing, Planning{})
		})
	scoped(h, operation(viewers, http.MethodGet, "/exporters", "list-exporters", "List the metrics targets, for Prometheus's HTTP service discovery"),
		func(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.TargetGroup], error) {
			return answer(h.Exporters(ctx, c.Scope))
		})
}

// listRuns also answers for a job that only earlier revisions had.
func (h *handlers) listRuns(ctx context.Context, c caller, in *runsInput) (*reply[[]wire.JobRun], error) {
	row, err := h.Stacks.Find(ctx, c.Scope, in.Name)
	if err != nil {
		return nil, err
	}
	runs, err := job.History(h.DB.Read(ctx), row, in.Job, 2*job.Kept)
	if err == nil && len(runs) == 0 {
		_, err = job.KindOf(row, in.Job)
	}
	return answer(runs, err)
}
