package api

import (
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// problem is the one form of every error reply.
type problem struct{ wire.Problem }

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return wire.ProblemType }

func (h *handlers) coded(err error) *errs.Error {
	instead := errs.Unexpected()
	if docker.IsUnreachable(err) {
		instead = errs.Unavailable.Newf("the server cannot reach its engine").Hint("check that Docker runs")
	}
	return errs.Shown(err, instead, h.log, "a request")
}

func (h *handlers) problem(err error) *problem {
	if ready, ok := errors.AsType[*problem](err); ok {
		return ready
	}
	return &problem{wire.NewProblem(h.coded(err))}
}

// refusedByHuma codes what the library refuses. It leaves out the offending values, which may be secrets.
func refusedByHuma(status int, message string, causes ...error) huma.StatusError {
	refusal := errs.BadRequest.Newf("%s", message).Hint("send JSON, with Content-Type: application/json, and only the fields and parameters that /reference or /openapi.json gives for the call")
	switch {
	case status == http.StatusRequestEntityTooLarge:
		refusal = errs.TooLarge.Newf("the body is larger than the call takes: %d MiB with a token, and a few KiB without", maxBody>>20)
	case status >= http.StatusInternalServerError:
		return &problem{wire.NewProblem(errs.Unexpected())}
	}
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			refusal = refusal.With(errs.Finding{Field: detail.Location, Message: detail.Message})
		}
	}
	return &problem{wire.NewProblem(refusal)}
}
