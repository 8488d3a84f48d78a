package limit

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Rate keeps a token bucket for each key.
type Rate struct {
	perSecond float64
	burst     int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	// pruneAt is the number of buckets at which the full ones are forgotten.
	pruneAt int
}

// NewRate makes a Rate.
func NewRate(perSecond float64, burst int) *Rate {
	return &Rate{perSecond: perSecond, burst: burst, buckets: map[string]*rate.Limiter{}}
}

// Take spends n of the key's tokens, or else says how long it will be until there are that many.
func (r *Rate) Take(key string, n int) (wait time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	bucket, now := r.bucket(key), time.Now()
	if bucket.AllowN(now, n) {
		return 0
	}
	return max(time.Millisecond, time.Duration((float64(n)-bucket.TokensAt(now))/r.perSecond*float64(time.Second)))
}

// Charge spends n of the key's tokens, even those that it does not have yet.
func (r *Rate) Charge(key string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bucket(key).ReserveN(time.Now(), n)
}

// Refill fills the key's bucket.
func (r *Rate) Refill(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.buckets, key)
}

func (r *Rate) bucket(key string) *rate.Limiter {
	if r.buckets[key] != nil {
		return r.buckets[key]
	}
	if len(r.buckets) >= r.pruneAt {
		maps.DeleteFunc(r.buckets, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(r.burst) })
		r.pruneAt = 2*len(r.buckets) + 1000
	}
	r.buckets[key] = rate.NewLimiter(rate.Limit(r.perSecond), r.burst)
	return r.buckets[key]
}
