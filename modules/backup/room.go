package backup

import (
	"cmp"
	"context"
	"io"
	"path"
	"sync/atomic"

	"github.com/docker/go-units"

	"shc/modules/app"
	"shc/modules/job"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

const unlimited = 1 << 62

// Admit holds everyone to the floor of free disk, and members to their tenant's limit. A schedule is judged once it is known what it will delete.
func (s *Service) Admit(ctx context.Context, caller app.Caller) error {
	if !caller.Operator && caller.Actor != job.Actor {
		if held, err := s.heldBy(ctx, caller.Tenant); err != nil {
			return err
		} else if held >= s.Limit {
			return s.errFull(caller.Tenant)
		}
	}
	return s.requireDisk()
}

func (s *Service) heldBy(ctx context.Context, tenant string) (bytes int64, err error) {
	err = s.apps.DB.Read(ctx).Model(&row{}).Where("tenant = ?", tenant).Select(db.Sum("size")).Scan(&bytes).Error
	return bytes, err
}

// allowance is how much the tenant may hold together with a member's new archive.
func (s *Service) allowance(ctx context.Context, r row) (int64, error) {
	if r.Reason == byRestore { // being at the limit must not keep a stack from being restored
		return 2 * s.Limit, nil
	}
	plan, found, err := findSchedule(s.apps.DB.Read(ctx), r.Scope, r.Stack)
	if !found || r.Reason != bySchedule {
		return s.Limit, err
	}
	// Else a schedule at the limit would never again get as far as deleting one.
	allowed := s.Limit
	doomed, err := s.olderThan(ctx, r, plan.Settings.Keep-1, "")
	for _, old := range doomed {
		allowed += old.Size
	}
	return min(allowed, 2*s.Limit), err
}

func (s *Service) errFull(tenant string) error {
	return errs.QuotaExceeded.Newf("the backups of tenant %s would pass %s", tenant, units.BytesSize(float64(s.Limit))).
		Hint("delete some with `shc backup delete`; an operator raises the limit with: shc serve --backup-limit")
}

// requireDisk passes a bucket, and a folder that is yet to be made.
func (s *Service) requireDisk() error {
	if err := s.apps.Floor.Require(cmp.Or(s.To, path.Dir(s.Folder))); errs.Is(err, errs.DiskLow) {
		return err
	}
	return nil
}

// meter keeps an archive within its tenant's allowance, and above the floor of free disk.
type meter struct {
	*Service
	ctx    context.Context
	to     io.Writer
	tenant string
	// held is what the tenant has stored, as of the last stride. unstored is what all of its unfinished archives have so far.
	allowed, held, size int64
	unstored            *atomic.Int64
	failed              error
}

func (s *Service) newMeter(ctx context.Context, r row, limited bool) (m *meter, err error) {
	counter, _ := s.unstored.LoadOrStore(r.Tenant, new(atomic.Int64))
	m = &meter{Service: s, ctx: ctx, tenant: r.Tenant, allowed: unlimited}
	if m.unstored, _ = counter.(*atomic.Int64); limited {
		m.allowed, err = s.allowance(ctx, r)
	}
	return m, err
}

func (m *meter) close() { m.unstored.Add(-m.size) }

func (m *meter) Write(p []byte) (int, error) {
	before, unstored := m.size, m.unstored.Add(int64(len(p)))
	if m.size += int64(len(p)); m.failed == nil && (before == 0 || before/stride != m.size/stride) {
		m.held, m.failed = m.heldBy(m.ctx, m.tenant)
		m.failed = cmp.Or(m.failed, m.requireDisk())
	}
	if m.failed == nil && m.held+unstored > m.allowed {
		m.failed = m.errFull(m.tenant)
	}
	if m.failed == nil {
		_, err := m.to.Write(p)
		m.failed = m.explain(m.ctx, err)
	}
	return len(p), m.failed
}
