package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A dump is JSON values: a heading for each table, then an array for each of its rows. That is a stored format.
type heading struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Kinds   []string `json:"kinds"`
}

// kinds has, for the types of both databases, the name under which a dump knows each.
var kinds = map[string]string{
	"TEXT": "text", "BYTEA": "bytes", "TIMESTAMP": "time", "BOOLEAN": "bool", "BOOL": "bool",
	"INTEGER": "int", "BIGINT": "int", "INT4": "int", "INT8": "int", "DOUBLE PRECISION": "float", "FLOAT8": "float",
}

// Version is that of the schema.
func (d *DB) Version(ctx context.Context) (version int64, err error) {
	err = d.Read(ctx).Raw("SELECT MAX(version_id) FROM goose_db_version").Scan(&version).Error
	return version, err
}

// Dump writes every table but those named, as they all were at one moment, and holds up no writer. begun is called just after that moment.
func (d *DB) Dump(ctx context.Context, to io.Writer, begun func() error, except ...string) error {
	pool, err := d.orm.DB()
	if err != nil {
		return err
	}
	tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	tables, err := d.tables(ctx, tx, except)
	if err == nil {
		err = begun()
	}
	for i := 0; i < len(tables) && err == nil; i++ {
		if err = dumpTable(ctx, tx, tables[i], json.NewEncoder(to)); err != nil {
			err = fmt.Errorf("copy table %s: %w", tables[i], err)
		}
	}
	return err
}

// tables returns the migrations' tables, each after those that it refers to.
func (d *DB) tables(ctx context.Context, tx *sql.Tx, except []string) (ordered []string, _ error) {
	query := `SELECT t.relname, COALESCE(p.relname, '') FROM pg_class t
		LEFT JOIN pg_constraint c ON c.conrelid = t.oid AND c.contype = 'f' LEFT JOIN pg_class p ON p.oid = c.confrelid
		WHERE t.relkind = 'r' AND t.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) ORDER BY 1`
	if d.writer != nil {
		query = `SELECT t.name, COALESCE(k."table", '') FROM sqlite_master t LEFT JOIN pragma_foreign_key_list(t.name) k
			WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY 1`
	}
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var names []string
	parents := map[string][]string{}
	for rows.Next() {
		var name, parent string
		if err := rows.Scan(&name, &parent); err != nil {
			return nil, err
		}
		names, parents[name] = append(names, name), append(parents[name], parent)
	}
	seen := slices.Concat(except, ownTables, []string{""})
	var visit func(names []string)
	visit = func(names []string) {
		for _, name := range names {
			if !slices.Contains(seen, name) {
				seen = append(seen, name)
				visit(parents[name])
				ordered = append(ordered, name)
			}
		}
	}
	visit(names)
	return ordered, rows.Err()
}

// ownTables describe the database, and not what is in it.
var ownTables = []string{"goose_db_version"}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func dumpTable(ctx context.Context, tx *sql.Tx, table string, out *json.Encoder) error {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+quoted(table)) //nolint:gosec // the name is quoted
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	head := heading{Table: table}
	for _, column := range columns {
		head.Columns, head.Kinds = append(head.Columns, column.Name()), append(head.Kinds, kinds[column.DatabaseTypeName()])
	}
	cells, err := head.cells()
	if err == nil {
		err = out.Encode(head)
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(cells...); err == nil {
			err = out.Encode(cells)
		}
	}
	if err != nil {
		return err
	}
	return rows.Err()
}
