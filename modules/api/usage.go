package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

type usageInput struct {
	Named
	Follow bool `query:"follow" doc:"Go on, with a line about every second, until the stack is gone."`
}

func (h *handlers) routeUsage() {
	op := operation(viewers, http.MethodGet, "/stacks/{name}/usage", "stack-usage", "Read the CPU and memory that the services use")
	op.Responses = map[string]*huma.Response{"200": response("One object a line.", jsonLines, schemaOf[wire.Usage](h))}
	scoped(h, op, h.usage)
}

func (h *handlers) usage(ctx context.Context, c caller, in *usageInput) (*huma.StreamResponse, error) {
	row, err := h.Stacks.Find(ctx, c.Scope, in.Name)
	return h.streaming(jsonLines, func(ctx context.Context, s stream) {
		for usage, err := range h.Runtime.Usage(ctx, row) {
			if in.Follow && errs.Is(err, errs.StackNotFound) {
				return
			} else if err != nil {
				usage = wire.Usage{Services: []wire.ServiceUsage{}, Error: h.coded(err)}
			}
			if s.line("", usage, "\n") != nil || !in.Follow {
				return
			}
		}
	}), err
}
