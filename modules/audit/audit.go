// Package audit records who did what.
package audit

import (
	"cmp"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Event is one thing that an actor did.
type Event struct {
	ID string
	spec.Scope
	Actor      string
	Code       errs.Code
	Subject    string
	Deployment string
	CreatedAt  time.Time
}

// TableName tells GORM where events are stored.
func (Event) TableName() string { return "audit_events" }

// Record stores the event with the change that it describes. A deployment has one, however often this is called.
func Record(tx *gorm.DB, event Event) error {
	event.ID = cmp.Or(event.Deployment, spec.NewID())
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&event).Error
}
