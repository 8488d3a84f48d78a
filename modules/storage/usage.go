package storage

import (
	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/spec"
)

// Charged is what the record counts for against a quota.
func (r Record) Charged() int64 { return max(r.Disk, r.Measured) }

// Charged adds up the records under scope, those of uninstalled stacks too.
func Charged(query *gorm.DB, scope spec.Scope) (size int64, err error) {
	err = db.Under(query, scope.Tenant, scope.Environment).Model(&Record{}).
		Select(db.Sum("CASE WHEN disk > measured THEN disk ELSE measured END")).Scan(&size).Error
	return size, err
}

// Names returns the names of the records under scope. Every stack has one.
func Names(query *gorm.DB, scope spec.Scope) (names []string, err error) {
	err = db.Under(query, scope.Tenant, scope.Environment).Model(&Record{}).Order("name").Pluck("name", &names).Error
	return names, err
}

// SetDisk changes the size that a record asks for.
func SetDisk(tx *gorm.DB, scope spec.Scope, id string, disk int64) error {
	return recordByID(tx, scope, id).Update("disk", disk).Error
}

// SetMeasured stores the sizes of the records, by their ids. Unless every node was measured, none shrinks.
func SetMeasured(tx *gorm.DB, sizes map[string]int64, whole bool) error {
	var records []Record
	if err := tx.Find(&records).Error; err != nil {
		return err
	}
	for _, record := range records {
		if size := sizes[record.ID]; size > record.Measured || whole && size < record.Measured {
			if err := recordByID(tx, record.Scope, record.ID).Update("measured", size).Error; err != nil {
				return err
			}
		}
	}
	return nil
}
