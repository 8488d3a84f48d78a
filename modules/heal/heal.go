// Package heal keeps each node as the database says it should be. The engine's events are its cue to look,
// and a slow sweep stands behind them, since the engine may drop some.
package heal

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"shc/modules/app"
	"shc/modules/platform/docker"
	"shc/modules/wire"
)

const (
	// After a look, the next waits this many times as long as it took, so that a storm of events costs little.
	restFactor, shortestRest = 10, 100 * time.Millisecond
	// The end of a deployment is no event, so a node is looked at this often while one runs.
	busyInterval = 3 * time.Second
)

// Settings are the operator's choices.
type Settings struct {
	// Off brings nothing back. Unhealthy replicas still leave the gateway, and leftovers are still removed.
	Off   bool
	Sweep time.Duration
}

// Healer is an app.Healer.
type Healer struct {
	Settings
	service *app.Service
	log     *slog.Logger
	started time.Time
}

// New makes a Healer.
func New(service *app.Service, settings Settings, log *slog.Logger) *Healer {
	return &Healer{Settings: settings, service: service, log: log, started: time.Now()}
}

// ward is one node, for as long as its link lasts. Only its own loop touches it.
type ward struct {
	*Healer
	name string
	log  *slog.Logger

	// cases are by a stack's id, or a sidecar's role.
	cases    map[string]*complaint
	outcomes chan outcome
	healing  sync.WaitGroup
	// inCare counts the heals under way, by tenant.
	inCare map[string]int
	links  links
	// reported has the leftovers that the log has been told of, and trouble the last failure.
	reported map[string]bool
	trouble  string
	// nextLook is when to look even if nothing happens.
	nextLook, nextSweep time.Time
}

// Tend looks after a node until ctx ends.
func (h *Healer) Tend(ctx context.Context, nodeName string) {
	w := &ward{Healer: h, name: nodeName, log: h.log.With("node", nodeName), cases: map[string]*complaint{}, inCare: map[string]int{}, outcomes: make(chan outcome, healsAtOnce)}
	defer w.healing.Wait()
	host := h.service.Nodes.Host(nodeName)
	changed, stop := host.Engine().Watch(docker.AnyChange)
	defer stop()
	foreign, _ := h.service.ForeignStacks(ctx, host) // the first look meets the same failure
	w.report(foreign)
	for ctx.Err() == nil {
		began := time.Now()
		w.logTrouble(ctx, w.look(ctx))
		select {
		case <-time.After(min(max(restFactor*time.Since(began), shortestRest), busyInterval)):
		case <-ctx.Done():
		}
		select {
		case <-changed:
		case ended := <-w.outcomes:
			w.conclude(ctx, ended)
		case <-time.After(time.Until(w.nextLook)):
		case <-ctx.Done():
		}
		for len(w.outcomes) > 0 {
			w.conclude(ctx, <-w.outcomes)
		}
	}
}

func (w *ward) lookAgainAt(at time.Time) {
	if at.Before(w.nextLook) {
		w.nextLook = at
	}
}

func (w *ward) look(ctx context.Context) error {
	look, err := w.service.Look(ctx, w.name)
	if err != nil {
		w.nextLook = time.Now().Add(busyInterval)
		return err
	}
	var unswept error
	if !time.Now().Before(w.nextSweep) {
		w.nextSweep, unswept = time.Now().Add(w.Sweep), w.sweep(ctx, look)
	} else if w.service.Firewall.LagsBehind(w.name, look.Containers) {
		w.service.Firewall.Sync(ctx, w.name)
	}
	if w.nextLook = w.nextSweep; len(look.Busy) > 0 {
		w.lookAgainAt(time.Now().Add(busyInterval))
	}
	unnoted := w.service.Runtime.NoteFates(ctx, &look.Sight, look.Stacks)
	if w.links = w.links.with(look.Containers); !w.Off {
		w.mendSidecars(ctx, look)
	}
	if !w.Off && unnoted == nil { // without the fates, a one-shot could be taken for a server
		w.mendStacks(ctx, look)
	}
	return errors.Join(unswept, unnoted, w.service.Ingress.AvoidUnhealthy(ctx, w.name, look.Containers))
}

func (w *ward) sweep(ctx context.Context, look app.Look) error {
	left, err := w.service.RemoveStrays(ctx, look)
	w.report(left)
	w.service.Firewall.Sync(ctx, w.name)
	w.forgetOldCases()
	return errors.Join(err, w.service.Runtime.RemoveAbandonedTasks(ctx, look.Host, look.Containers))
}

// report tells the log of each leftover once.
func (w *ward) report(left []wire.NodeLeftover) {
	now := map[string]bool{}
	for _, found := range left {
		key := found.Tenant + "/" + found.Environment + "/" + found.Stack + " " + found.Reason
		if now[key] = true; !w.reported[key] {
			w.log.Warn("leaving alone what the database cannot account for; see `shc node leftovers`",
				"tenant", found.Tenant, "environment", found.Environment, "stack", found.Stack, "reason", found.Reason, "advice", found.Advice)
		}
	}
	w.reported = now
}

// logTrouble does not repeat itself while an engine is down.
func (w *ward) logTrouble(ctx context.Context, err error) {
	text := cmp.Or(err, errWell).Error()
	if err != nil && text != w.trouble && ctx.Err() == nil {
		w.log.Warn("cannot look after the node", "error", err)
	}
	w.trouble = text
}

var errWell = errors.New("all is well")
