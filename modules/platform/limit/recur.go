package limit

import (
	"context"
	"sync"
	"time"
)

// Recur asks each second what is due, by key, and does each in the background. No key is worked on twice at once,
// and none waits for another. It returns when ctx and all the work have ended.
func Recur[T any](ctx context.Context, due func(context.Context) (map[string]T, error), do func(context.Context, T) error, failed func(error)) {
	var working sync.Map
	var group sync.WaitGroup
	defer group.Wait()
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
	for ctx.Err() == nil {
		items, err := due(ctx)
		report(err)
		for key, item := range items {
			if _, busy := working.LoadOrStore(key, true); !busy {
				group.Go(func() {
					defer working.Delete(key)
					report(do(ctx, item))
				})
			}
		}
		select {
		case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
		case <-ctx.Done():
		}
	}
}
