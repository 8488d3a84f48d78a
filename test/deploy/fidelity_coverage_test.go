package deploy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/modules/platform/input"
	"shc/modules/policy"
)

// notCompared has the fields that count and that no project sets. Each stands for those below it too.
var notCompared = map[string]string{
	"services.*.privileged": "an engine that is itself in a container may lack some capabilities, and then cannot start it",
	"services.*.gpus":       "needs a GPU",
	"services.*.deploy.resources.reservations.devices": "needs a GPU",
	"services.*.storage_opt":                           "needs XFS with project quotas",
	"services.*.healthcheck.start_interval":            "needs Engine 25",
	"services.*.volumes.volume.subpath":                "needs Engine 26",
	"services.*.networks.*.use_service_name_alias":     "is newer than Compose 5.5.1",
	"services.*.build.dockerfile_inline":               "cannot go with dockerfile, and a second build would only add seconds",
	"networks.*.external":                              "would have the two in different networks by design",
}

func TestTheComparedProjectsSetEveryFieldThatCounts(t *testing.T) {
	fields, err := policy.Fields()
	if err != nil {
		t.Fatal(err)
	}
	var roots []*input.Node
	for name, content := range projectFiles(t) {
		if ext := filepath.Ext(name); ext == ".yaml" || ext == ".yml" {
			root, faults := input.YAML(name, []byte(content))
			if roots = append(roots, root); faults != nil {
				t.Fatal(faults)
			}
		}
	}
	excused := map[string]bool{}
	for _, field := range fields {
		name, excuse := strings.Join(field.Path, "."), ""
		for outer := range notCompared {
			if strings.HasPrefix(name+".", outer+".") {
				excuse, excused[outer] = outer, true
			}
		}
		if set := slices.ContainsFunc(roots, func(root *input.Node) bool { return sets(root, field.Path) }); field.Counts() && set == (excuse != "") {
			t.Errorf("%s must either be set by a project or be in notCompared; set: %t", name, set)
		}
	}
	if len(excused) != len(notCompared) {
		t.Errorf("of notCompared, only these are fields: %v", excused)
	}
}

func sets(n *input.Node, path []string) bool {
	return len(path) == 0 || slices.ContainsFunc(n.Items, func(item *input.Node) bool {
		if n.Kind == input.List {
			return sets(item, path)
		}
		return (path[0] == "*" || path[0] == item.Key) && sets(item, path[1:])
	})
}
