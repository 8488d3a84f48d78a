// Package storage keeps data records: the volumes and secrets that outlive a stack.
package storage

import (
	"context"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// SecretsEntry stands for a record's secrets in a list of its volumes.
const SecretsEntry = "(secret vars)" //nolint:gosec // a name, not a secret

// Record owns the data of every stack that has its name.
type Record struct {
	ID string
	spec.Scope
	Name string
	App  string
	// Node is where the stack was first installed. Each volume has its own.
	Node               string
	Provider, Location string
	// Disk is the size that was asked for, and Measured what was last found. The larger counts against quotas.
	Disk, Measured int64
	// Grants are those that any stack has had with this data.
	Grants []spec.Grant `gorm:"serializer:json"`
	// SecretsKey names the current document in SecretsNamespace; it is empty if there is none.
	SecretsKey string
	// Removing keeps installs away while volumes are being deleted.
	Removing  bool
	CreatedBy string
	CreatedAt time.Time
}

// TableName tells GORM where records are stored.
func (Record) TableName() string { return "data_records" }

// Storage is where the record's provider keeps its volumes.
func (r Record) Storage() spec.Storage {
	return spec.Storage{Provider: r.Provider, Location: r.Location}
}

// SecretsNamespace is where the secret store keeps a record's secret vars.
func SecretsNamespace(dataID string) string { return "data/" + dataID }

// Sealer encrypts what may hold secrets.
type Sealer interface {
	Seal(owner string, plain []byte) []byte
	Open(owner string, sealed []byte) ([]byte, error)
	Fingerprint(plain []byte) string
}

// Store reads and writes the data_records and volumes tables.
type Store struct {
	db     *db.DB
	sealer Sealer
}

// NewStore makes a Store.
func NewStore(database *db.DB, sealer Sealer) *Store { return &Store{database, sealer} }

func within(query *gorm.DB, scope spec.Scope) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment)
}

// Find returns the record of that name. Its ID is empty if there is none.
func Find(query *gorm.DB, scope spec.Scope, name string) (Record, error) {
	var record Record
	err := within(query, scope).Where("name = ?", name).Limit(1).Find(&record).Error
	return record, err
}

// Record is Find, outside a transaction.
func (s *Store) Record(ctx context.Context, scope spec.Scope, name string) (Record, error) {
	return Find(s.db.Read(ctx), scope, name)
}

// CheckReusable refuses to hand kept data to another app, or while it is being deleted.
func (r Record) CheckReusable(app string) error {
	switch {
	case r.Removing:
		return errs.Conflict.Newf("the data kept under %q is being removed", r.Name).
			Hint("wait for `shc volume remove` to end, or run it again if it was interrupted")
	case r.ID != "" && r.App != app:
		return errs.DataKept.Newf("data of the app %q is kept under the name %q", r.App, r.Name).
			Hint("choose another --stack, or delete that data with: shc volume remove %s", r.Name)
	}
	return nil
}

// ErrHoldsData refuses an import into a kept volume.
func ErrHoldsData(stack, volume string) error {
	return errs.DataKept.Newf("volume %s holds data from an earlier install, and an import never replaces that", volume).
		Hint("leave out the import to use that data, or delete it with: shc volume remove %s %s", stack, volume)
}

// Claim stores record if seen is empty. Otherwise it checks that seen is still what is stored.
// The caller holds the nodes' lock.
func Claim(tx *gorm.DB, seen, record Record) error {
	stored, err := Find(tx, record.Scope, record.Name)
	switch {
	case err != nil:
		return err
	case stored.ID != seen.ID || stored.SecretsKey != seen.SecretsKey || stored.Removing:
		return errs.Conflict.Newf("the data under %q changed while this install was being checked", record.Name).Hint("try again")
	case seen.ID != "":
		return recordByID(tx, record.Scope, record.ID).Select("disk", "grants", "provider", "location").Updates(&record).Error
	}
	return tx.Create(&record).Error
}

func recordByID(tx *gorm.DB, scope spec.Scope, id string) *gorm.DB {
	return within(tx, scope).Model(&Record{}).Where("id = ?", id)
}

// SetSecretsKey points a record at a document of the secret store.
func (s *Store) SetSecretsKey(ctx context.Context, scope spec.Scope, id, key string) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return recordByID(tx, scope, id).Update("secrets_key", key).Error })
}

// SetGrants replaces a record's Grants.
func SetGrants(tx *gorm.DB, scope spec.Scope, id string, grants []spec.Grant) error {
	return recordByID(tx, scope, id).Select("grants").Updates(&Record{Grants: grants}).Error
}

// SetRemoving raises or lowers Removing.
func SetRemoving(tx *gorm.DB, scope spec.Scope, id string, removing bool) error {
	return recordByID(tx, scope, id).Update("removing", removing).Error
}

// DeleteIfEmpty removes the record of that name if it holds nothing, and no stack has it.
func DeleteIfEmpty(tx *gorm.DB, scope spec.Scope, name string) error {
	return holdingOnly(within(tx, scope).Where("name = ?", name), "").
		Where("NOT EXISTS (SELECT 1 FROM stacks WHERE stacks.data_id = data_records.id)").Delete(&Record{}).Error
}

// OutlivesStack reports whether the record would stay after an uninstall that keeps data.
func (s *Store) OutlivesStack(ctx context.Context, scope spec.Scope, id string) (bool, error) {
	var empty int64
	err := holdingOnly(recordByID(s.db.Read(ctx), scope, id), spec.ConfigFiles).Count(&empty).Error
	return empty == 0, err
}

// holdingOnly selects the records with no other volume than that, no secrets, no data in another stack and none of another's.
func holdingOnly(records *gorm.DB, volume string) *gorm.DB {
	return records.Where("secrets_key = ''").
		Where("NOT EXISTS (SELECT 1 FROM volumes WHERE volumes.data_id = data_records.id AND volumes.name <> ?)", volume).
		Where("NOT EXISTS (SELECT 1 FROM links WHERE data_records.id IN (links.consumer_data, links.provider_data))")
}
