package narrate

import (
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func TestEachDoorHasItsOwnWords(t *testing.T) {
	api := API(spec.Scope{Tenant: "acme", Environment: "staging"})
	const stacks = "/api/v1/tenants/acme/environments/staging/stacks"
	for _, c := range []struct {
		door       Door
		hint, want string
	}{
		{api, "choose another --stack, or run: shc upgrade shop", "choose another `name`, or use PATCH " + stacks + "/shop"},
		{MCP(), "choose another --stack, or run: shc upgrade shop", "choose another `stack`, or use the tool upgrade for shop"},
		{Console(), "list them with: shc stack list", "list them with the page Stacks"},
		{api, "remove both with `shc uninstall shop --volumes`; then go on", "remove both with DELETE " + stacks + "/shop with `volumes`; then go on"},
		{api, "read the rest with: shc deployments logs k3", "read the rest with GET /api/v1/deployments/k3/logs"},
		{api, "an operator allows it with: shc tenant allow acme --registry r", "an operator allows it with: shc tenant allow acme --registry r"},
		{MCP(), "unplug it: shc upgrade shop --disconnect db", "unplug it: shc upgrade shop --disconnect db"},
		{api, `--host "--port, or: shc stack list" is taken, as is xn--tag`, "`hosts` \"--port, or: shc stack list\" is taken, as is xn--tag"},
		{api, "or run: shc volume remove shop ./a&b", "or use DELETE /api/v1/tenants/acme/environments/staging/volumes/shop?volume=.%2Fa%26b"},
		{Console(), "or run: shc volume remove shop media", "or run: shc volume remove shop media"},
		{api, "", "list the stacks with GET " + stacks},
	} {
		if got := c.door.Reword(errs.StackNotFound.Newf("none").Hint("%s", c.hint)).Next; got != c.want {
			t.Errorf("%q became\n%q, want\n%q", c.hint, got, c.want)
		}
	}
	if got := api.Reword(errs.HookFailed.Newf("psql --host failed")).Message; got != "psql --host failed" {
		t.Errorf("a program's own flag was reworded: %s", got)
	}
}
