package heal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"shc/modules/app"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/stack"
)

const (
	// Each tenant has this many on a node, since a heal lasts as long as its stack takes to be ready.
	healsAtOnce = 4
	// How long after the server's start the agents are given to link.
	linkPatience = time.Minute
)

// outcome is how the attempt to heal a stack ended.
type outcome struct {
	row stack.Stack
	err error
}

// mendStacks takes providers first, since their consumers may not start without them.
func (w *ward) mendStacks(ctx context.Context, look app.Look) {
	var due []stack.Stack
	for _, row := range look.Stacks {
		if look.Places(row) && !look.Busy[row.ID] && w.isDue(row.ID, w.symptomsOf(row, look), row.Deployment+look.EngineStart.String()) && !w.mayBeElsewhere(row, look) {
			due = append(due, row)
		}
	}
	due = slices.DeleteFunc(due, w.lacksPlace)
	if len(due) == 0 || !w.mayAct(ctx, look.Host) {
		return
	}
	slices.SortStableFunc(due, func(a, b stack.Stack) int { return len(b.Summary.Sockets) - len(a.Summary.Sockets) })
	for _, row := range due {
		if w.lacksPlace(row) { // the end of one is the cue for the next
			continue
		}
		w.cases[row.ID].inCare = true
		w.inCare[row.Tenant]++
		w.healing.Go(func() {
			select {
			case w.outcomes <- outcome{row, w.heal(ctx, row)}:
			case <-ctx.Done():
			}
		})
	}
}

func (w *ward) lacksPlace(row stack.Stack) bool { return w.inCare[row.Tenant] == healsAtOnce }

// mayBeElsewhere holds back a stack that has nothing here while agents have yet to link: a restored database may not know that it has moved.
func (w *ward) mayBeElsewhere(row stack.Stack, look app.Look) bool {
	awaited := func(host node.Host) bool { return !host.Present && !host.Stopped() }
	if len(look.Replicas[row.ID]) > 0 || time.Since(w.started) > linkPatience || !slices.ContainsFunc(w.service.Nodes.All(), awaited) {
		return false
	}
	w.lookAgainAt(time.Now().Add(busyInterval))
	return true
}

// mayAct keeps from fighting an engine that is stopping its containers, and still answers.
func (w *ward) mayAct(ctx context.Context, host node.Host) bool {
	serves := host.Serves(ctx)
	if !serves {
		w.lookAgainAt(time.Now().Add(busyInterval))
	}
	return serves && !host.Stopped()
}

func (w *ward) heal(ctx context.Context, row stack.Stack) error {
	started, err := w.service.Heal(ctx, row, w.name)
	if err != nil {
		return err
	}
	ended, err := w.service.Steps.Await(ctx, started.Run)
	if err == nil && ended.Error != nil {
		return ended.Error
	}
	return err
}

func (w *ward) conclude(ctx context.Context, ended outcome) {
	c := w.cases[ended.row.ID]
	c.inCare = false
	w.inCare[ended.row.Tenant]--
	switch err := ended.err; {
	case errors.Is(err, app.ErrUnharmed) || errs.Is(err, errs.StackNotFound):
		c.harmless = true
	case errors.Is(err, app.ErrBusy) || ctx.Err() != nil:
		c.postpone(time.Now())
	default:
		if pause := c.tried(err != nil, time.Now()); err != nil {
			w.log.Warn("cannot heal a stack", "tenant", ended.row.Tenant, "environment", ended.row.Environment, "stack", ended.row.Name, "error", err, "retry_in", pause.String())
		}
	}
}

// mendSidecars starts the firewall first, which the stacks' containers must not be without.
func (w *ward) mendSidecars(ctx context.Context, look app.Look) {
	if !w.service.Firewall.Waived {
		w.mendSidecar(ctx, look, spec.RoleFirewall, func() error { return w.service.Firewall.Require(ctx, w.name) })
	}
	w.mendSidecar(ctx, look, spec.RoleGateway, func() error { return w.service.Ingress.StartGateway(ctx, w.name) })
}

func (w *ward) mendSidecar(ctx context.Context, look app.Look, role string, start func() error) {
	var sidecar docker.ContainerSummary
	if at := slices.IndexFunc(look.Containers, func(c docker.ContainerSummary) bool { return c.Labels[spec.LabelRole] == role }); at >= 0 {
		sidecar = look.Containers[at]
	}
	symptoms := cmp.Or(sidecar.State, "missing")
	if w.links[sidecar.ID].lost {
		symptoms = "disconnected"
	} else if symptoms == "running" || symptoms == "paused" {
		symptoms = ""
	}
	if !w.isDue(role, symptoms, "") || !w.mayAct(ctx, look.Host) {
		return
	}
	err := start()
	pause := w.cases[role].tried(err != nil, time.Now())
	if w.lookAgainAt(time.Now().Add(pause)); err == nil {
		delete(w.links, sidecar.ID) // it may have left the network of an environment that is gone
		w.log.Info("mended the "+role, "it_was", symptoms)
	} else if ctx.Err() == nil {
		w.log.Warn("cannot mend the "+role, "error", err, "retry_in", pause.String())
	}
}
