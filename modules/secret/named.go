package secret

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/spec"
)

// Kind is what a named secret is for.
type Kind string

// The kinds.
const (
	// Shared is a value that an environment's stacks can take as a var.
	Shared Kind = "secret"
	// Registry is a tenant's login, under the registry's name.
	Registry Kind = "registry login"
	// ZoneKey opens a DNS provider, under the zone's name.
	ZoneKey Kind = "key of the zone"
)

const (
	namedNamespace = "named"
	maxNamed       = 1000
)

var sharedName = spec.MustForm(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`, 100)

// Named is a secret that a user has set. The store knows it only by its ID.
type Named struct {
	ID string
	spec.Scope
	Kind  Kind
	Name  string
	SetBy string
	SetAt time.Time
}

// TableName tells GORM where their names are stored.
func (Named) TableName() string { return "named_secrets" }

// Value is what a named secret holds. Only a login has a User.
type Value struct {
	User, Secret string
	// ByOperator is stored with the value, so that the two never disagree.
	ByOperator bool
}

// Shelf reads and writes named secrets. A row is written before its value and deleted after it, so
// the store never holds a value that nobody can find.
type Shelf struct {
	db       *db.DB
	store    Store
	changing *limit.Gate
}

// NewShelf makes a Shelf.
func NewShelf(database *db.DB, store Store) *Shelf { return &Shelf{database, store, limit.NewGate(1)} }

func rowsOf(query *gorm.DB, scope spec.Scope, kind Kind) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment).Model(&Named{}).Where("kind = ?", kind)
}

func (s *Shelf) find(ctx context.Context, scope spec.Scope, kind Kind, name string) (found Named, err error) {
	if kind != Shared || sharedName.MatchString(name) { // PostgreSQL cannot be asked about any text
		err = rowsOf(s.db.Read(ctx), scope, kind).Where("name = ?", name).Limit(1).Find(&found).Error
	}
	if err == nil && found.ID == "" {
		err = errs.NotFound.Newf("%s has no %s %.120q", scope.Path(), kind, name)
	}
	return found, err
}

// List returns the scope's secrets of a kind, by name.
func (s *Shelf) List(ctx context.Context, scope spec.Scope, kind Kind) (rows []Named, err error) {
	err = rowsOf(s.db.Read(ctx), scope, kind).Order("name").Find(&rows).Error
	return rows, err
}

// Get returns a secret's value.
func (s *Shelf) Get(ctx context.Context, scope spec.Scope, kind Kind, name string) (Value, error) {
	row, err := s.find(ctx, scope, kind, name)
	if err != nil {
		return Value{}, err
	}
	values, err := s.store.Get(ctx, namedNamespace, row.ID)
	if errors.Is(err, ErrAbsent) {
		err = errs.Conflict.Newf("the secret store has no value for the %s %s", kind, name).Hint("set it again")
	}
	return Value{values["user"], values["secret"], values["by_operator"] == "true"}, err
}

// Set stores a value. open may refuse a new name, and record runs in the transaction that ends the change.
func (s *Shelf) Set(ctx context.Context, row Named, value Value, open, record func(*gorm.DB) error) error {
	if row.Kind == Shared && !sharedName.MatchString(row.Name) {
		return errs.InvalidName.Newf("a secret's name is up to 100 letters, digits, underscores, dots and dashes")
	}
	leave, err := s.changing.Enter(ctx, row.Tenant)
	if err != nil {
		return err
	}
	defer leave()
	ctx = context.WithoutCancel(ctx)
	old, err := s.find(ctx, row.Scope, row.Kind, row.Name)
	if row.ID, row.SetAt = cmp.Or(old.ID, spec.NewID()), db.Now(); errs.Is(err, errs.NotFound) {
		if err = Check(ctx, s.store); err == nil {
			err = s.db.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(open(tx), insertNamed(tx, row)) })
		}
	}
	if err == nil {
		err = s.store.Put(ctx, namedNamespace, row.ID, map[string]string{"user": value.User, "secret": value.Secret, "by_operator": strconv.FormatBool(value.ByOperator)})
	}
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(tx.Updates(&row).Error, record(tx)) })
}

func insertNamed(tx *gorm.DB, row Named) error {
	var count int64
	if err := rowsOf(tx, row.Scope, row.Kind).Count(&count).Error; err != nil {
		return err
	} else if count >= maxNamed {
		return errs.TooLarge.Newf("%s has %d of those, and may have no more", row.Path(), maxNamed)
	}
	return tx.Create(&row).Error
}

// Remove deletes a secret. record runs in the transaction that ends the change.
func (s *Shelf) Remove(ctx context.Context, scope spec.Scope, kind Kind, name string, record func(*gorm.DB) error) error {
	leave, err := s.changing.Enter(ctx, scope.Tenant)
	if err != nil {
		return err
	}
	defer leave()
	ctx = context.WithoutCancel(ctx)
	row, err := s.find(ctx, scope, kind, name)
	if err == nil {
		err = s.store.Delete(ctx, namedNamespace, row.ID)
	}
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(tx.Delete(&row).Error, record(tx)) })
}

// Clear deletes every secret under a scope that is closed to new ones.
func (s *Shelf) Clear(ctx context.Context, scope spec.Scope) error {
	var rows []Named
	err := db.Under(s.db.Read(ctx), scope.Tenant, scope.Environment).Find(&rows).Error
	for _, row := range rows {
		if err := s.Remove(ctx, row.Scope, row.Kind, row.Name, func(*gorm.DB) error { return nil }); err != nil && !errs.Is(err, errs.NotFound) {
			return err
		}
	}
	return err
}
