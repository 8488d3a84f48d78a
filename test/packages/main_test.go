// Package packages tests shc as it is shipped: the .deb under systemd, a build from a clone, the production set-up, and doctor.
package packages

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"shc/test/world"
)

const builderVar = "SHC_TEST_BUILDER"

// builder is whoever started the tests. The world is root's, and root must not write into that user's caches.
type builder struct {
	syscall.Credential
	Env []string
}

func TestMain(m *testing.M) {
	if os.Getenv(builderVar) == "" {
		b := builder{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid()), Env: []string{"GOPROXY=off"}}
		for _, entry := range os.Environ() {
			if strings.HasPrefix(entry, "GO") && !strings.HasPrefix(entry, "GOPROXY=") || strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "PATH=") {
				b.Env = append(b.Env, entry)
			}
		}
		encoded, _ := json.Marshal(b) // plain data always encodes
		if err := os.Setenv(builderVar, string(encoded)); err != nil {
			log.Fatal(err)
		}
		// No module can be fetched in the world.
		if result := world.Run(exec.Command("go", "list", "-deps", "shc/deploy/manpages")); result.Code != 0 {
			log.Fatal(result)
		}
	}
	world.Main(m)
}

// build runs a script as the builder, with $1 the checkout and $2 a new folder, which it returns.
func build(t *testing.T, script string) (dir string) {
	t.Helper()
	var b builder
	check(t, json.Unmarshal([]byte(os.Getenv(builderVar)), &b))
	checkout, err := filepath.Abs("../..")
	check(t, err)
	dir = world.Folder(t, "build", nil)
	check(t, os.Chown(dir, int(b.Uid), int(b.Gid)))
	cmd := exec.Command("bash", "-ec", script, "bash", checkout, dir)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, b.Env, &syscall.SysProcAttr{Credential: &b.Credential}
	output(t, cmd)
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := world.Run(cmd)
	if result.Code != 0 {
		t.Fatalf("%s: %s", cmd, result)
	}
	return strings.TrimSpace(result.Stdout)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(content), 0o600))
}
