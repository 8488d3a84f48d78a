package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"shc/test/world"
)

// campaign is a rig on which every fault starts from the same state.
type campaign struct {
	*rig
	actions []action
	// kept is what the app must find again, by the page that shows it. It is nil for first installs.
	kept map[string]string
}

func installs(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	shared := newCampaign(t, database, false)
	return shared.actions, func(t *testing.T, f fault) {
		t.Helper()
		c := shared
		if strings.HasSuffix(f.name, "connect the gateway") { // only an environment's first install has work there
			c = &campaign{rig: newRig(t, database)}
		}
		c.try(t, f)
	}
}

func reinstalls(t *testing.T, database Database) ([]action, func(*testing.T, fault)) {
	t.Helper()
	c := newCampaign(t, database, true)
	return c.actions, c.try
}

func newCampaign(t *testing.T, database Database, reinstall bool) *campaign {
	t.Helper()
	c := &campaign{rig: newRig(t, database)}
	first := c.nextAttempt(t)
	deployment := c.Install(t, first.request)
	c.requireInstalled(t, first, deployment)
	c.actions = actionsOf(deployment)
	if reinstall {
		c.leaveData(t)
	}
	c.Uninstall(t, stackName, !reinstall)
	return c
}

func (c *campaign) leaveData(t *testing.T) {
	t.Helper()
	for _, volume := range c.Inventory(t).With("volume ") {
		path := filepath.Join(world.VolumePath(strings.TrimPrefix(volume, "volume ")), "orders")
		if err := os.WriteFile(path, []byte("orders in "+volume), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	c.kept = map[string]string{}
	for _, path := range []string{"/file/data/orders", "/file/site/orders", "/env/PASSWORD", "/env/TOKEN"} {
		if c.kept[path] = c.page(t, path); len(c.kept[path]) < 10 {
			t.Fatalf("%s shows only %q", path, c.kept[path])
		}
	}
}

func (c *campaign) try(t *testing.T, f fault) {
	t.Helper()
	before, attempt := c.Inventory(t), c.nextAttempt(t)
	if c.kept == nil && len(before) > 0 {
		t.Fatalf("an uninstall with --volumes left %v", before)
	}
	deployment := f.run(t, c.rig, attempt)
	c.follow(nil)
	c.requireNoHookTwice(t, attempt)
	if deployment.Status != "succeeded" {
		c.requireAbsent(t, before, deployment)
		attempt = c.nextAttempt(t)
		deployment = c.Install(t, attempt.request)
	}
	c.requireInstalled(t, attempt, deployment)
	for path, want := range c.kept {
		if got := c.page(t, path); got != want {
			t.Fatalf("%s shows %q, and showed %q before", path, got, want)
		}
	}
	shared := world.Docker(t, "network", "ls", "--quiet", "--filter", "label=shc.role=shared", "--filter", "label=shc.instance="+c.Instance(t))
	if len(strings.Fields(shared)) != 1 {
		t.Fatalf("the environment's shared networks are %q", shared)
	}
	c.Uninstall(t, stackName, c.kept == nil)
}
