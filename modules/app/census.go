package app

import (
	"cmp"
	"context"
	"sync"
	"time"

	"shc/modules/metrics"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

const (
	// A count of degraded stacks is reused for this many times as long as it took, so that scrapes cannot keep the engines busy.
	censusReuse   = 100
	oldestCensus  = 5 * time.Minute
	censusTimeout = 5 * time.Second
)

// census has the last count of degraded stacks, which only the engines can give.
type census struct {
	mu       sync.Mutex
	degraded map[spec.Scope]int
	stale    time.Time
}

func (s *Service) readStacks(ctx context.Context, set metrics.Set) error {
	counts, err := stack.CountByStatus(s.DB.Read(ctx))
	if err != nil {
		return err
	}
	degraded, err := s.countDegraded(ctx)
	counts[stack.Degraded] = min(degraded, counts[stack.Running])
	counts[stack.Running] -= counts[stack.Degraded]
	metrics.SetCounts(set, counts, stack.Created, stack.Split, stack.Stopped, stack.Down, stack.Failed)
	return err
}

func (s *Service) countDegraded(ctx context.Context) (total int, _ error) {
	c := &s.census
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := time.Now(); began.After(c.stale) {
		counts, err := s.takeCensus(ctx, c.degraded)
		if err != nil {
			return 0, err
		}
		c.degraded, c.stale = counts, time.Now().Add(min(censusReuse*time.Since(began), oldestCensus))
	}
	for _, count := range c.degraded {
		total += count
	}
	return total, nil
}

// takeCensus keeps the last count of an environment that cannot be seen in time, since the other figures matter most then.
// It takes them in no fixed order, so that those are not always the same.
func (s *Service) takeCensus(ctx context.Context, last map[spec.Scope]int) (map[spec.Scope]int, error) {
	scopes, err := stack.Scopes(s.DB.Read(ctx), stack.Running)
	counts := map[spec.Scope]int{}
	for _, scope := range scopes {
		counts[scope] = last[scope]
	}
	ctx, cancel := context.WithTimeout(ctx, censusTimeout)
	defer cancel()
	for scope := range counts {
		if count, err := s.degradedIn(ctx, scope); err == nil && ctx.Err() == nil {
			counts[scope] = count
		}
	}
	return counts, err
}

func (s *Service) degradedIn(ctx context.Context, scope spec.Scope) (count int, _ error) {
	rows, err := s.Stacks.List(ctx, scope)
	if err != nil {
		return 0, err
	}
	replicas, err := s.Runtime.ObserveAll(ctx, scope, rows)
	finished, unread := s.Stacks.Finished(ctx, rows)
	byStack := runtime.ByStack(replicas)
	for _, row := range rows {
		if runtime.Degraded(row, byStack[row.ID], finished) {
			count++
		}
	}
	return count, cmp.Or(err, unread)
}
