package runtime

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const (
	// How often a service may still crash once nothing that it could be waiting for is missing.
	crashesAllowed = 3
	shownLines     = 20
)

// crashCount starts once the siblings are steady.
type crashCount struct {
	judged   int
	counting bool
	from     int
}

// countCrash gives a service with a restart policy time to find its database.
func (w *wait) countCrash(ctx context.Context) error {
	c, restarts := &w.crashes, w.seen.RestartCount
	if restarts == c.judged {
		return nil
	}
	c.judged = restarts
	steady, err := w.siblingsSteady(ctx)
	switch {
	case err != nil:
		return err
	case !steady:
		c.counting = false
	case !c.counting:
		c.counting, c.from = true, restarts
	case restarts-c.from >= crashesAllowed:
		return w.failure(ctx, "keeps crashing: %s, after %d restarts", w.exitCause(), restarts)
	}
	return nil
}

// siblingsSteady reports whether the services that this one might need accept connections. Those
// that wait for this one, or that crash too, are left out.
func (w *wait) siblingsSteady(ctx context.Context) (bool, error) {
	stack := w.target.Spec()
	needed := stack.WithDependencies(w.service.Name)
	for _, sibling := range stack.Services {
		if sibling.Replicas == 0 || slices.Contains(stack.WithDependencies(sibling.Name), w.service.Name) {
			continue
		}
		seen, err := w.target.sight(ctx, sibling, 1)
		switch {
		case errs.Is(err, errs.StackFailed): // not created yet: it may be waiting for a hook that waits for this one
		case err != nil:
			return false, err
		case seen.RestartCount == 0 && !seen.serving(ctx):
			return false, nil
		case seen.mayBeMigrating() && slices.Contains(needed, sibling.Name):
			return false, nil
		}
	}
	return true, nil
}

func (s sighting) serving(ctx context.Context) bool {
	switch {
	case s.State.Status == "created":
		return false
	case !s.up() || s.engineSays("healthy"):
		return true
	case len(s.ports) > 0 && !s.anyPortAccepts(ctx):
		return false
	case s.checkCommand() == nil:
		return true
	}
	failure, _ := s.runCheck(ctx)
	return failure == ""
}

// mayBeMigrating reports whether the replica looks like a one-shot that has yet to finish.
func (s sighting) mayBeMigrating() bool {
	return s.up() && len(s.ports) == 0 && s.checkCommand() == nil && s.target.Spec().MayFinish(s.service)
}

func (w *wait) exitCause() string {
	state := w.seen.State
	switch limit := w.service.Resources.MemoryLimit; {
	case state.OOMKilled && limit > 0:
		return "it ran out of memory at its limit of " + units.BytesSize(float64(limit))
	case state.OOMKilled:
		return "the node ran out of memory"
	case state.ExitCode == docker.Killed && limit > 0: // the engine may hear of the exit before it hears why
		return killedAtLimit(limit)
	case state.Error != "":
		return state.Error
	}
	return fmt.Sprintf("exit code %d", state.ExitCode)
}

func (w *wait) exited(ctx context.Context) error {
	if w.seen.State.ExitCode == 0 && len(w.target.Spec().RoutesTo(w.service.Name)) > 0 {
		return w.failure(ctx, "ended with exit code 0, but has a host to serve")
	}
	return w.failure(ctx, "stopped: %s", w.exitCause())
}

func killedAtLimit(limit int64) string {
	return fmt.Sprintf("exit code %d, perhaps for passing its memory limit of %s", docker.Killed, units.BytesSize(float64(limit)))
}

func (w *wait) failure(ctx context.Context, format string, args ...any) error {
	var exitCode *int
	if !w.seen.up() {
		exitCode = new(w.seen.State.ExitCode)
	}
	failure := w.target.failure(ctx, w.step, w.service, Replica{ID: w.seen.ID, Number: w.replica}, exitCode, fmt.Sprintf(format, args...))
	if said := strings.TrimSpace(w.checkSaid); said != "" { // not in the message, which notifications carry
		failure.Output = strings.TrimLeft(strings.TrimRight(failure.Output, "\n")+"\nhealth check: "+w.step.Mask(context.WithoutCancel(ctx), said), "\n")
	}
	return failure
}

// failure carries the end of the replica's log, masked by way of the step's.
func (t Target) failure(ctx context.Context, s *steps.Step, service spec.Service, replica Replica, exitCode *int, what string) *errs.Error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	failure := errs.StackFailed.Newf("service %s %s", nameReplica(service, replica.Number), what).Hint("read the rest with: shc deployments logs %s", s.Run().ID)
	if failure.ExitCode = exitCode; t.copyLog(ctx, s, service, replica, shownLines) == nil {
		failure.Output = s.LastLines(shownLines)
	}
	return failure
}

func nameReplica(service spec.Service, replica int) string {
	switch {
	case replica > service.Replicas:
		return service.Name + " (stand-in)"
	case service.Replicas == 1:
		return service.Name
	}
	return fmt.Sprintf("%s (replica %d)", service.Name, replica)
}
