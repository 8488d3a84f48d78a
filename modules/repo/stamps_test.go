package repo

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAStampIsNotTrustedWithinATickOfTheClock(t *testing.T) {
	// File systems with whole seconds may round up.
	second := unix.Timespec{Sec: time.Now().Unix() + 1}
	if !(stamp{changed: second}).recent() || (stamp{changed: unix.Timespec{Sec: second.Sec - 60}}).recent() {
		t.Error("only the stamp of the present second is recent")
	}
}

func TestAFileThatWasLookedForCountsWhenItAppears(t *testing.T) {
	dir, taken := t.TempDir(), stamps{}
	if _, err := fs.Stat(stamping{os.DirFS(dir), dir, taken}, "app.yaml"); err == nil || !taken.hold() {
		t.Fatalf("the file is absent, and that has not changed: %v, %v", err, taken)
	}
	if err := os.WriteFile(filepath.Join(dir, "app.yaml"), nil, 0o600); err != nil || taken.hold() {
		t.Errorf("the new file was not noticed: %v", err)
	}
}
