package deploy

import (
	"net/http"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// The stored follow's webhook, with its secret.
const releasedWebhook = "/api/v1/webhooks/tnans5zogqgsc57inmdru7hs?token=5KKEXX7V6YTZYI4PDXZDQ2XPAP"

// Each folder in testdata is a release's data directory, with its database as SQL. That server had deployed and built shop, which
// is on a segment, and pushed, which follows a repository that is gone. The folders never change, and their keys guard nothing else.
func TestWhatEachReleaseStoredOfItsDeploysStillOpens(t *testing.T) {
	expect.EachRelease(t, func(t *testing.T, _ string, server *world.Server) {
		expect.Refusal(t, server, "network revoke shop/data shop", 4, "stack shop has joined it")
		server.Must(t, "upgrade", "shop")
		expect.Equal(t, "what the rebuilt stack has", expect.Inside(t, server, "shop", "web", "echo $WORD, $VARS"), "a stored word, one by-hand")
		deployIn(t, server, world.Folder(t, "shop", expect.Files{
			"web.yaml": "{image: IMAGE, command: [testapp], expose: [8080], environment: {VARS: '${declared:-pruned} ${mine}'}}",
		}.Filled()), 0)
		expect.Equal(t, "its vars after a deploy", expect.Inside(t, server, "shop", "web", "echo $VARS"), "pruned by-hand")

		started := world.Decode[wire.Delivery](t, deliver(t, server.URL+releasedWebhook, ""), http.StatusAccepted)
		expect.Words(t, server.Ended(t, started.Deployment).Error.Error(), "connection refused") // so its URL was unsealed
	})
}
