package upkeep

import (
	"slices"
	"strings"
	"testing"

	"shc/test/world"
)

// The first release stored no layout and no digests. Its sample has hello as running, and the engine has nothing of it.
func TestTheFirstReleasesStackIsHealed(t *testing.T) {
	world.OneIn(t, 4)
	server := new(world.Server).Restore(t, "../e2e/testdata/0.1.0")
	server.Flags = slices.DeleteFunc(server.Flags, func(flag string) bool { return flag == world.NoHealing })
	server.Start(t)
	world.Await(t, "hello to be back", func() bool { return strings.Contains(server.Fetch("hello.example.com", "/").Body, "Still here") })
}
