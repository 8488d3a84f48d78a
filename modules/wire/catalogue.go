package wire

import "shc/modules/platform/errs"

// RepoRequest adds a source of apps.
type RepoRequest struct {
	Name     string `json:"name"`
	Source   string `json:"source" doc:"An absolute path on the server."`
	Priority *int   `json:"priority,omitempty" minimum:"0" maximum:"1000000" doc:"The lowest wins. Defaults to 100; the built-in repo has 1000."`
}

// Repo is a source of apps.
type Repo struct {
	Name        string `json:"name"`
	Kind        string `json:"kind" enum:"builtin,path"`
	Source      string `json:"source"`
	Priority    int    `json:"priority"`
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
}

// App is one version of an app in a repo.
type App struct {
	Name        string      `json:"name"`
	Version     string      `json:"version"`
	Repo        string      `json:"repo"`
	Description string      `json:"description"`
	Error       *errs.Error `json:"error,omitempty" doc:"Why the app cannot be installed."`
	Vars        []AppVar    `json:"vars,omitempty" doc:"Lists leave this out."`
}

// AppVar is a variable that an app declares.
type AppVar struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Default     string   `json:"default,omitempty"`
	Values      []string `json:"values,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
	Generated   bool     `json:"generated,omitempty"`
}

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
		Hint: err.Next, Findings: err.Findings, Output: err.Output, ExitCode: err.ExitCode,
	}
}

// Err is the coded error that the problem renders.
func (p Problem) Err() *errs.Error {
	return &errs.Error{Code: p.Code, Message: p.Detail, Next: p.Hint, Findings: p.Findings, Output: p.Output, ExitCode: p.ExitCode}
}
