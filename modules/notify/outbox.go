package notify

import (
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/wire"
)

const (
	// After a notification, its repeats are gathered for this long and sent as one.
	quiet = 15 * time.Minute
	// A receiver with more loses its oldest.
	mostWaiting = 1000

	stored db.Topic = "notifications"
)

// notification is one message for one receiver.
type notification struct {
	ID       string
	Receiver string
	Topic    string
	Content  wire.Notification `gorm:"serializer:json"`
	Attempts int
	// OpensAt is when it may first be sent. Until then it takes in repeats.
	OpensAt time.Time
	// DueAt is nil once it is delivered or given up. The row stays while it keeps its topic quiet.
	DueAt *time.Time
}

func waiting(query *gorm.DB) *gorm.DB {
	return query.Model(&notification{}).Where("due_at IS NOT NULL")
}

// Record stores the event for each receiver that may hear of it, in the transaction that records the failure.
func Record(tx *gorm.DB, event Event) error {
	const hearing = "everything OR tenant = ?"
	// The lock keeps a receiver from going, and two transactions from both taking an event for the first of its topic.
	if locked := tx.Exec("UPDATE receivers SET id = id WHERE "+hearing, event.Tenant); locked.RowsAffected == 0 {
		return locked.Error
	}
	var receivers []string
	if err := tx.Model(&receiver{}).Where(hearing, event.Tenant).Pluck("id", &receivers).Error; err != nil {
		return err
	}
	for _, id := range receivers {
		if err := enqueue(tx, id, event); err != nil {
			return err
		}
	}
	db.Announce(tx, stored)
	return nil
}

func enqueue(tx *gorm.DB, receiverID string, event Event) error {
	var last notification
	if err := tx.Where("receiver = ? AND topic = ?", receiverID, event.topic()).Order("opens_at DESC").Limit(1).Find(&last).Error; err != nil {
		return err
	}
	opens := db.Now()
	if last.OpensAt.After(opens) {
		last.Content = event.content(last.Content.Data.Count + 1)
		return tx.Select("content").Updates(&last).Error
	} else if quietEnds := last.OpensAt.Add(quiet).UTC(); quietEnds.After(opens) {
		opens = quietEnds
	}
	next := notification{ID: spec.NewID(), Receiver: receiverID, Topic: event.topic(), Content: event.content(1), OpensAt: opens, DueAt: &opens}
	if err := tx.Create(&next).Error; err != nil {
		return err
	}
	return dropOverflow(tx, receiverID)
}

func dropOverflow(tx *gorm.DB, receiverID string) error {
	oldest := db.Page(waiting(tx).Select("id").Where("receiver = ?", receiverID).Order("opens_at DESC"), mostWaiting, 0)
	dropped := tx.Where("id IN (?)", oldest).Delete(&notification{})
	if dropped.RowsAffected == 0 {
		return dropped.Error
	}
	return countDropped(tx, receiverID, dropped.RowsAffected)
}

func countDropped(tx *gorm.DB, receiverID string, count int64) error {
	return tx.Model(&receiver{ID: receiverID}).Update("dropped", gorm.Expr("dropped + ?", count)).Error
}

// Waiting counts the notifications that are yet to be delivered.
func Waiting(query *gorm.DB) (count int64, err error) {
	err = waiting(query).Count(&count).Error
	return count, err
}
