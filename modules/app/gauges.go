package app

import (
	"cmp"
	"context"
	"slices"

	"shc/modules/certificate"
	"shc/modules/metrics"
	"shc/modules/notify"
	"shc/modules/platform/steps"
)

// However many hosts there are, only those whose certificates end first get a series.
const mostExpiries = 100

func (s *Service) gauges() []metrics.Gauge {
	status := []string{"status"}
	return []metrics.Gauge{
		{Name: "shc_deployments_unfinished", Help: "Deployments that are queued, running, pending for a node, or stuck in their clean-up.", Labels: status, Read: s.readQueue},
		{Name: "shc_stacks", Help: "Stacks, by status.", Labels: status, Read: s.readStacks},
		{Name: "shc_nodes", Help: "Nodes that answer (up), and that do not (silent).", Labels: status, Read: s.readNodes},
		{Name: "shc_certificates", Help: "Hosts, by the status of their certificates.", Labels: status, Read: s.readCertificates},
		{Name: "shc_certificate_first_expiry_timestamp_seconds", Help: "When the first certificate in use ends.", Read: s.readFirstExpiry},
		{
			Name: "shc_certificate_expiry_timestamp_seconds", Help: "When a host's certificate ends, for the hundred that end first.",
			Labels: []string{"tenant", "environment", "host"}, NamesTenants: true, Read: s.readExpiries,
		},
		{Name: "shc_notifications_waiting", Help: "Notifications that are yet to be delivered.", Read: s.readNotifications},
	}
}

func (s *Service) readQueue(_ context.Context, set metrics.Set) error {
	const stuck = steps.Status(steps.RollbackStuck)
	counts := map[steps.Status]int{}
	for _, run := range s.Steps.Active() {
		if run.Rollback == steps.RollbackStuck {
			counts[stuck]++
		} else if run.FinishedAt == nil {
			counts[run.Status]++
		}
	}
	metrics.SetCounts(set, counts, steps.Queued, steps.Running, steps.Pending, stuck)
	return nil
}

func (s *Service) readNodes(_ context.Context, set metrics.Set) error {
	counts := map[string]int{}
	for _, host := range s.Nodes.All() {
		if host.Present {
			counts["up"]++
		} else {
			counts["silent"]++
		}
	}
	metrics.SetCounts(set, counts, "up", "silent")
	return nil
}

func (s *Service) readCertificates(_ context.Context, set metrics.Set) error {
	counts := map[string]int{}
	for _, host := range s.Certificates.Census() {
		counts[host.Status]++
	}
	metrics.SetCounts(set, counts, "issued", "uploaded", "pending", "failed", "expired", "none")
	return nil
}

// endingFirst returns at most that many of the hosts that have a certificate.
func (s *Service) endingFirst(most int) []certificate.Wanted {
	hosts := slices.DeleteFunc(s.Certificates.Census(), func(host certificate.Wanted) bool { return host.ExpiresAt == nil })
	slices.SortFunc(hosts, func(a, b certificate.Wanted) int {
		return cmp.Or(a.ExpiresAt.Compare(*b.ExpiresAt), cmp.Compare(a.Host, b.Host))
	})
	return hosts[:min(len(hosts), most)]
}

func (s *Service) readFirstExpiry(_ context.Context, set metrics.Set) error {
	for _, host := range s.endingFirst(1) {
		set(float64(host.ExpiresAt.Unix()))
	}
	return nil
}

func (s *Service) readExpiries(_ context.Context, set metrics.Set) error {
	for _, host := range s.endingFirst(mostExpiries) {
		set(float64(host.ExpiresAt.Unix()), host.Tenant, host.Environment, host.Host)
	}
	return nil
}

func (s *Service) readNotifications(ctx context.Context, set metrics.Set) error {
	count, err := notify.Waiting(s.DB.Read(ctx))
	set(float64(count))
	return err
}
