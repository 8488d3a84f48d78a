package world

import (
	"bytes"
	"crypto/rand"
	"debug/elf"
	"os"
)

// Rebuild puts a new file in a program's place that differs only in its build id, by which shc tells one build from another.
// It saves the seconds that linking takes.
func Rebuild(t T, from, to string) {
	t.Helper()
	content, err := os.ReadFile(from)
	must(t, err)
	binary, err := elf.NewFile(bytes.NewReader(content))
	must(t, err)
	const noteHeader = 16
	copy(content[binary.Section(".note.go.buildid").Offset+noteHeader:], rand.Text()[:16])
	must(t, os.WriteFile(to+".new", content, 0o755))
	must(t, os.Rename(to+".new", to))
}
