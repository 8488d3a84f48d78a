package world

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// buildPrograms copies shc and test/cmd's programs into dir. They are kept in the checkout's bin/test,
// where go build leaves alone those that are current, so that all packages share one link.
func buildPrograms(dir string) error {
	goMod, err := output(exec.Command("go", "env", "GOMOD"))
	if err != nil {
		return err
	}
	kept := filepath.Join(filepath.Dir(goMod), "bin", "test")
	if err := os.MkdirAll(kept, 0o755); err != nil {
		return err
	}
	lock, err := os.Open(kept)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-ldflags=-s", "-o", kept+"/", "shc/cmd/shc", "shc/test/cmd/...")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(kept)); err != nil || !Race {
		return err
	}
	return buildRaced(kept, dir)
}
