package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"shc/modules/quota"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// takes returns what quotas will count for the stack once the revision has settled, less what they count now.
func (s *Service) takes(ctx context.Context, a *admission) (*wire.Amounts, error) {
	record, now, err := s.charged(ctx, a.Stack)
	record.Disk = cmp.Or(a.Spec().Storage.Disk, record.Disk)
	after := quota.Amounts{Disk: record.Charged()}
	var settled []quota.Reservation
	for _, name := range a.Gateways() {
		settled = append(settled, reservationOf(a.On(name)))
	}
	return showAmounts(after.With(settled).Less(now)), err
}

// givesBack is takes for an uninstall. Data that is kept goes on counting.
func (s *Service) givesBack(ctx context.Context, row stack.Stack, purge bool) (*wire.Amounts, error) {
	_, now, err := s.charged(ctx, row)
	kept, unread := s.Data.OutlivesStack(ctx, row.Scope, row.DataID)
	var after quota.Amounts
	if kept && !purge {
		after.Disk = now.Disk
	}
	return showAmounts(after.Less(now)), cmp.Or(err, unread)
}

// charged returns what quotas now count for a stack, which need not be stored yet.
func (s *Service) charged(ctx context.Context, row stack.Stack) (storage.Record, quota.Amounts, error) {
	record, unread := s.Data.Record(ctx, row.Scope, row.Name)
	held, err := quota.Held(s.DB.Read(ctx), row.Scope, row.ID)
	return record, quota.Amounts{Disk: record.Charged()}.With(slices.Collect(maps.Values(held))), cmp.Or(unread, err)
}

func showAmounts(a quota.Amounts) *wire.Amounts {
	return &wire.Amounts{CPU: new(float64(a.CPU) / 1000), Memory: &a.Memory, Disk: &a.Disk, Stacks: &a.Stacks}
}
