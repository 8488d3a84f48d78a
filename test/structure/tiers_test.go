package structure

import (
	"slices"
	"strings"
	"testing"
)

var platform = []string{"platform/batch", "platform/control", "platform/crate", "platform/depot", "platform/db", "platform/disk", "platform/dial", "platform/docker", "platform/errs", "platform/feed", "platform/idle", "platform/input", "platform/limit", "platform/link", "platform/steps", "platform/yamlout"}

// tiers lists the modules from tier 0 up, with the places kept for those to come.
var tiers = [][]string{
	0: {"bundle", "spec", "wire", "client"},
	1: {"manifest", "importer", "policy", "placement", "plan", "narrate"},
	2: {"stack", "repo", "quota", "storage", "network", "secret", "node", "tenant", "auth", "audit", "lint", "notify", "metrics"},
	3: {"action", "runtime", "ingress", "zone", "build", "project", "sso"},
	4: {"certificate", "job", "integration"},
	5: {"app"},
	6: {"backup", "doctor", "gitpush", "heal"},
	7: {"api", "console", "mcp"},
	8: {"cli", "server", "agent", "gateway", "firewall", "toolbox"},
}

const programTier = 8

type edge struct{ from, to string }

// exceptions are the only imports between modules that do not lead to a lower tier.
var exceptions = map[edge]string{
	{"platform/input", "platform/errs"}:   "faults in a file are reported as findings",
	{"platform/steps", "platform/db"}:     "the journal is kept in the database",
	{"platform/steps", "platform/errs"}:   "a step's failure is stored with its code",
	{"platform/steps", "platform/limit"}:  "each tenant's runs wait in a line",
	{"platform/control", "platform/disk"}: "the last configuration is kept in a file",
	{"platform/disk", "platform/errs"}:    "a disk below the floor is a refusal with a code",
	{"manifest", "importer"}:              "a scan finds templates among a repo's apps",
	{"policy", "manifest"}:                "it judges what that has loaded",
	{"plan", "placement"}:                 "a rollout counts the room for its extra replicas",
	{"client", "bundle"}:                  "an exported app comes as one",
	{"client", "spec"}:                    "calls are made within a scope",
	{"client", "wire"}:                    "it sends and receives the API's types",
}

// tierOf puts platform below tier 0.
func tierOf(module string) (tier int, known bool) {
	tier = slices.IndexFunc(tiers, func(modules []string) bool { return slices.Contains(modules, module) })
	return tier, tier >= 0 || slices.Contains(platform, module)
}

func (g graph) edges() map[edge]bool {
	edges := map[edge]bool{}
	for name, imports := range g {
		for _, imported := range imports {
			if inner, ours := strings.CutPrefix(imported, modulePrefix); ours && moduleOf(inner) != moduleOf(name) {
				edges[edge{moduleOf(name), moduleOf(inner)}] = true
			}
		}
	}
	return edges
}

func (e edge) descends() bool {
	from, _ := tierOf(e.from)
	to, _ := tierOf(e.to)
	return to < from
}

func TestEveryModuleHasATier(t *testing.T) {
	for name := range readGraph(t) {
		if _, known := tierOf(moduleOf(name)); !known {
			t.Errorf("modules/%s is in no tier", name)
		}
	}
}

func TestModulesImportOnlyLowerTiers(t *testing.T) {
	for e := range readGraph(t).edges() {
		if !e.descends() && exceptions[e] == "" {
			t.Errorf("%s imports %s, which is not in a lower tier", e.from, e.to)
		}
	}
}

func TestEveryExceptionIsNeeded(t *testing.T) {
	edges := readGraph(t).edges()
	for e := range exceptions {
		if !edges[e] || e.descends() {
			t.Errorf("%s needs no exception to import %s", e.from, e.to)
		}
	}
}

// apps and migrations are data, which a program hands to the modules that read it.
func TestOnlyProgramsImportFromOutsideModules(t *testing.T) {
	for name, imports := range readGraph(t) {
		tier, _ := tierOf(moduleOf(name))
		for _, imported := range imports {
			outside := strings.HasPrefix(imported, "shc/") && !strings.HasPrefix(imported, modulePrefix)
			if outside && (tier != programTier || !under(imported, []string{"shc/apps", "shc/migrations"})) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
