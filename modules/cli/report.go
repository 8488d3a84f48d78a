package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/cli/tree"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const (
	exitDone        = 0
	exitServer      = 1
	exitBadInput    = 2
	exitRefused     = 3
	exitConflict    = 4
	exitDeployment  = 5
	exitInterrupted = 130
)

// exitStatus ends the program with a code, when all has been said.
type exitStatus int //nolint:errname // it is an outcome, not a fault

func (e exitStatus) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// deploymentError is a deployment that failed or was cancelled.
type deploymentError struct{ deployment wire.Deployment }

func (e deploymentError) Error() string { return e.deployment.Error.Error() }
func (e deploymentError) Unwrap() error { return e.deployment.Error }

// report is the one place that shows an error. It returns the exit code.
func (s *session) report(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	coded := errs.From(err, errs.LocalFailure)
	if cmd.Hidden { // the server runs these, and quotes what they print
		s.say("%v", coded)
		return exitCode(coded.Code)
	} else if coded.Code == errs.BadRequest && coded.Advice() == coded.Code.Hint() {
		coded.Next = "correct that; see: " + cmd.CommandPath() + " --help"
	}
	failed, deployed := errors.AsType[deploymentError](err)
	if s.out.format == formatJSON {
		problem := wire.NewProblem(coded)
		problem.Deployment = failed.deployment.ID
		_ = writeJSON(s.err, problem, false) // there is nowhere else to say it
	} else {
		s.err.Say(explain(coded, failed.deployment)...)
	}
	if deployed {
		return exitDeployment
	}
	return exitCode(coded.Code)
}

func exitCode(code errs.Code) int {
	switch status := code.Status(); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests:
		return exitRefused
	case status == http.StatusConflict:
		return exitConflict
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		return exitBadInput
	}
	return exitServer
}

// explain takes the deployment that the error ended, or the zero one.
func explain(err *errs.Error, d wire.Deployment) []screen.Line {
	lines := screen.Block(screen.Plain.Of("  "), err.Message+"\n")
	lines[0][0] = screen.Red.Of("Error " + string(err.Code) + ": ")
	if d.ID != "" { // apart from the tree
		lines = slices.Insert(lines, 0, screen.Line{})
	}
	for _, finding := range err.Details() {
		lines = append(lines, screen.Text("  "+finding.String()))
	}
	heading := "Last output:"
	if err.ExitCode != nil {
		heading = fmt.Sprintf("Last output, before exit code %d:", *err.ExitCode)
	}
	sections := slices.Concat(
		tree.Culprits(d),
		screen.Section(heading, screen.Block(screen.Dim.Of("| "), err.Output)),
		tree.Aftermath(d),
	)
	lines = append(lines, sections...)
	if len(sections) > 0 {
		lines = append(lines, screen.Line{})
	}
	return append(lines, screen.Line{screen.Bold.Of("Hint: "), screen.Plain.Of(err.Advice())})
}
