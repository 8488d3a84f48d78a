package notify

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
)

const (
	// With these, the last attempt is made about a day after the first.
	firstRetry, retryGrowth, slowestRetry = 2 * time.Second, 4, 4 * time.Hour
	mostAttempts                          = 14
	// How long to leave the database alone after it has failed.
	errorPause = 10 * time.Second
)

// Run delivers notifications until ctx ends: one at a time to each receiver, and to all receivers side by side.
// While nothing waits, it asks the database nothing.
func (s *Service) Run(ctx context.Context, log *slog.Logger) {
	var workers sync.WaitGroup
	defer workers.Wait()
	busy, freed := map[string]bool{}, make(chan string)
	for {
		due, next, err := s.due(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot read the notifications; will retry", "error", err)
			next = time.After(errorPause)
		}
		for _, id := range due {
			if !busy[id] {
				busy[id] = true
				workers.Go(func() { s.drain(ctx, id, freed, log) })
			}
		}
		select {
		case id := <-freed:
			delete(busy, id)
		case <-s.DB.Announced(stored):
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}

// due returns the receivers that something is due for, and a channel for when more will be.
func (s *Service) due(ctx context.Context) (receivers []string, next <-chan time.Time, err error) {
	now, query := db.Now(), s.DB.Read(ctx)
	var soonest notification
	err = cmp.Or(
		waiting(query).Where("due_at <= ?", now).Distinct().Pluck("receiver", &receivers).Error,
		waiting(query).Where("due_at > ?", now).Order("due_at").Limit(1).Find(&soonest).Error,
	)
	if soonest.DueAt != nil {
		next = time.After(time.Until(*soonest.DueAt))
	}
	return receivers, next, err
}

func (s *Service) drain(ctx context.Context, receiverID string, freed chan<- string, log *slog.Logger) {
	for more := true; more && ctx.Err() == nil; {
		var err error
		if more, err = s.deliverNext(ctx, receiverID, log); err != nil && ctx.Err() == nil {
			log.Warn("cannot send a notification; will retry", "error", err)
			select {
			case <-time.After(errorPause):
			case <-ctx.Done():
			}
		}
	}
	select {
	case freed <- receiverID:
	case <-ctx.Done():
	}
}

func (s *Service) deliverNext(ctx context.Context, receiverID string, log *slog.Logger) (found bool, err error) {
	var r receiver
	var n notification
	query := s.DB.Read(ctx)
	err = cmp.Or(
		query.Where("id = ?", receiverID).Limit(1).Find(&r).Error,
		query.Where("receiver = ? AND due_at <= ?", receiverID, db.Now()).Order("due_at").Limit(1).Find(&n).Error,
	)
	if err != nil || n.ID == "" || r.ID == "" {
		return false, err
	}
	if r.Last, err = s.post(ctx, r, n.ID, n.Content); err != nil {
		return false, err
	}
	if n.Attempts++; !r.Last.Delivered {
		log.Warn("a notification was not delivered", "tenant", r.Tenant, "receiver", r.Name, "attempt", n.Attempts, "outcome", r.Last.Outcome)
	}
	return true, s.DB.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(r.saveLast(tx), n.settle(tx, r.Last.Delivered)) })
}

// settle schedules the next attempt, if there is to be one, and clears away the receiver's rows that have no more use.
func (n notification) settle(tx *gorm.DB, delivered bool) (err error) {
	switch n.DueAt = nil; {
	case delivered:
	case n.Attempts >= mostAttempts:
		err = countDropped(tx, n.Receiver, 1)
	default:
		n.DueAt = new(db.Now().Add(pauseAfter(n.Attempts)))
	}
	return cmp.Or(err, tx.Select("attempts", "due_at").Updates(&n).Error,
		tx.Where("receiver = ? AND due_at IS NULL AND opens_at < ?", n.Receiver, db.Now().Add(-quiet)).Delete(&notification{}).Error)
}

func pauseAfter(attempts int) time.Duration {
	pause := firstRetry
	for range attempts - 1 {
		pause = min(retryGrowth*pause, slowestRetry)
	}
	return pause
}
