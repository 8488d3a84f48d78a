// Package migrations holds the schema. The same SQL runs on SQLite and PostgreSQL.
package migrations

import "embed"

// Files are the migrations, in goose's format. A released one never changes.
//
//go:embed *.sql
var Files embed.FS
