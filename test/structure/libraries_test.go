package structure

import (
	"slices"
	"testing"
)

var (
	dockerSDK = []string{"github.com/docker/docker", "github.com/moby/moby"}
	drivers   = []string{"gorm.io/driver", "github.com/glebarez", "github.com/jackc", "github.com/lib/pq", "github.com/mattn/go-sqlite3", "modernc.org/sqlite"}
	gorm      = []string{"gorm.io"}
)

func TestLibrariesStayBehindTheirModules(t *testing.T) {
	owners := map[string][]string{"platform/docker": dockerSDK, "platform/db": drivers}
	for name, imports := range readGraph(t) {
		for owner, libraries := range owners {
			for _, imported := range imports {
				if under(imported, libraries) && moduleOf(name) != owner {
					t.Errorf("%s imports %s, which only %s may", name, imported, owner)
				}
			}
		}
	}
}

// These run where there is no database and no engine.
func TestClientsAndPlannersReachNeitherGORMNorDocker(t *testing.T) {
	packages, light := readGraph(t), slices.Concat(tiers[0], tiers[1], []string{"cli", "gateway", "firewall"})
	for name := range packages {
		for _, imported := range packages.reach(name) {
			if slices.Contains(light, moduleOf(name)) && under(imported, slices.Concat(gorm, dockerSDK)) {
				t.Errorf("%s depends on %s", name, imported)
			}
		}
	}
}

func TestTierOneDoesNoIO(t *testing.T) {
	inputOutput := []string{"os", "net", "syscall", "io/ioutil", "database", "golang.org/x/sys", modulePrefix + "client", modulePrefix + "platform/disk"}
	onlyParsers := []string{"net/netip", "net/url"}
	for name, imports := range readGraph(t) {
		for _, imported := range imports {
			if slices.Contains(tiers[1], moduleOf(name)) && under(imported, inputOutput) && !under(imported, onlyParsers) {
				t.Errorf("%s imports %s, but tier 1 does no I/O", name, imported)
			}
		}
	}
}
