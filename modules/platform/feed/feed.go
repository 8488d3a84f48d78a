// Package feed has one producer serve all who follow the same thing.
package feed

import (
	"context"
	"iter"
	"sync"
)

// Set has a feed for each key that is followed. Its zero value is ready.
type Set[T any] struct {
	mu    sync.Mutex
	byKey map[string]*feed[T]
}

// feed is guarded by the mutex of its Set.
type feed[T any] struct {
	followers int
	stop      context.CancelFunc
	latest    *T
	ended     bool
	err       error
	// next is closed, and replaced, when one of those three changes.
	next chan struct{}
}

// Producer publishes values until it is done, or the last follower has left.
type Producer[T any] func(ctx context.Context, publish func(T) (followers int)) error

// Follow yields the newest value each time there is one, and then the producer's error if it has any. The producer
// is started only if the key has none. A slow follower misses values, but not the last of a feed that ends well, and holds up no other.
func (s *Set[T]) Follow(ctx context.Context, key string, produce Producer[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		f := s.join(key, produce)
		defer s.leave(key, f)
		var none T
		for seen := (*T)(nil); ; {
			s.mu.Lock()
			now := *f
			s.mu.Unlock()
			if now.err != nil {
				yield(none, now.err)
				return
			} else if now.latest != seen && !yield(*now.latest, nil) || now.ended {
				return
			}
			select {
			case <-now.next:
				seen = now.latest
			case <-ctx.Done():
				yield(none, context.Cause(ctx))
				return
			}
		}
	}
}

func (s *Set[T]) join(key string, produce Producer[T]) *feed[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.byKey = map[string]*feed[T]{}
	}
	f := s.byKey[key]
	if f == nil || f.ended {
		ctx, stop := context.WithCancel(context.Background()) //nolint:gosec // the last follower to leave stops it
		f = &feed[T]{stop: stop, next: make(chan struct{})}
		s.byKey[key] = f
		go func() {
			err := produce(ctx, func(value T) int { return s.change(f, func() { f.latest = &value }) })
			s.change(f, func() { f.ended, f.err = true, err })
		}()
	}
	f.followers++
	return f
}

func (s *Set[T]) change(f *feed[T], apply func()) (followers int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(f.next)
	f.next = make(chan struct{})
	return f.followers
}

func (s *Set[T]) leave(key string, f *feed[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.followers--; f.followers > 0 {
		return
	}
	if f.stop(); s.byKey[key] == f {
		delete(s.byKey, key)
	}
}
