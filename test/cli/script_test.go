// Package cli tests the command line as its users run it, against a real server and engine.
package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// Each script has a server of its own.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	testscript.RunT(serial{t}, testscript.Params{
		Files: scripts, Setup: serve, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "keep": keep},
	})
}

func serve(env *testscript.Env) error {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(env.T().(serial).T)
	env.Setenv("PATH", filepath.Dir(world.Program("shc"))+":"+os.Getenv("PATH"))
	env.Setenv("SHC_DATA_DIR", server.DataDir)
	env.Setenv("URL", server.URL)
	env.Setenv("TOKEN", server.Token)
	env.Setenv("FREE_PORT", strconv.Itoa(world.Port()))
	env.Setenv("OTHER_PORT", strconv.Itoa(world.Port()))
	env.Setenv("DOCKER_HOST", os.Getenv("DOCKER_HOST"))
	return nil
}

// serial runs one script at a time, since the servers share an engine.
type serial struct{ *testing.T }

func (serial) Parallel()     {}
func (serial) Verbose() bool { return testing.Verbose() }
func (s serial) Run(name string, script func(testscript.T)) {
	s.T.Run(name, func(t *testing.T) { script(serial{t}) })
}

// exits CODE PROGRAM ARG... runs a program that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}

// keep NAME puts the last command's output in a variable.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}
