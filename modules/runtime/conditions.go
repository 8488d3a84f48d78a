package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// What a replica may have to do, beside answering on its routes.
const (
	mustRun         = "container runs"
	mustFinish      = "container finishes"
	mustStay        = "keeps running"
	mustOpenOrStay  = "opens a port or keeps running"
	mustOpen        = "a declared port accepts connections"
	mustPassItsTest = "health check passes"
)

func mustAccept(route spec.Route) string {
	return fmt.Sprintf("port %d accepts connections", route.Port)
}

func mustAnswer(route spec.Route) string {
	return fmt.Sprintf("%s answers on port %d", route.Health, route.Port)
}

// conditions are those of one replica's wait. They reach the journal only with its progress and its end, so they add no write.
type conditions struct {
	step    *steps.Step
	replica string
	all     []string
	passed  map[string]bool
	// unmet is the last that was found not to hold.
	unmet string
	shown map[string]string
}

func newConditions(step *steps.Step, replica string) *conditions {
	return &conditions{step: step, replica: replica, passed: map[string]bool{}, shown: map[string]string{}}
}

// note records whether a condition holds, and returns that.
func (c *conditions) note(name string, holds bool) bool {
	if c.passed[name] = holds; !holds {
		c.unmet = name
	}
	return holds
}

// startOver is for a process that has been replaced, and has shown nothing yet.
func (c *conditions) startOver() {
	clear(c.passed)
	c.unmet = mustRun
}

func (c *conditions) report(ctx context.Context) { c.show(ctx, "waiting", "") }

// end blames a condition only for a failure of the replica's own, and not for a cancel or a sibling's.
func (c *conditions) end(ctx context.Context, err error) {
	var failed string
	if err != nil && (ctx.Err() == nil || errors.Is(ctx.Err(), context.DeadlineExceeded)) {
		failed = cmp.Or(c.unmet, mustRun)
	}
	c.show(ctx, "skipped", failed)
}

func (c *conditions) show(ctx context.Context, open, failed string) {
	for _, name := range c.all {
		result := open
		if c.passed[name] {
			result = "passed"
		} else if name == failed {
			result = "failed"
		}
		if c.shown[name] != result {
			c.shown[name] = result
			c.step.ReportPart(steps.Part{Name: c.replica + ": " + c.step.Mask(ctx, name), Result: result, Condition: true})
		}
	}
}

func (w *wait) conditions() []string {
	all := []string{mustRun}
	switch hasCheck, hasPorts := w.seen.checkCommand() != nil, len(w.seen.ports) > 0; {
	case w.complete:
		return append(all, mustFinish)
	case hasCheck && hasPorts:
		all = append(all, mustOpen, mustPassItsTest)
	case hasCheck:
		all = append(all, mustPassItsTest)
	default:
		all = append(all, w.lesserSign())
	}
	for _, route := range servedPorts(w.target.Spec(), w.service.Name, w.seen.ports) {
		if all = append(all, mustAccept(route)); route.Health != "" {
			all = append(all, mustAnswer(route))
		}
	}
	return all
}

// lesserSign is what a container with no health check must show.
func (w *wait) lesserSign() string {
	if w.steady || len(w.seen.ports) == 0 {
		return mustStay
	}
	return mustOpenOrStay
}

func (c *convergence) conditions() []string {
	all, routes := []string{mustRun}, c.routes()
	switch {
	case c.complete:
		return append(all, mustFinish)
	case c.hasCheck():
		all = append(all, mustPassItsTest)
	case len(routes) == 0 || c.steady:
		all = append(all, mustStay)
	}
	for _, route := range routes {
		all = append(all, mustPassProbe(route))
	}
	return all
}

// mustPassProbe is one condition, since the gateway tries a task's port and its page at once.
func mustPassProbe(route spec.Route) string {
	if route.Health == "" {
		return mustAccept(route)
	}
	return mustAnswer(route)
}
