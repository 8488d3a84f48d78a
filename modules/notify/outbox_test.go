package notify

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"gorm.io/gorm"

	"shc/migrations"
	"shc/modules/platform/db"
)

func TestWhatWaitsForAReceiverIsBounded(t *testing.T) {
	database, err := db.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "shc.db"), migrations.Files)
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	after := func(change func(tx *gorm.DB) error, wantWaiting, wantDropped int) {
		t.Helper()
		err := database.Write(t.Context(), change)
		shown, unread := (&Service{DB: database}).List(t.Context(), Operators)
		if err := errors.Join(err, unread); err != nil || shown[0].Waiting != wantWaiting || shown[0].Dropped != wantDropped {
			t.Fatalf("got %+v (%v), want %d waiting and %d dropped", shown, err, wantWaiting, wantDropped)
		}
	}
	after(func(tx *gorm.DB) error {
		err := insert(tx, Operators, receiver{ID: "r", Tenant: "system", Everything: true, Sealed: []byte{1}})
		for i := range mostWaiting + 2 {
			err = errors.Join(err, Record(tx, Event{Type: NodeLost, Subject: fmt.Sprint(i)}))
		}
		return err
	}, mostWaiting, 2)

	var oldest notification
	var patience time.Duration
	after(func(tx *gorm.DB) error {
		err := tx.Order("opens_at").Take(&oldest).Error
		for oldest.Attempts = 1; oldest.Attempts < mostAttempts; oldest.Attempts++ {
			err, patience = errors.Join(err, oldest.settle(tx, false)), patience+pauseAfter(oldest.Attempts)
		}
		return err
	}, mostWaiting, 2)
	after(func(tx *gorm.DB) error { return oldest.settle(tx, false) }, mostWaiting-1, 3)
	if oldest.Content.Data.Subject != "2" || patience < 24*time.Hour || patience > 30*time.Hour {
		t.Errorf("the oldest that was kept is %q, and was tried for %s", oldest.Content.Data.Subject, patience)
	}
}
