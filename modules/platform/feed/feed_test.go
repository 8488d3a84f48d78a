package feed_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"shc/modules/platform/feed"
)

func TestFollowersShareAProducerAndAllGetItsLastValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var set feed.Set[int]
		started := 0
		count := func(_ context.Context, publish func(int) int) error {
			started++
			for n := 1; n <= 4; n++ {
				time.Sleep(time.Second)
				publish(n)
			}
			return nil
		}
		var quick, slow []int
		follow := func(got *[]int, takes time.Duration) {
			for n, err := range set.Follow(t.Context(), "key", count) {
				if err != nil {
					t.Error(err)
				}
				*got = append(*got, n)
				time.Sleep(takes)
			}
		}
		go follow(&quick, 0)
		follow(&slow, time.Minute)
		synctest.Wait()
		if started != 1 || !slices.Equal(quick, []int{1, 2, 3, 4}) || !slices.Equal(slow, []int{1, 4}) {
			t.Errorf("%d producers gave %v and %v", started, quick, slow)
		}
	})
}

func TestAProducerOutlivesItsFirstFollowerAndStopsWithItsLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var set feed.Set[int]
		var lasted time.Duration
		wait := func(ctx context.Context, _ func(int) int) error {
			began := time.Now()
			<-ctx.Done()
			lasted = time.Since(began)
			return nil
		}
		follow := func(patience time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			for _, err := range set.Follow(ctx, "key", wait) {
				if !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("a follower got %v", err)
				}
			}
		}
		go follow(time.Second)
		synctest.Wait()
		follow(time.Minute)
		if synctest.Wait(); lasted != time.Minute {
			t.Errorf("the producer lasted %s", lasted)
		}
	})
}
