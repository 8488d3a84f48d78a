package world

import (
	"os"
	"path/filepath"
	"slices"
)

// KeepLogs copies the logs of the engines, servers and agents into a folder that outlives the world.
func KeepLogs(t T) (dir string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "shc-logs-")
	must(t, err)
	must(t, os.Chmod(dir, 0o755))
	daemons, _ := filepath.Glob(home("*.log"))
	programs, _ := filepath.Glob(home("folder-*", "*.log"))
	for _, path := range slices.Concat(daemons, programs) {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path)), text, 0o644))
	}
	return dir
}
