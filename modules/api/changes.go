package api

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/app"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/wire"
)

// Waiting is the choice that every change offers.
type Waiting struct {
	Wait bool `query:"wait" doc:"Answer when the deployment has ended, with an error if it failed."`
}

// Planning is the choice of the changes that have a plan.
type Planning struct {
	DryRun bool `query:"dry_run" doc:"Change nothing, and answer with the plan."`
}

type installInput struct {
	InScope
	Waiting
	Planning
	Body wire.StackRequest
}

type uninstallInput struct {
	Named
	Waiting
	Planning
	wire.Removal
}

type powerInput struct {
	Named
	Waiting
	Timeout string `query:"timeout" doc:"Bounds the whole deployment, such as 10m."`
}

// changeOutput holds a deployment or a plan.
type changeOutput struct {
	Status   int
	Location string `header:"Location"`
	Body     any
}

const uploadTimeout = 10 * time.Minute

type uploadInput struct {
	InScope
	archive io.Reader
}

// Resolve takes the body as a stream.
func (in *uploadInput) Resolve(ctx huma.Context) []error {
	in.archive = ctx.BodyReader()
	_ = ctx.SetReadDeadline(time.Now().Add(uploadTimeout)) // a call made in this process has no connection
	return nil
}

func (h *handlers) routeChanges() {
	upload := creation(deployers, "/bundles", "upload-bundle", "Upload an app's folder as a tar.gz")
	upload.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/gzip": {}}}
	scoped(h, upload, h.upload)
	scoped(h, h.change(http.MethodPost, "/stacks", "install", "Install an app", true), h.install)
	scoped(h, h.change(http.MethodDelete, "/stacks/{name}", "uninstall", "Uninstall a stack", true), h.uninstall)
	for _, kind := range []string{app.KindStop, app.KindStart, app.KindRestart} {
		scoped(h, h.change(http.MethodPost, "/stacks/{name}/"+kind, kind, "Have a stack's containers "+kind, false),
			func(ctx context.Context, c caller, in *powerInput) (*changeOutput, error) {
				run, err := h.Power(ctx, c.Caller, kind, in.Name, in.Timeout)
				return h.started(ctx, run, in.Wait, err)
			})
	}
}

func schemaOf[T any](h *handlers) *huma.Schema {
	return h.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func response(description, contentType string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{contentType: {Schema: schema}}}
}

func (h *handlers) change(method, path, id, summary string, planned bool) huma.Operation {
	deployment := schemaOf[wire.Deployment](h)
	ended := response("With wait, the deployment that succeeded.", "application/json", deployment)
	if planned {
		ended = response(ended.Description+" With dry_run, the plan.", "application/json",
			&huma.Schema{OneOf: []*huma.Schema{deployment, schemaOf[wire.Plan](h)}})
	}
	op := operation(deployers, method, path, id, summary)
	op.DefaultStatus = http.StatusAccepted
	op.Responses = map[string]*huma.Response{
		"200": ended, "202": response("The deployment, which has started.", "application/json", deployment),
		"default": response("The refusal, or with wait the deployment's error.", problemType, schemaOf[problem](h)),
	}
	return op
}

func (h *handlers) upload(ctx context.Context, c caller, in *uploadInput) (*reply[wire.Bundle], error) {
	digest, err := h.Upload(ctx, c.Caller, in.archive)
	return answer(wire.Bundle{Digest: digest}, err)
}

func (h *handlers) install(ctx context.Context, c caller, in *installInput) (*changeOutput, error) {
	if len(in.Body.Allow) > 0 && !c.Operator {
		return nil, errs.Forbidden.Newf("only an operator may give grants").Hint("the tenant's standing grants need no --allow")
	}
	if in.DryRun {
		plan, err := h.PlanInstall(ctx, c.Caller, in.Body)
		return &changeOutput{Status: http.StatusOK, Body: plan}, err
	}
	run, err := h.Install(ctx, c.Caller, in.Body)
	return h.started(ctx, run, in.Wait, err)
}

func (h *handlers) uninstall(ctx context.Context, c caller, in *uninstallInput) (*changeOutput, error) {
	if in.DryRun {
		plan, err := h.PlanUninstall(ctx, c.Caller, in.Name, in.Removal)
		return &changeOutput{Status: http.StatusOK, Body: plan}, err
	}
	run, err := h.Uninstall(ctx, c.Caller, in.Name, in.Removal)
	return h.started(ctx, run, in.Wait, err)
}

// started answers for a deployment. A caller who hangs up only stops waiting.
func (h *handlers) started(ctx context.Context, run steps.Snapshot, wait bool, err error) (*changeOutput, error) {
	if err != nil {
		return nil, err
	}
	out := &changeOutput{Status: http.StatusAccepted, Location: root + "/deployments/" + run.ID}
	if wait {
		out.Status = http.StatusOK
		if run, err = h.Steps.Watch(ctx, run.Run, func(steps.Snapshot) error { return nil }); err != nil {
			return nil, err
		}
		if run.Error != nil {
			failure := h.problem(run.Error)
			failure.Deployment = run.ID
			return nil, failure
		}
	}
	out.Body, err = h.viewDeployment(ctx, run)
	return out, err
}
