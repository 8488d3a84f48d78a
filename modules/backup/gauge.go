package backup

import (
	"context"

	"shc/modules/metrics"
)

func (s *Service) gauge() metrics.Gauge {
	return metrics.Gauge{Name: "shc_backup_schedules", Help: "Schedules of backups, by how the newest backup of their stack went.", Labels: []string{"status"}, Read: s.readSchedules}
}

func (s *Service) readSchedules(ctx context.Context, set metrics.Set) error {
	const none, newest = "none", `COALESCE((SELECT b.status FROM backups b WHERE b.tenant = backup_schedules.tenant
		AND b.environment = backup_schedules.environment AND b.stack = backup_schedules.stack ORDER BY b.created_at DESC LIMIT 1), 'none')`
	var statuses []string
	err := s.apps.DB.Read(ctx).Model(&schedule{}).Select(newest).Scan(&statuses).Error
	counts := map[string]int{}
	for _, status := range statuses {
		counts[status]++
	}
	metrics.SetCounts(set, counts, succeeded, failed, missed, none)
	return err
}
