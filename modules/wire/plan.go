package wire

import (
	"slices"
	"strings"

	"shc/modules/platform/errs"
)

// Plan is what a deployment would change.
type Plan struct {
	Stack     string            `json:"stack"`
	App       string            `json:"app"`
	Version   string            `json:"version"`
	Changes   []Change          `json:"changes"`
	Notes     []Note            `json:"notes" doc:"What shc rewrote or left without effect."`
	Vars      map[string]string `json:"vars" doc:"Secrets are masked."`
	Touches   []string          `json:"touches,omitempty" doc:"The volumes and hooks whose effects no rollback reverses."`
	Grants    []string          `json:"grants"`
	URLs      []string          `json:"urls"`
	Takes     *Amounts          `json:"takes,omitempty" doc:"What it adds to the use that quotas count, once it has ended. What it gives back is negative."`
	Unchanged bool              `json:"unchanged,omitempty" doc:"For a deploy: the stack is healthy and as declared, and its last deployment succeeded."`
	Deferred  string            `json:"deferred,omitempty" doc:"For a deploy: why its changes are known only once it runs."`
}

// The ops that only a deploy's plan has, or that mean more there.
const (
	OpUnchanged = "unchanged"
	OpReplace   = "replace"
	OpConflict  = "conflict"
)

// Having returns the plan's changes that have the op.
func (p Plan) Having(op string) (changes []Change) {
	for _, change := range p.Changes {
		if change.Op == op {
			changes = append(changes, change)
		}
	}
	return changes
}

// Placed reports whether the plan had a choice of nodes.
func (p Plan) Placed() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return len(c.Nodes) > 0 })
}

// Refusal returns the error with which a deploy of the plan is refused, or nil. replace is that of its request.
func (p Plan) Refusal(replace bool) *errs.Error {
	refusal, changes := errs.PlanConflict.Newf("stack %s has conflicts, and nothing was changed", p.Stack), p.Having(OpConflict)
	if changes == nil && !replace {
		changes = p.Having(OpReplace)
		refusal = errs.ReplaceNeeded.Newf("stack %s has services that must be stopped to be recreated, and nothing was changed", p.Stack).
			Hint("add --replace, or replace: true to shc.yaml; their data is kept")
	}
	for _, change := range changes {
		refusal = refusal.With(errs.Finding{Field: change.Resource + " " + change.Name, Message: change.Cause})
	}
	if changes == nil {
		return nil
	}
	return refusal
}

// Change is one line of a plan.
type Change struct {
	Op         string   `json:"op" doc:"create, keep, update, replace, scale, start or delete. For a deploy: create, update, replace, delete, keep, unchanged or conflict."`
	Resource   string   `json:"resource" enum:"service,volume,network,host,port,integration,vapp,schedule,segment,var,stack"`
	Name       string   `json:"name"`
	Cause      string   `json:"cause"`
	Nodes      []string `json:"nodes,omitempty" doc:"Where a service's replicas go."`
	Interrupts bool     `json:"interrupts,omitempty" doc:"The service is away for a time. The gateway holds its requests meanwhile."`
}

// Key is what only one stack can have: for a host, its name without the path.
func (c Change) Key() string {
	if name, _, _ := strings.Cut(c.Name, "/"); c.Resource == "host" {
		return name
	}
	return c.Name
}

// Note is a remark on one field.
type Note struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}
