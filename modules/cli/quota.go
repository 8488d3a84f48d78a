package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/spec"
	"shc/modules/wire"
)

func (s *session) quota() *cobra.Command {
	return group("quota", "Limit a tenant, or with --env one of its environments",
		s.setQuota(),
		s.ofTenant("show [TENANT]", "Show the limits, and what counts against them", func(ctx context.Context) error { return s.printQuota(s.server.MeasuredQuota(ctx)) }),
	)
}

func (s *session) setQuota() *cobra.Command {
	var req wire.QuotaRequest
	cmd := s.ofTenant("set TENANT", "Change the limits that are named; none lifts one", func(ctx context.Context) error {
		s.server.Scope.Environment = s.scope.Environment // SHC_ENV must not leave the tenant itself without its limit
		return s.printQuota(s.server.SetQuota(ctx, req))
	})
	cmd.Flags().StringVar(&req.CPU, "cpu", "", "the `CPUs` that may be reserved, and that any one container may use")
	cmd.Flags().StringVar(&req.Memory, "memory", "", "the `size` that all containers' memory limits may add up to")
	cmd.Flags().StringVar(&req.Disk, "disk", "", "the `size` of all data, kept data too")
	cmd.Flags().StringVar(&req.Stacks, "stacks", "", "the `number` of stacks")
	cmd.Flags().StringVar(&req.DefaultMemory, "default-memory", "", "the memory limit of a container that has none, as a `size` (default: 512MiB)")
	return cmd
}

func (s *session) printQuota(q wire.Quota, err error) error {
	if err != nil {
		return err
	}
	size := func(n int64) string { return units.BytesSize(float64(n)) }
	rows := [][]string{
		quotaRow("cpu", q.Limit.CPU, q.Used.CPU, func(n float64) string { return fmt.Sprint(n) }),
		quotaRow("memory", q.Limit.Memory, q.Used.Memory, size),
		quotaRow("disk", q.Limit.Disk, q.Used.Disk, size),
		quotaRow("stacks", q.Limit.Stacks, q.Used.Stacks, func(n int64) string { return fmt.Sprint(n) }),
	}
	return s.out.print(q, slices.Concat(
		screen.Fields([]string{"Quota of:", spec.Scope{Tenant: q.Tenant, Environment: q.Environment}.Path()}, []string{"Default memory:", size(q.DefaultMemory)}),
		[]screen.Line{{}},
		screen.Table(rows, func(row []string) []string { return row }, "RESOURCE", "LIMIT", "USED"),
		screen.Section("Warnings:", texts(q.Warnings)),
	)...)
}

func quotaRow[N any](name string, limit, used *N, show func(N) string) []string {
	row := []string{name}
	for _, amount := range []*N{limit, used} {
		if row = append(row, "none"); amount != nil {
			row[len(row)-1] = show(*amount)
		}
	}
	return row
}
