package db

import "gorm.io/gorm"

// Topic names something that a transaction may have stored for a background worker.
type Topic string

// topicsKey leads from a transaction's context to the *[]Topic that it has announced.
type topicsKey struct{}

// Announce wakes the topic's worker once the transaction, which must be one of Write's, has ended.
func Announce(tx *gorm.DB, topic Topic) {
	if topics, writing := tx.Statement.Context.Value(topicsKey{}).(*[]Topic); writing {
		*topics = append(*topics, topic)
	}
}

// Announced is for the topic's one worker. It holds at most one wake-up.
func (d *DB) Announced(topic Topic) <-chan struct{} { return d.bell(topic) }

func (d *DB) bell(topic Topic) chan struct{} {
	bell, _ := d.bells.LoadOrStore(topic, make(chan struct{}, 1))
	return bell.(chan struct{})
}

func (d *DB) ring(topics []Topic) {
	for _, topic := range topics {
		select {
		case d.bell(topic) <- struct{}{}:
		default:
		}
	}
}
