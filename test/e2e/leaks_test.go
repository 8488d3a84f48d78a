package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"shc/test/world"
)

func runOnNode(t *testing.T, program string, args ...string) string {
	t.Helper()
	result := world.Run(exec.Command(program, args...))
	if result.Code != 0 {
		t.Fatalf("%s %v: %s", program, args, result)
	}
	return result.Stdout
}

// databaseText is a dump of PostgreSQL, or SQLite's files with their free pages and their journal.
func databaseText(t *testing.T, server *world.Server) string {
	t.Helper()
	if server.Postgres != "" {
		return runOnNode(t, "pg_dump", server.Postgres)
	}
	return filesText(t, server.DataDir, "shc.db*")
}

// filesText joins the files under dir whose names match.
func filesText(t *testing.T, dir, pattern string) string {
	t.Helper()
	var text strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if matches, _ := filepath.Match(pattern, filepath.Base(path)); err == nil && matches && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			text.Write(content)
		}
		return err
	})
	if err != nil || text.Len() == 0 {
		t.Fatalf("found no %s in %s: %v", pattern, dir, err)
	}
	return text.String()
}

// requireAbsent also looks for each secret in hex, and in base64 at each of its three offsets.
func requireAbsent(t *testing.T, where, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		forms := []string{secret, hex.EncodeToString([]byte(secret))}
		for skip := range 3 {
			part := secret[skip:]
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])))
		}
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("%s holds %q: %q", where, secret, text[max(0, at-80):min(len(text), at+80)])
			}
		}
	}
}
