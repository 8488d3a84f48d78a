package chaos

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

// A check that cannot fail would let every run pass.
func TestEachCheckNoticesItsDamage(t *testing.T) {
	world.OneIn(t, 8)
	r := newRig(t, "sqlite", drawPlan(1, 0).slots, world.NoHealing, "--sweep-interval=1h")
	s := r.stacks[slices.IndexFunc(r.stacks, func(s *stack) bool { return slices.Equal(s.nodes, nodes[:1]) })]
	r.play([]operation{{number: 1, slot: slices.Index(r.stacks, s), verb: install, replicas: 1}})
	if err := r.write(t.Context(), s, "local", "last"); err != nil {
		t.Fatal(err)
	}
	if r.requireAgreement(); t.Failed() {
		return
	}
	sql := func(statement string) func() { return func() { r.server.Query(t, statement) } }
	docker := func(args ...string) func() { return func() { world.Docker(t, args...) } }
	write := func(path, text string) func() {
		return func() {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	web, volume := expect.Container(t, r.server.In(s.tenant, ""), s.name, "web"), world.VolumePath(r.rows("volumes WHERE name = 'data'", "engine_name")[0])
	unproved := maps.Clone(checks)
	for _, d := range []struct {
		check, words string
		damage       func()
	}{
		{"deployments", "stuck", sql("UPDATE deployments SET rollback = 'stuck'")},
		{"quotas", "missing: " + s.String() + " 40", sql("UPDATE reservations SET cpu = cpu + 1")},
		{"secrets", "extra:   data/gone", sql("INSERT INTO secrets VALUES ('data/gone', 'old', 'x')")},
		{"secrets", "has the password", func() { s.password = "another" }},
		{"routes", "the gateways' tables", write(filepath.Join(r.server.DataDir, "gateway", "routes.json"), "{}")},
		{"values", "has lost", write(filepath.Join(volume, "values"), "")},
		{"values", "two writers", write(filepath.Join(volume, "lock.clash"), "")},
		{"ledgers", "jobs", write(filepath.Join(s.ledger, "jobs"), "inside\ninside\n")},
		{"objects", "extra:   local stray", docker("volume", "create", "--label", "shc.stack=gone", "stray")},
		{"replicas", "has the hash", func() { s.hashes["web 10"] = "another" }},
		{"replicas", "web 1 r exited", docker("stop", web)},
		{"pages", "web." + s.name, func() {}},
		{"stacks", "running 2", sql("UPDATE stacks SET revision = 2")},
	} {
		d.damage()
		if err := checks[d.check](r); err == nil || !strings.Contains(err.Error(), d.words) {
			t.Errorf("the check of %s should say %q, and says: %v", d.check, d.words, err)
		}
		delete(unproved, d.check)
	}
	world.Docker(t, "volume", "rm", "stray")
	expect.Equal(t, "the number of checks with no damage", len(unproved), 0)
	if s.requireSigned("jobs", []string{"inside"}, false) == nil || s.requireSigned("jobs", []string{"inside"}, true) == nil {
		t.Error("a job that ran twice, or not at all, has passed")
	}
	if r.stacks[0].requireOwn(r.stacks[1].who(s.live(), "web")) == nil {
		t.Error("another tenant's page has passed")
	}
}
