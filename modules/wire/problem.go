package wire

import (
	"encoding/json"
	"net/http"

	"shc/modules/platform/errs"
)

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// Problem is an RFC 9457 error reply.
type Problem struct {
	Title      string         `json:"title"`
	Status     int            `json:"status"`
	Detail     string         `json:"detail"`
	Code       errs.Code      `json:"code"`
	Hint       string         `json:"hint,omitempty" doc:"What to do next."`
	Findings   []errs.Finding `json:"findings,omitempty"`
	Output     string         `json:"output,omitempty"`
	ExitCode   *int           `json:"exit_code,omitempty"`
	Deployment string         `json:"deployment,omitempty" doc:"The deployment that failed."`
}

// NewProblem renders a coded error.
func NewProblem(err *errs.Error) Problem {
	return Problem{
		Title: err.Code.Title(), Status: err.Code.Status(), Detail: err.Message, Code: err.Code,
		Hint: err.Advice(), Findings: err.Findings, Output: err.Output, ExitCode: err.ExitCode,
	}
}

// Err is the coded error that the problem renders.
func (p Problem) Err() *errs.Error {
	return &errs.Error{Code: p.Code, Message: p.Detail, Next: p.Hint, Findings: p.Findings, Output: p.Output, ExitCode: p.ExitCode}
}

// Send makes the problem the whole reply.
func (p Problem) Send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", ProblemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller has hung up
}
