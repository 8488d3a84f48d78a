// Package world gives tests a real engine, PostgreSQL and a registry, in namespaces with no route out.
// Whatever runs there ends when the test program does.
package world

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// dirVar is set inside the namespaces, to the folder that holds the programs and all state.
const dirVar = "SHC_TEST_WORLD"

// T is the part of testing.T that the world needs, so that the benchmark can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// Main is the TestMain of a package whose tests all need an engine. -short leaves the package out.
func Main(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	Enter(m.Run)
}

// Enter builds shc, starts this program again as root in new namespaces, and there starts an
// engine and calls run. It exits with run's result.
func Enter(run func() int) {
	var err error
	code := 1
	if os.Getenv(dirVar) == "" {
		code, err = runInside()
	} else if err = startEngine(); err == nil {
		code, err = withRaceReports(run)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot set up the test world (`make test` installs what it needs):", err)
	}
	os.Exit(code)
}

func home(names ...string) string {
	return filepath.Join(append([]string{os.Getenv(dirVar)}, names...)...)
}

// Program returns the path of shc, shc-faulty or testapp.
func Program(name string) string { return home("bin", name) }

func runInside() (code int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 1, err
	}
	dir, err := os.MkdirTemp("", "shc-world-")
	if err != nil {
		return 1, err
	}
	defer func() { err = errors.Join(err, tidy(dir)) }()
	if err := errors.Join(os.Chmod(dir, 0o755), buildPrograms(filepath.Join(dir, "bin"))); err != nil {
		return 1, err
	}
	settings := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !strings.HasPrefix(entry, "SHC_TEST_") && !strings.HasPrefix(entry, "GOGC=") // sudo would drop them
	})
	// The shell is process 1 there: it reaps orphans, and its end kills the engine and every container.
	inside := asRoot(slices.Concat([]string{"env"}, settings, []string{
		dirVar + "=" + dir, "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin",
		"unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child",
		"sh", "-c", `"$@"; exit $?`, "sh", self,
	}, os.Args[1:])...)
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	if err := inside.Run(); inside.ProcessState == nil {
		return 1, err
	}
	return inside.ProcessState.ExitCode(), nil
}

func asRoot(args ...string) *exec.Cmd {
	if os.Geteuid() != 0 {
		args = append([]string{"sudo"}, args...)
	}
	return exec.Command(args[0], args[1:]...)
}

// tidy removes the world's folder, and its control groups, which no namespace takes with it.
func tidy(dir string) error {
	v1, _ := filepath.Glob("/sys/fs/cgroup/*/" + filepath.Base(dir))
	var groups []string
	for _, top := range append(v1, "/sys/fs/cgroup/"+filepath.Base(dir)) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return nil
		})
	}
	slices.Reverse(groups)
	_ = asRoot(append([]string{"rmdir"}, groups...)...).Run() // several paths may lead to one group
	return asRoot("rm", "-rf", dir).Run()
}
