package console

import (
	"cmp"
	"fmt"
	"slices"

	"shc/modules/spec"
	"shc/modules/wire"
)

// gauge is an amount against its limit. Its shares are per cent of that.
type gauge struct {
	Name, Used string
	// Limit is empty for none, and Takes if nothing is added.
	Limit, Takes     string
	Share, NextShare float64
}

func gaugeOf[N int64 | float64](name string, used N, limit, takes *N, show func(N) string) gauge {
	g, next := gauge{Name: name, Used: show(used)}, used
	if takes != nil && *takes > 0 {
		g.Takes, next = "+"+show(*takes), used+*takes
	} else if takes != nil && *takes < 0 {
		g.Takes = "−" + show(-*takes)
	}
	if limit != nil {
		share := func(n N) float64 { return min(100, 100*float64(n)/max(float64(*limit), 1e-9)) }
		g.Limit, g.Share, g.NextShare = show(*limit), share(used), share(next)
	}
	return g
}

func (g gauge) Tight() bool { return g.NextShare >= 90 }

func roomOf(n wire.Node) []gauge {
	return []gauge{
		gaugeOf("CPUs", n.Size.CPU-n.Free.CPU, &n.Size.CPU, nil, cpus),
		gaugeOf("Memory", n.Size.Memory-n.Free.Memory, &n.Size.Memory, nil, size),
	}
}

type quotaView struct {
	wire.Quota
	Gauges []gauge
}

func valueOf[N any](n *N) N { return *cmp.Or(n, new(N)) }

func viewQuota(q wire.Quota, takes *wire.Amounts) quotaView {
	more := valueOf(takes)
	return quotaView{q, []gauge{
		gaugeOf("CPUs", valueOf(q.Used.CPU), q.Limit.CPU, more.CPU, cpus),
		gaugeOf("Memory", valueOf(q.Used.Memory), q.Limit.Memory, more.Memory, size),
		gaugeOf("Disk", valueOf(q.Used.Disk), q.Limit.Disk, more.Disk, size),
		gaugeOf("Stacks", valueOf(q.Used.Stacks), q.Limit.Stacks, more.Stacks, func(n int64) string { return fmt.Sprint(n) }),
	}}
}

// quotas returns the tenant's and the environment's.
func (v *visit) quotas(takes *wire.Amounts) (views []quotaView, _ error) {
	for _, scope := range []spec.Scope{v.Scope.Whole(), v.Scope} {
		if scope.Environment != "" && len(v.Tenant().Environments) == 0 {
			break
		}
		q, err := v.api.In(scope).Quota(v.ctx)
		if err != nil {
			return nil, err
		}
		views = append(views, viewQuota(q, takes))
	}
	return views, nil
}

// bindingQuotas returns those that have a limit, else the tenant's.
func (v *visit) bindingQuotas(takes *wire.Amounts) ([]quotaView, error) {
	all, err := v.quotas(takes)
	if limited := slices.DeleteFunc(slices.Clone(all), func(q quotaView) bool { return q.Limit == wire.Amounts{} }); len(limited) > 0 || err != nil {
		return limited, err
	}
	return all[:1], nil
}

func quotaPage(v *visit) (*page, error) {
	quotas, err := v.quotas(nil)
	return &page{template: "quota", Title: "Quota", Data: quotas}, err
}

func setQuota(v *visit) (*page, error) {
	_, err := v.api.In(v.chosenScope()).SetQuota(v.ctx, wire.QuotaRequest{
		CPU: v.Value("cpu"), Memory: v.Value("memory"), Disk: v.Value("disk"), Stacks: v.Value("stacks"), DefaultMemory: v.Value("default_memory"),
	})
	return nil, err
}
