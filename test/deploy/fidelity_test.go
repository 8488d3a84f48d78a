package deploy

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"shc/test/world"
)

const (
	composeVar = "SHC_TEST_COMPOSE"
	// Each folder here is a project that both Compose and shc can start.
	projects = "testdata/compose"
)

func TestTheEngineGetsWhatComposeWouldGiveIt(t *testing.T) {
	world.OneIn(t, 2)
	compose, err := exec.LookPath(os.Getenv(composeVar))
	if err != nil {
		t.Fatalf("%s must name Compose, as it does under `make test`: %v", composeVar, err)
	}
	server, copies, node := world.Serve(t), world.Folder(t, "projects", projectFiles(t)), world.Folder(t, "node", map[string]string{"made/file": ""})
	folders, _ := filepath.Glob(filepath.Join(copies, "*"))
	world.Derive(t, "shc-test/declaring:1", "mkdir /state",
		`ENTRYPOINT ["env"]`, `CMD ["testapp"]`, "ENV FROM_IMAGE=image", "LABEL from.image=yes", "EXPOSE 8080", "VOLUME /state", "WORKDIR /tmp")

	t.Cleanup(func() { removeComposes(t) })
	want := startAll(t, byCompose, folders, func(folder string) *exec.Cmd {
		up := exec.Command(compose, "--project-directory", folder, "up", "--detach")
		up.Env = append(os.Environ(), "NODE_FOLDER="+node, "DOCKER_BUILDKIT=0")
		return up
	})
	removeComposes(t) // they hold the ports and subnets
	got := startAll(t, byShc, folders, func(folder string) *exec.Cmd {
		args := []string{"install", folder, "--var", "NODE_FOLDER=" + node, "--allow", "host-path:" + node}
		for grant := range strings.FieldsSeq("privileged host-network host-namespaces host-access unconfined driver-options capability:ALL device:/dev") {
			args = append(args, "--allow", grant)
		}
		return server.Command(args...)
	})
	requireOnlyRewrites(t, want, got)
}

func projectFiles(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(projects), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(projects, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// startAll starts the projects side by side. In the report, each subject starts with its project's name.
func startAll(t *testing.T, by maker, folders []string, command func(folder string) *exec.Cmd) report {
	t.Helper()
	var starting sync.WaitGroup
	for _, folder := range folders {
		starting.Go(func() {
			cmd := command(folder)
			if result := world.Run(cmd); result.Code != 0 {
				t.Errorf("%s: %s", cmd, result)
			}
		})
	}
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	all := report{}
	for _, folder := range folders {
		for field, value := range by.observe(t, folder) {
			all[filepath.Base(folder)+"/"+field] = value
		}
	}
	return all
}

// Compose's own `down` removes containers side by side, which can hang engines below 23.
func removeComposes(t *testing.T) {
	t.Helper()
	filter := "--filter=label=" + byCompose.stack
	for id := range strings.FieldsSeq(world.Docker(t, "ps", "-aq", filter)) {
		world.Docker(t, "rm", "-fv", id)
	}
	for _, kind := range []string{"network", "volume"} {
		if ids := strings.Fields(world.Docker(t, kind, "ls", "-q", filter)); len(ids) > 0 {
			world.Docker(t, append([]string{kind, "rm"}, ids...)...)
		}
	}
}

func requireOnlyRewrites(t *testing.T, want, got report) {
	t.Helper()
	allowed, met := allowances(t), map[string]bool{}
	fields := maps.Clone(want)
	maps.Copy(fields, got)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if want[field] == got[field] {
			continue
		}
		difference := field + " | " + cmp.Or(want[field], "-") + " | " + cmp.Or(got[field], "-")
		if at := slices.IndexFunc(allowed, func(a allowance) bool { return a.pattern.MatchString(difference) }); at >= 0 {
			met[allowed[at].line] = true
		} else {
			t.Errorf("no documented rewrite explains: %s", difference)
		}
	}
	for _, a := range allowed {
		if !met[a.line] {
			t.Errorf("this difference is allowed, and no longer occurs: %s", a.line)
		}
	}
}
