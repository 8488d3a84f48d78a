// Package errs is the catalogue of coded errors that users see.
package errs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Code is X (or A for an audit event), an HTTP status, a serial and six letters.
type Code string

// Status is the HTTP status that the code carries.
func (c Code) Status() int {
	if len(c) >= 4 {
		if status, err := strconv.Atoi(string(c[1:4])); err == nil {
			return status
		}
	}
	return 500
}

// Newf makes an error whose message names the cause.
func (c Code) Newf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Error is a failure that is fit to show to the caller and to store.
type Error struct {
	Code     Code      `json:"code"`
	Message  string    `json:"message"`
	Next     string    `json:"hint,omitempty" doc:"What to do next."`
	Findings []Finding `json:"findings,omitempty" doc:"Every fault found in the input."`
	Output   string    `json:"output,omitempty" doc:"The last lines that a failed container or hook wrote."`
	ExitCode *int      `json:"exit_code,omitempty"`
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(string(e.Code) + ": " + e.Message)
	for _, finding := range e.Details() {
		text.WriteString("\n  " + finding.String())
	}
	return text.String()
}

// Hint says what to do next, better than the code's own hint does. It names commands and flags as the
// command line does: a command stands in backquotes, or after a colon. narrate.Door words those for the other doors.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	return e
}

// Advice is what to do next: the error's own hint, else its code's.
func (e *Error) Advice() string { return cmp.Or(e.Next, e.Code.Hint()) }

// MarshalJSON lets no error leave without a hint, wherever in a reply it stands.
func (e *Error) MarshalJSON() ([]byte, error) {
	type fields Error
	advised := fields(*e)
	advised.Next = e.Advice()
	return json.Marshal(advised)
}

// Line is the message and its own hint, for a place that has no room for a whole error.
func (e *Error) Line() string { return strings.TrimSuffix(e.Message+"; "+e.Next, "; ") }

// With attaches the faults that were found.
func (e *Error) With(findings ...Finding) *Error {
	e.Findings = append(e.Findings, findings...)
	return e
}

// About names the one input that the error concerns, in a finding that repeats its message.
func (e *Error) About(field string) *Error { return e.With(Finding{Field: field, Message: e.Message}) }

// Details returns the findings that say more than the message does.
func (e *Error) Details() []Finding {
	return slices.DeleteFunc(slices.Clone(e.Findings), func(f Finding) bool { return f.Message == e.Message })
}

// Faults returns an error that holds the findings, or nil if there are none. It keeps the first hundred.
func (c Code) Faults(message string, findings []Finding) error {
	const most = 100
	if len(findings) == 0 {
		return nil
	}
	if len(findings) > most {
		message = fmt.Sprintf("%s; these are the first %d of %d faults", message, most, len(findings))
	}
	return c.Newf("%s", message).With(findings[:min(len(findings), most)]...)
}

// Masked returns a copy with mask applied to every text that could quote a secret.
func (e *Error) Masked(mask func(string) string) *Error {
	masked := *e
	masked.Message, masked.Next, masked.Output, masked.Findings = mask(e.Message), mask(e.Next), mask(e.Output), nil
	for _, finding := range e.Findings {
		finding.Message = mask(finding.Message)
		masked.Findings = append(masked.Findings, finding)
	}
	return &masked
}

// MaskCoded masks err if it is one that users see, and leaves any other for the log.
func MaskCoded(err error, mask func(string) string) error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Masked(mask)
	}
	return err
}

// Finding is one fault in a file or a request.
type Finding struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Grant   string `json:"grant,omitempty" doc:"The grant that would allow it."`
}

// ByPlace orders findings by file, then by line.
func ByPlace(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) }

func (f Finding) String() string {
	var parts []string
	switch {
	case f.Line > 0:
		parts = append(parts, f.File+":"+strconv.Itoa(f.Line))
	case f.File != "":
		parts = append(parts, f.File)
	}
	if f.Field != "" {
		parts = append(parts, f.Field)
	}
	return strings.Join(append(parts, f.Message), ": ")
}

// From returns the coded error in err's chain, or err's text under fallback.
func From(err error, fallback Code) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return fallback.Newf("%v", err)
}

// WithoutPath drops the call and the path from a file's error, for a message that names the file in the user's own terms.
func WithoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return cmp.Or(failed.Err, err)
	}
	return err
}

// Is reports whether err carries code.
func Is(err error, code Code) bool {
	coded, ok := errors.AsType[*Error](err)
	return ok && coded.Code == code
}
