package world

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Race says that this is `make test-race`, whose shc has the race detector.
var Race = os.Getenv("SHC_TEST_RACE") != ""

// buildRaced puts such an shc in the place of the one in dir. It is static, like a release.
func buildRaced(kept, dir string) error {
	raced := kept + "-race/shc"
	const plainHashing = "-gcflags=golang.org/x/crypto/blowfish=-race=false" // a login would take seconds, and outlast the limits under test
	build := exec.Command("go", "build", "-race", plainHashing, "-tags=netgo,osusergo", "-ldflags=-linkmode=external -extldflags=-static", "-o", raced, "shc/cmd/shc")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=1"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	_, err := output(exec.Command("cp", raced, dir))
	return err
}

// withRaceReports fails a run in which any process reported a race. cmd/shc/race.go sees to those in containers.
func withRaceReports(run func() int) (code int, err error) {
	if !Race {
		return run(), nil
	}
	// Some servers run as another user.
	err = errors.Join(os.Mkdir(home("races"), 0o755), os.Chmod(home("races"), 0o777), os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+home("races", "race")))
	if err != nil {
		return 1, err
	}
	code = run()
	outside, _ := filepath.Glob(home("races", "race.*"))
	inside, _ := filepath.Glob(home("folder-*", "*", "*", "race.*"))
	for _, path := range slices.Concat(outside, inside) {
		report, _ := os.ReadFile(path) // its name says enough
		fmt.Printf("--- FAIL: shc has a data race, reported in %s:\n%s\n", path, report)
		code = 1
	}
	return code, nil
}
