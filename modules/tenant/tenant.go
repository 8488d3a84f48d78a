// Package tenant knows which tenants and environments exist, and what the operator has allowed each tenant.
package tenant

import (
	"cmp"
	"errors"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Each environment takes a /22 and an interface of the gateway.
const maxEnvironments = 50

// Tenant owns environments.
type Tenant struct {
	Name string `gorm:"primaryKey"`
	// CreatedAt is nil for those that an installation starts with.
	CreatedAt *time.Time
	Removing  bool
}

// Environment holds stacks.
type Environment struct {
	Tenant string `gorm:"primaryKey"`
	Name   string `gorm:"primaryKey"`
	// Removing keeps anything new out while what the environment had is being cleared away.
	Removing bool
}

// Scope names the environment.
func (e Environment) Scope() spec.Scope { return spec.Scope{Tenant: e.Tenant, Environment: e.Name} }

// Absent is the answer for a tenant or environment that does not exist, and for one that the caller may not see.
func Absent(scope spec.Scope) error {
	if scope.Environment == "" {
		return errs.NotFound.Newf("there is no tenant %.60q", scope.Tenant).Hint("list them with: shc tenant list")
	}
	return errs.NotFound.Newf("there is no environment %.90q", scope.Path()).Hint("check --tenant and --env")
}

func rowOf(query *gorm.DB, scope spec.Scope) *gorm.DB {
	if scope.Environment == "" {
		return query.Model(&Tenant{}).Where("name = ?", scope.Tenant)
	}
	return query.Model(&Environment{}).Where("tenant = ? AND name = ?", scope.Tenant, scope.Environment)
}

func isRemoving(query *gorm.DB, scope spec.Scope) (bool, error) {
	var removing []bool
	if spec.CheckName("tenant", scope.Tenant) != nil || scope.Environment != "" && spec.CheckName("environment", scope.Environment) != nil {
		return false, Absent(scope)
	}
	if err := rowOf(query, scope).Pluck("removing", &removing).Error; err != nil || len(removing) == 0 {
		return false, cmp.Or(err, Absent(scope))
	}
	return removing[0], nil
}

// Require fails unless the tenant or environment exists.
func Require(query *gorm.DB, scope spec.Scope) error {
	_, err := isRemoving(query, scope)
	return err
}

func lock(tx *gorm.DB, tenant string) error {
	return tx.Exec("UPDATE tenants SET removing = removing WHERE name = ?", tenant).Error
}

// Lock makes the tenant's other changes wait for this transaction, and refuses a scope that is being removed.
func Lock(tx *gorm.DB, scope spec.Scope) error {
	if err := lock(tx, scope.Tenant); err != nil {
		return err
	}
	removing, err := isRemoving(tx, scope)
	if removing {
		return errs.Conflict.Newf("%s is being removed", scope.Path()).Hint("if its removal was interrupted, run that again")
	}
	return err
}

// List returns every tenant, by name.
func List(query *gorm.DB) (tenants []Tenant, err error) {
	err = query.Order("name").Find(&tenants).Error
	return tenants, err
}

// Find returns a tenant that exists.
func Find(query *gorm.DB, name string) (found Tenant, err error) {
	err = query.Where("name = ?", name).Take(&found).Error
	return found, err
}

// Environments returns those under scope, by name.
func Environments(query *gorm.DB, scope spec.Scope) (environments []Environment, err error) {
	err = environmentsUnder(query, scope).Order("name").Find(&environments).Error
	return environments, err
}

func environmentsUnder(query *gorm.DB, scope spec.Scope) *gorm.DB {
	if scope.Environment == "" {
		return query.Model(&Environment{}).Where("tenant = ?", scope.Tenant)
	}
	return rowOf(query, scope)
}

// Create makes a tenant with its first environment.
func Create(tx *gorm.DB, name string) error {
	if err := spec.CheckName("tenant", name); err != nil {
		return err
	}
	if err := tx.Create(&Tenant{Name: name}).Error; errors.Is(err, gorm.ErrDuplicatedKey) {
		return errs.Conflict.Newf("tenant %s already exists", name).Hint("choose another name")
	} else if err != nil {
		return err
	}
	return tx.Create(&Environment{Tenant: name, Name: spec.DefaultScope().Environment}).Error
}

// CreateEnvironment adds one to a tenant.
func CreateEnvironment(tx *gorm.DB, scope spec.Scope) error {
	if err := cmp.Or(spec.CheckName("environment", scope.Environment), Lock(tx, scope.Whole())); err != nil {
		return err
	}
	existing, err := Environments(tx, scope.Whole())
	if err != nil {
		return err
	} else if len(existing) >= maxEnvironments {
		return errs.TooLarge.Newf("tenant %s has %d environments, and may have no more", scope.Tenant, maxEnvironments)
	}
	if err = tx.Create(&Environment{Tenant: scope.Tenant, Name: scope.Environment}).Error; errors.Is(err, gorm.ErrDuplicatedKey) {
		return errs.Conflict.Newf("environment %s already exists", scope.Path()).Hint("choose another name")
	}
	return err
}

// BeginRemoval takes the tenant's lock, and closes the scope to anything new. It may be repeated.
func BeginRemoval(tx *gorm.DB, scope spec.Scope) error {
	if scope.Holds(spec.SystemScope()) || scope.Holds(spec.DefaultScope()) {
		return errs.Conflict.Newf("%s is part of every installation, and cannot be removed", scope.Path()).Hint("uninstall its stacks, and leave it empty")
	}
	return cmp.Or(lock(tx, scope.Tenant), Require(tx, scope),
		rowOf(tx, scope).Update("removing", true).Error, environmentsUnder(tx, scope).Update("removing", true).Error)
}

// Delete removes the row of an environment that has been cleared, or of a tenant that has no environments.
func Delete(tx *gorm.DB, scope spec.Scope) error {
	if scope.Environment == "" {
		return rowOf(tx, scope).Delete(&Tenant{}).Error
	}
	return rowOf(tx, scope).Delete(&Environment{}).Error
}
