package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/quota"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
)

func used(query *gorm.DB, scope spec.Scope) (quota.Amounts, error) {
	amounts, err := quota.Used(query, scope)
	if err == nil {
		amounts.Disk, err = storage.Charged(query, scope)
	}
	return amounts, err
}

// checkQuotas runs under the tenant's lock, before anything of the revision is stored.
func (s *Service) checkQuotas(tx *gorm.DB, a *admission) error {
	quotas, err := quota.Over(tx, a.Scope)
	if err != nil {
		return err
	}
	if s.capsOf(quotas) != a.Current.Terms.Caps {
		return errs.Conflict.Newf("the quota of %s changed while this request was being checked", a.Path()).Hint("try again")
	}
	kept, err := storage.Find(tx, a.Scope, a.Name)
	if err != nil {
		return err
	}
	var taken, need quota.Amounts
	for _, c := range a.copies {
		counted := c.more()
		if c.rollout.OverQuota { // the limits still bind, so that only one container is over
			counted = c.growth
		}
		taken.CPU, taken.Memory = taken.CPU+c.more().CPU, taken.Memory+c.more().Charged
		need.CPU, need.Memory = need.CPU+counted.CPU, need.Memory+counted.Charged
	}
	taken.Disk = max(a.record.Disk, kept.Measured) - kept.Charged()
	need.Disk = taken.Disk
	for _, q := range quotas {
		amounts, err := used(tx, q.Scope)
		if a.Previous == nil {
			need.Stacks = 1
		} else {
			q = q.Binding(taken)
		}
		if err = cmp.Or(err, q.Check(amounts, need)); err != nil {
			return err
		}
	}
	return nil
}

// roomFor returns what the node and the quotas leave for a copy's extra replicas, once the stack has grown and its other copies have theirs.
func (s *Service) roomFor(ctx context.Context, a *admission, c copyPlan, quotas []quota.Quota) (plan.Room, error) {
	query, host := s.DB.Read(ctx), s.Nodes.Host(c.node)
	ledger, err := readLedger(query)
	size, reserved := host.Describe().Size, ledger.reservedOn(host)
	free := placement.Cost{CPU: placement.MostBytes, Charged: placement.MostBytes}
	for _, q := range quotas {
		amounts, unread := quota.Used(query, q.Scope)
		free, err = q.Free(amounts, free), cmp.Or(err, unread)
	}
	for _, other := range a.copies {
		if free = free.Plus(other.growth.Times(-1)); !other.rollout.OverQuota {
			free = free.Plus(other.rollout.Extra.Times(-1))
		}
	}
	room := plan.Room{Node: placement.Cost{CPU: size.CPU - reserved.CPU, Memory: size.Memory - reserved.Memory}.Plus(c.growth.Times(-1)), Quota: free}
	room.OneOver = room.Quota.CPU >= 0 && room.Quota.Charged >= 0 && !slices.ContainsFunc(a.copies, func(other copyPlan) bool { return other.rollout.OverQuota })
	return room, err
}

// SetQuota changes the limits of the caller's scope. Stacks that already run are left as they are.
func (s *Service) SetQuota(ctx context.Context, caller Caller, req wire.QuotaRequest) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := tenant.Lock(tx, caller.Scope); err != nil {
			return err
		}
		q, err := quota.Of(tx, caller.Scope)
		if err != nil {
			return err
		}
		changes, err := q.Change(req)
		if err != nil {
			return err
		}
		return cmp.Or(q.Save(tx), caller.Record(tx, errs.QuotaSet, caller.Path(), changes...))
	})
}

// Quota returns a scope's limits, and what counts against them. It names only the stacks of environments that are seen.
func (s *Service) Quota(ctx context.Context, scope spec.Scope, seen func(spec.Scope) bool) (wire.Quota, error) {
	query := s.DB.Read(ctx)
	q, noQuota := quota.Of(query, scope)
	binding, noBinding := quota.Over(query, scope)
	amounts, noUse := used(query, scope)
	uncapped, err := uncappedStacks(query, q, seen)
	shown := wire.Quota{
		Tenant: scope.Tenant, Environment: scope.Environment, Warnings: []string{},
		DefaultMemory: cmp.Or(s.capsOf(binding).DefaultMemory, placement.DefaultLimit),
		Limit:         wire.Amounts{Memory: q.Memory, Disk: q.Disk, Stacks: q.Stacks},
		Used:          *showAmounts(amounts),
	}
	if q.CPU != nil {
		shown.Limit.CPU = new(float64(*q.CPU) / 1000)
	}
	if over := q.Check(amounts, quota.Amounts{}); over != nil {
		shown.Warnings = append(shown.Warnings, "nothing more can be installed, as it is "+errs.From(over, errs.QuotaExceeded).Message)
	}
	if len(uncapped) > 0 {
		shown.Warnings = append(shown.Warnings, "these stacks are older than the quota, and get its container limits at their next upgrade: "+strings.Join(uncapped, ", "))
	}
	return shown, cmp.Or(noQuota, noBinding, noUse, err)
}

func uncappedStacks(query *gorm.DB, q quota.Quota, seen func(spec.Scope) bool) (names []string, _ error) {
	rows, err := q.Uncapped(query)
	for _, row := range slices.DeleteFunc(rows, func(r quota.Reservation) bool { return !seen(r.Scope) }) {
		name, err := stack.NameOf(query, row.Scope, row.StackID)
		if err != nil {
			return nil, err
		}
		names = append(names, row.Environment+"/"+name)
	}
	slices.Sort(names)
	return names, err
}

// ChargeStacks records the memory and grants of the stacks that were stored before there were quotas.
func (s *Service) ChargeStacks(ctx context.Context) error {
	rows, err := quota.Uncharged(s.DB.Read(ctx))
	for _, r := range rows {
		row, err := stack.ByID(s.DB.Read(ctx), r.Scope, r.StackID)
		if err != nil {
			return err
		}
		installed, err := s.Stacks.Open(ctx, row)
		if err != nil {
			return err
		}
		charged := quota.ReservationOf(r.Scope, r.StackID, r.Node, installed.Spec())
		err = s.DB.Write(ctx, func(tx *gorm.DB) error {
			return cmp.Or(quota.Set(tx, charged), storage.SetGrants(tx, r.Scope, row.DataID, installed.Spec().Grants))
		})
		if err != nil {
			return err
		}
	}
	return err
}
