// Package tenant knows which tenants and environments exist.
package tenant

import (
	"context"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Directory reads the tenants and environments tables.
type Directory struct{ db *db.DB }

// New makes a Directory.
func New(database *db.DB) *Directory { return &Directory{database} }

// Require fails unless the environment exists.
func (d *Directory) Require(ctx context.Context, scope spec.Scope) error {
	var found int64
	err := d.db.Read(ctx).Table("environments").Where("tenant = ? AND name = ?", scope.Tenant, scope.Environment).Count(&found).Error
	if err == nil && found == 0 {
		return Absent(scope)
	}
	return err
}

// Absent is the answer for an environment that does not exist, and for one that the caller may not see.
func Absent(scope spec.Scope) error {
	return errs.NotFound.Newf("there is no environment %.90q", scope.Path()).Hint("check --tenant and --env")
}
