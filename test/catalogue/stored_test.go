package catalogue

import (
	"maps"
	"strings"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

// The passwords that were generated for the stored stacks.
var releasedKeys = map[string]string{"dokploy-shop": "tow2ggdq6m8bdz6wn03mr3oizny0byyv", "caprover-shop": "74d2cc1b4b58e3e6fa21b3e7164515ed"}

// Each folder in testdata is a release's data directory, with its database as SQL. That server had an uploaded repo of two
// of these tests' templates, and a stack of each. The folders never change, and their keys guard nothing else.
func TestWhatEachReleaseStoredOfItsTemplatesStillOpens(t *testing.T) {
	repo := templates["dokploy"].Filled()
	maps.Copy(repo, templates["caprover"].Filled())
	expect.EachRelease(t, func(t *testing.T, _ string, server *world.Server) {
		expect.Equal(t, "a stored app's tags", do(t, server, "app search retail dokploy --transform .[].tags[]"), "retail")
		do(t, server, "repo sync templates", archive(t, "tar czf", repo))
		for stack, key := range releasedKeys {
			do(t, server, "upgrade "+stack+" --version latest --pull") // the tests' image is made anew for each run
			host := strings.TrimPrefix(expect.Stack(t, server, stack).URLs[1], "http://")
			expect.Equal(t, "the secret of "+stack+" under today's translation", server.Fetch(host, "/env/KEY").Body, key)
		}
	})
}
