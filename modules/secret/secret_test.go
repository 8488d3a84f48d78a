package secret_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"shc/migrations"
	"shc/modules/platform/db"
	"shc/modules/secret"
)

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSecretsOpenOnlyWithTheirKeyAndForTheirOwner(t *testing.T) {
	ctx, keyPath := t.Context(), filepath.Join(t.TempDir(), "key")
	database := must(db.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"), migrations.Files))
	defer database.Close()
	open := func() (*secret.Sealer, error) {
		return secret.OpenSealer(ctx, database, must(secret.OpenEmbedded(ctx, database, keyPath)))
	}
	sealed := must(open()).Seal("stack a", []byte("password"))

	again := must(open())
	if plain := string(must(again.Open("stack a", sealed))); plain != "password" {
		t.Errorf("after a restart it reads %q", plain)
	}
	if plain, err := again.Open("stack b", sealed); err == nil {
		t.Errorf("another owner read %q", plain)
	}

	if err := os.WriteFile(keyPath, []byte(must(age.GenerateHybridIdentity()).String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := open(); err == nil || errors.Is(err, secret.ErrAbsent) || !strings.Contains(err.Error(), "does not open") {
		t.Errorf("the wrong key gave %v", err)
	}
}
