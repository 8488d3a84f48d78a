package runtime

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/stack"
	"shc/modules/wire"
)

const (
	usageInterval = time.Second
	// A CPU limit acts in periods of 100 ms, so a shorter time would show a throttled container as idle or as too busy.
	firstUsageInterval = 500 * time.Millisecond
	// How many of a tenant's containers are read at once. Beyond that, lines come less often.
	meteredAtOnce = 128
)

// gauge turns the readings of a stack's containers into rates.
type gauge struct {
	*Runtime
	row stack.Stack
	// last is by container id, and nil before the first round.
	last map[string]docker.Reading
}

// Usage yields what the stack's services use, about once a second. It ends with an error, which is StackNotFound once the stack
// is gone. All who watch a stack share one gauge.
func (r *Runtime) Usage(ctx context.Context, row stack.Stack) iter.Seq2[wire.Usage, error] {
	return r.gauges.Follow(ctx, row.ID, (&gauge{Runtime: r, row: row}).run)
}

// run publishes the stack's use until ctx ends or the stack is gone.
func (g *gauge) run(ctx context.Context, publish func(wire.Usage) int) error {
	for {
		began, first, pause := time.Now(), g.last == nil, usageInterval
		usage, err := g.round(ctx)
		switch {
		case err != nil:
			return err
		case first && len(g.last) > 0: // a rate takes two readings
			began, pause = time.Now(), firstUsageInterval
		default:
			publish(usage)
		}
		select {
		case <-time.After(time.Until(began.Add(pause))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (g *gauge) round(ctx context.Context) (wire.Usage, error) {
	row, err := g.stacks.Find(ctx, g.row.Scope, g.row.Name)
	if err != nil {
		return wire.Usage{}, err
	} else if row.ID != g.row.ID {
		return wire.Usage{}, errs.StackNotFound.Newf("stack %s has been uninstalled", row.Name).Hint("list those that are left with: shc stack list")
	}
	replicas, err := g.ObserveAll(ctx, row.Scope, []stack.Stack{row})
	replicas = slices.DeleteFunc(replicas, func(r Replica) bool { return !r.Running() || !g.nodes.Host(r.Node).Present })
	return g.rates(replicas, g.read(ctx, replicas)), err
}

// read leaves a zero reading for a container that has just gone, or whose node is silent.
func (g *gauge) read(ctx context.Context, replicas []Replica) []docker.Reading {
	readings := make([]docker.Reading, len(replicas))
	var reading sync.WaitGroup
	for i, replica := range replicas {
		leave, err := g.metering.Enter(ctx, g.row.Tenant)
		if err != nil { // nobody watches any more
			break
		}
		reading.Go(func() {
			defer leave()
			ctx, cancel := context.WithTimeout(ctx, observePatience)
			defer cancel()
			if read, err := g.nodes.Host(replica.Node).Engine().Read(ctx, replica.ID); err == nil {
				readings[i] = read
			}
		})
	}
	reading.Wait()
	return readings
}

// rates takes replicas in the order of their services. One that has only just started counts from the next round on.
func (g *gauge) rates(replicas []Replica, readings []docker.Reading) wire.Usage {
	services, last := []wire.ServiceUsage{}, g.last
	g.last = map[string]docker.Reading{}
	for i, replica := range replicas {
		now := readings[i]
		if now.At.IsZero() {
			continue
		}
		g.last[replica.ID] = now
		before, known := last[replica.ID]
		if !known || !now.At.After(before.At) || now.CPU < before.CPU {
			continue
		}
		if len(services) == 0 || services[len(services)-1].Name != replica.Service {
			services = append(services, wire.ServiceUsage{Name: replica.Service})
		}
		sum := &services[len(services)-1]
		sum.CPU += float64(now.CPU-before.CPU) / float64(now.At.Sub(before.At))
		sum.Memory += now.Memory
	}
	return wire.Usage{Time: time.Now().UTC(), Services: services}
}
