package storage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/spec"
)

// Volume is one engine volume of a record. Its row is written before the engine makes it.
type Volume struct {
	spec.Scope
	DataID     string
	Name       string
	EngineName string
	// Node has the volume. It is empty for one that a provider keeps for every node.
	Node string
	// Deployment made the volume, and only its undo may remove it.
	Deployment string
	CreatedAt  time.Time
}

var notInNames = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// EngineName is readable at its start, and unique by its end.
func EngineName(stack, dataID, volume string) string {
	slug := strings.Trim(notInNames.ReplaceAllString(volume, "-"), "-")
	return fmt.Sprintf("%s-%.40s-%s-%.6x", stack, slug, dataID, sha256.Sum256([]byte(volume)))
}

// RecordVolumes stores the rows that are not there yet.
func (s *Store) RecordVolumes(ctx context.Context, volumes []Volume) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(volumes).Error })
}

// Volumes returns a record's volumes by name.
func (s *Store) Volumes(ctx context.Context, scope spec.Scope, dataID string) ([]Volume, error) {
	var volumes []Volume
	err := within(s.db.Read(ctx), scope).Omit("written").Where("data_id = ?", dataID).Order("name, node").Find(&volumes).Error
	return volumes, err
}

func volumeRow(query *gorm.DB, v Volume) *gorm.DB {
	return within(query, v.Scope).Model(&Volume{}).Where("data_id = ? AND name = ? AND node = ?", v.DataID, v.Name, v.Node)
}

// ForgetVolume deletes the row of a volume that the engine no longer has.
func (s *Store) ForgetVolume(ctx context.Context, v Volume) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return volumeRow(tx, v).Delete(&Volume{}).Error })
}

// Everywhere returns the records and the volumes of every tenant, for the work on nodes.
func Everywhere(query *gorm.DB) (records map[string]Record, volumes []Volume, _ error) {
	var rows []Record
	err := cmp.Or(query.Session(&gorm.Session{}).Find(&rows).Error, query.Omit("written").Order("data_id, name").Find(&volumes).Error)
	records = map[string]Record{}
	for _, record := range rows {
		records[record.ID] = record
	}
	return records, volumes, err
}
