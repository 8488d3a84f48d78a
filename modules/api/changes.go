package api

import (
	"cmp"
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

// Changing has the choices that every change offers.
type Changing struct {
	Wait           bool   `query:"wait" doc:"Answer when the deployment has ended, with an error if it failed."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat of the call with this key gets the first call's deployment, and starts none."`
}

// Bounded is in the input of a change that has no body to give its timeout in.
type Bounded struct {
	Timeout string `query:"timeout" doc:"Bounds the whole deployment, such as 10m."`
}

// Planning is the choice of the changes that have a plan.
type Planning struct {
	DryRun bool `query:"dry_run" doc:"Change nothing, and answer with the plan."`
}

// OfStack starts the input of every change to a stack that exists.
type OfStack struct {
	Named
	Changing
	ExpectedRevision int `query:"expected_revision" minimum:"1" doc:"Refuse unless the stack has this revision when its turn comes."`
}

func (in OfStack) order(c caller, kind, timeout string) app.Order {
	return app.Order{Caller: c.Caller, Kind: kind, Name: in.Name, Timeout: timeout, Expected: in.ExpectedRevision}
}

type installInput struct {
	InScope
	Changing
	Planning
	Body wire.StackRequest
}

type upgradeInput struct {
	OfStack
	Planning
	Body *wire.UpgradeRequest
}

type rollbackInput struct {
	OfStack
	Planning
	Body *wire.RollbackRequest
}

type uninstallInput struct {
	OfStack
	Planning
	wire.Removal
}

type powerInput struct {
	OfStack
	Bounded
}

// changeOutput holds a deployment or a plan.
type changeOutput struct {
	Status   int
	Location string `header:"Location"`
	Body     any
}

const uploadTimeout, dataUploadTimeout = 10 * time.Minute, time.Hour

// Uploading is in the input of each call whose body is an archive.
type Uploading struct{ archive io.Reader }

type uploadInput struct {
	InScope
	Uploading
}

// Resolve takes the body as a stream.
func (in *Uploading) Resolve(ctx huma.Context) []error {
	in.archive = ctx.BodyReader()
	_ = ctx.SetReadDeadline(time.Now().Add(uploadTimeout)) // a call made in this process has no connection
	return nil
}

func (h *handlers) routeChanges() {
	upload := creation(deployers, "/bundles", "upload-bundle", "Upload an app's folder as a tar.gz")
	upload.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/gzip": {}}}
	scoped(h, upload, h.upload)
	data := creation(deployers, "/uploads", "upload-data", "Upload a tar or a tar.gz, for an install to import into a volume")
	data.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/x-tar": {}, "application/gzip": {}}}
	scoped(h, data, h.uploadData)
	scoped(h, h.change(http.MethodPost, "/stacks", "install", "Install an app", true), h.install)
	scoped(h, h.change(http.MethodPatch, "/stacks/{name}", "upgrade", "Upgrade a stack, keeping what the request omits", true), h.upgrade)
	scoped(h, h.change(http.MethodPost, "/stacks/{name}/rollback", "rollback", "Return a stack to an earlier revision", true), h.rollback)
	scoped(h, h.change(http.MethodDelete, "/stacks/{name}", "uninstall", "Uninstall a stack", true), h.uninstall)
	for _, kind := range []string{app.KindStop, app.KindStart, app.KindRestart} {
		scoped(h, h.change(http.MethodPost, "/stacks/{name}/"+kind, kind, "Have a stack's containers "+kind, false),
			func(ctx context.Context, c caller, in *powerInput) (*changeOutput, error) {
				return h.submit(ctx, in.order(c, kind, in.Timeout), in.Changing, Planning{})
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
		"default": response("The refusal, or with wait the deployment's error.", wire.ProblemType, schemaOf[problem](h)),
	}
	return op
}

func (h *handlers) upload(ctx context.Context, c caller, in *uploadInput) (*reply[wire.Bundle], error) {
	digest, err := h.Upload(ctx, c.Caller, in.archive)
	return answer(wire.Bundle{Digest: digest}, err)
}

func (h *handlers) uploadData(ctx context.Context, c caller, in *uploadInput) (*reply[wire.Upload], error) {
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(dataUploadTimeout)) // as in Resolve
	id, err := h.UploadData(ctx, c.Caller, in.archive)
	return answer(wire.Upload{ID: id}, err)
}

func (h *handlers) install(ctx context.Context, c caller, in *installInput) (*changeOutput, error) {
	order := app.Order{Caller: c.Caller, Kind: app.KindInstall, Request: wire.UpgradeRequest{StackRequest: in.Body}, Timeout: in.Body.Timeout}
	return h.submit(ctx, order, in.Changing, in.Planning)
}

func (h *handlers) upgrade(ctx context.Context, c caller, in *upgradeInput) (*changeOutput, error) {
	req := *cmp.Or(in.Body, &wire.UpgradeRequest{})
	order := in.order(c, app.KindUpgrade, req.Timeout)
	order.Request, order.Expected = req, cmp.Or(order.Expected, req.ExpectedRevision)
	return h.submit(ctx, order, in.Changing, in.Planning)
}

func (h *handlers) rollback(ctx context.Context, c caller, in *rollbackInput) (*changeOutput, error) {
	req := *cmp.Or(in.Body, &wire.RollbackRequest{})
	order := in.order(c, app.KindRollback, req.Timeout)
	order.Rollback, order.Expected = req, cmp.Or(order.Expected, req.ExpectedRevision)
	return h.submit(ctx, order, in.Changing, in.Planning)
}

func (h *handlers) uninstall(ctx context.Context, c caller, in *uninstallInput) (*changeOutput, error) {
	order := in.order(c, app.KindUninstall, in.Timeout)
	order.Removal = in.Removal
	return h.submit(ctx, order, in.Changing, in.Planning)
}

// submit answers with a deployment or a plan. A caller who hangs up only stops waiting.
func (h *handlers) submit(ctx context.Context, order app.Order, how Changing, planning Planning) (*changeOutput, error) {
	if len(order.Request.Allow) > 0 && !order.Operator {
		return nil, errs.Forbidden.Newf("only an operator may give grants").Hint("the tenant's standing grants need no --allow")
	}
	if planning.DryRun {
		plan, err := h.Plan(ctx, order)
		return &changeOutput{Status: http.StatusOK, Body: plan}, err
	}
	order.IdempotencyKey = how.IdempotencyKey
	run, err := h.Submit(ctx, order)
	if err != nil {
		return nil, err
	}
	return h.started(ctx, run, how)
}

func (h *handlers) started(ctx context.Context, run steps.Snapshot, how Changing) (_ *changeOutput, err error) {
	out := &changeOutput{Status: http.StatusAccepted, Location: root + "/deployments/" + run.ID}
	if how.Wait {
		out.Status = http.StatusOK
		if run, err = h.Steps.Await(ctx, run.Run); err != nil {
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
