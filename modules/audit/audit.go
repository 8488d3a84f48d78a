// Package audit records who did what, and who was refused. Nothing changes an event, and only its age deletes one.
package audit

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Event is one thing that an actor did, or tried to.
type Event struct {
	// ID is drawn unless it is given. An event with the ID of an earlier one is dropped.
	ID string
	spec.Scope
	Actor      string
	Code       errs.Code
	Subject    string
	Detail     string
	Deployment string
	CreatedAt  time.Time
}

// TableName tells GORM where events are stored.
func (Event) TableName() string { return "audit_events" }

// Record stores the event with the change that it describes.
func Record(tx *gorm.DB, event Event) error {
	event.ID, event.Subject, event.Detail = cmp.Or(event.ID, spec.NewID()), storable(event.Subject), storable(event.Detail)
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&event).Error
}

// storable keeps a caller's text from making its own event fail, or large.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(fmt.Sprintf("%.500s", spec.MaskTokens(text)), "\x00", "\uFFFD"), "\uFFFD")
}

// List returns the newest events under scope, from since on. An empty tenant is every one.
func List(query *gorm.DB, scope spec.Scope, since time.Time, q wire.AuditQuery) (events []Event, err error) {
	if scope.Tenant != "" {
		query = db.Under(query, scope.Tenant, scope.Environment)
	}
	if q.Before != "" {
		query = query.Where("(created_at, id) < (SELECT created_at, id FROM audit_events WHERE id = ?)", q.Before)
	}
	query = query.Where("created_at >= ?", since.UTC()).Where(&Event{Actor: q.Actor, Code: errs.Code(q.Code)})
	err = query.Order("created_at DESC, id DESC").Limit(q.Limit).Find(&events).Error
	return events, err
}

// Expire deletes at most limit events from before the cutoff.
func Expire(tx *gorm.DB, cutoff time.Time, limit int) (int64, error) {
	deleted := tx.Where("id IN (?)", tx.Model(&Event{}).Select("id").Where("created_at < ?", cutoff).Limit(limit)).Delete(&Event{})
	return deleted.RowsAffected, deleted.Error
}
