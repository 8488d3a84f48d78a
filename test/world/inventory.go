package world

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shc/modules/wire"
)

// Inventory lists all that stacks have on the engine, in the database, on disk and at the gateway.
// It leaves out what outlives them by design: deployments, audit events, bundles, images, the
// gateway and the environments' shared networks.
type Inventory []string

var stackRows = []string{
	"SELECT 'row stack ' || name || ' ' || status FROM stacks",
	"SELECT 'row revision ' || stack_id FROM revisions",
	"SELECT 'row reservation ' || stack_id FROM reservations",
	"SELECT 'row room ' || swarm_id || ' ' || memory FROM swarm_room",
	"SELECT 'row host ' || name FROM hosts",
	"SELECT 'row port ' || number FROM ports",
	"SELECT 'row subnet ' || network FROM subnets WHERE stack_id IS NOT NULL",
	"SELECT 'row address ' || service FROM places",
	"SELECT 'row record ' || host FROM dns_records",
	"SELECT 'row data ' || name || ' ' || id || ' ' || secrets_key FROM data_records",
	"SELECT 'row link ' || consumer || ' ' || provider || CASE WHEN connected THEN '' ELSE ' kept' END FROM links",
	"SELECT 'row schedule ' || job FROM schedules",
	"SELECT 'row files ' || engine_name FROM written_files",
	"SELECT 'row volume ' || name || ' ' || deployment || ' ' || COALESCE(length(written), 0) FROM volumes",
	"SELECT 'row secret ' || namespace || '/' || name FROM secrets WHERE namespace <> 'system'",
	"SELECT 'row lock ' || id FROM deployments WHERE lock_key IS NOT NULL",
}

// Inventory looks behind the server's back.
func (s *Server) Inventory(t T) Inventory {
	t.Helper()
	found := s.Query(t, strings.Join(stackRows, " UNION ALL "))
	ours := "label=shc.instance=" + s.Instance(t)
	for kind, list := range map[string][]string{
		"container": {"ps", "--all", "--format", "{{.Names}}", "--filter", "is-task=false"},
		"task":      {"ps", "--format", "{{.Names}}", "--filter", "is-task=true"},
		"network":   {"network", "ls", "--format", "{{.Name}}"},
		"volume":    {"volume", "ls", "--format", "{{.Name}}"},
	} {
		for name := range strings.FieldsSeq(Docker(t, append(list, "--filter", ours, "--filter", "label=shc.stack")...)) {
			if found = append(found, kind+" "+name); kind == "volume" {
				found = append(found, filesUnder(t, VolumePath(name))...)
			}
		}
	}
	found = append(found, clusterInventory(t, ours)...)
	// An image's VOLUME would leave one with no labels at all.
	for name := range strings.FieldsSeq(Docker(t, "volume", "ls", "--quiet", "--filter", "name=^[0-9a-f]{64}$")) {
		found = append(found, "anonymous volume "+name)
	}
	dirs, _ := filepath.Glob(filepath.Join(s.DataDir, "stacks", "*", "*", "*"))
	for _, dir := range dirs {
		found = append(found, "directory "+dir)
	}
	if routes, _ := os.ReadFile(filepath.Join(s.DataDir, "gateway", "routes.json")); strings.Contains(string(routes), "host") {
		found = append(found, "routes "+string(routes))
	}
	slices.Sort(found)
	return found
}

// VolumePath is where the engine keeps a volume's files.
func VolumePath(engineName string) string { return home("engine", "volumes", engineName, "_data") }

// VolumePath is where the worker's engine keeps a volume's files.
func (w *Worker) VolumePath(engineName string) string {
	return home(w.Name, "engine", "volumes", engineName, "_data")
}

func filesUnder(t T, dir string) (files []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			files = append(files, fmt.Sprintf("file %s %.4x", path, sha256.Sum256(content)))
		}
		return err
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return files
}

// With returns the entries that start with prefix.
func (i Inventory) With(prefix string) Inventory {
	return slices.DeleteFunc(slices.Clone(i), func(entry string) bool { return !strings.HasPrefix(entry, prefix) })
}

// RequireInventory fails the test unless the server has exactly that. nil is nothing at all.
func (s *Server) RequireInventory(t T, want Inventory) {
	t.Helper()
	if got := s.Inventory(t); !slices.Equal(got, want) {
		t.Fatalf("found:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// Actions returns the steps of a deployment that are not blocks, in the tree's order.
func Actions(deployment wire.Deployment) []wire.Step {
	var actions []wire.Step
	for _, step := range deployment.Steps {
		if len(step.Steps) == 0 {
			actions = append(actions, step)
		}
		actions = append(actions, Actions(wire.Deployment{Steps: step.Steps})...)
	}
	return actions
}

// Step returns the first action whose label starts with prefix.
func Step(t T, deployment wire.Deployment, prefix string) wire.Step {
	t.Helper()
	for _, step := range Actions(deployment) {
		if strings.HasPrefix(step.Label, prefix) {
			return step
		}
	}
	t.Fatalf("deployment %s has no step %q", deployment.ID, prefix)
	return wire.Step{}
}
