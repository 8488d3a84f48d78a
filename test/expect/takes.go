package expect

import (
	"fmt"
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/world"
)

// Takes plans a change in the default tenant and makes it. Both must add want: CPUs, MiB of memory and of disk, and stacks. path ends in ? or &.
func Takes(t *testing.T, server *world.Server, method, path string, body any, want string) {
	t.Helper()
	between := func(before, after wire.Amounts) string {
		return fmt.Sprintf("%.3g %d %d %d", *after.CPU-*before.CPU, (*after.Memory-*before.Memory)>>20, (*after.Disk-*before.Disk)>>20, *after.Stacks-*before.Stacks)
	}
	used := func() wire.Amounts {
		return world.Decode[wire.Quota](t, server.Call(http.MethodGet, "/api/v1/tenants/default/quota?wait=false", nil), http.StatusOK).Used
	}
	before, nothing := used(), wire.Amounts{CPU: new(0.0), Memory: new(int64), Disk: new(int64), Stacks: new(int64)}
	plan := world.Decode[wire.Plan](t, server.Call(method, path+"dry_run=true", body), http.StatusOK)
	world.Decode[wire.Deployment](t, server.Call(method, path+"wait=true", body), http.StatusOK)
	Equal(t, "what the plan takes", between(nothing, *plan.Takes), want)
	Equal(t, "what the deployment took", between(before, used()), want)
}
