// Package auth keeps users and bearer tokens, and says who holds what. It stores only hashes.
package auth

import (
	"slices"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Role is what a token may do. Each may do all that those before it may.
type Role string

// The roles. All but Operator belong to one tenant.
const (
	Viewer   Role = "viewer"
	Deployer Role = "deployer"
	Admin    Role = "admin"
	Operator Role = "operator"
)

func (r Role) rank() int { return slices.Index([]Role{Viewer, Deployer, Admin, Operator}, r) }

// Includes reports whether r may do all that other may. No role includes an unknown one.
func (r Role) Includes(other Role) bool { return other.rank() >= 0 && r.rank() >= other.rank() }

// Rights are a role in a tenant, or in one of its environments. Operators are kept in tenant system.
type Rights struct {
	Role Role
	spec.Scope
}

// OperatorRights reach everything.
func OperatorRights() Rights { return Rights{Operator, spec.SystemScope().Whole()} }

// scraperRights read the installation's metrics, and change nothing.
func scraperRights() Rights { return Rights{Viewer, spec.SystemScope().Whole()} }

// Sees reports whether the holder may know that a tenant or an environment exists.
func (r Rights) Sees(scope spec.Scope) bool {
	return r.Role == Operator || r.Holds(scope) || scope.Holds(r.Scope)
}

// Cover reports whether the holder may do all that other's may.
func (r Rights) Cover(other Rights) bool {
	return r.Role == Operator || r.Role.Includes(other.Role) && r.Holds(other.Scope)
}

// checkIssue refuses rights that make no sense, or that the issuer does not hold.
func (r Rights) checkIssue(wanted Rights) error {
	switch system := spec.SystemScope().Tenant; {
	case wanted.Role.rank() < 0:
		return errs.BadRequest.Newf("there is no role %.40q", wanted.Role).Hint("the roles are viewer, deployer, admin and operator")
	case !r.Cover(wanted):
		return errs.Forbidden.Newf("%s in %s is more than you hold, which is %s in %s", wanted.Role, wanted.Path(), r.Role, r.Path()).
			Hint("ask for no more than that, or have someone who holds it do so")
	case (wanted.Role == Operator || wanted.Tenant == system) && wanted != OperatorRights() && wanted != scraperRights():
		return errs.BadRequest.Newf("operators belong to the whole of tenant %s, and besides them only viewers do", system)
	}
	return nil
}

// Accounts reads and writes the users and access_tokens tables.
type Accounts struct{ db *db.DB }

// New makes Accounts.
func New(database *db.DB) *Accounts { return &Accounts{database} }

// Forget removes the users and tokens that are for only that environment.
func Forget(tx *gorm.DB, scope spec.Scope) error {
	if err := db.Within(tx, scope.Tenant, scope.Environment).Delete(&Token{}).Error; err != nil {
		return err
	}
	return db.Within(tx, scope.Tenant, scope.Environment).Delete(&User{}).Error
}

// How many users, and how many tokens besides logins, a tenant may have.
const maxEach = 1000

func requireRoom(query *gorm.DB, tenant, what string) error {
	var count int64
	if err := query.Where("tenant = ?", tenant).Count(&count).Error; err != nil || count < maxEach {
		return err
	}
	return errs.TooLarge.Newf("tenant %s has %d %s, and may have no more", tenant, maxEach, what)
}
