package runtime

import (
	"context"
	"iter"
	"sync"

	"shc/modules/stack"
	"shc/modules/wire"
)

// feeds has one gauge for each stack that is watched, however many watch it.
type feeds struct {
	mu      sync.Mutex
	byStack map[string]*feed
}

// feed is guarded by the mutex of feeds.
type feed struct {
	watchers int
	stop     context.CancelFunc
	latest   *wire.Usage
	err      error
	// next is closed, and replaced, when either of those changes.
	next chan struct{}
}

// Usage yields what the stack's services use, about once a second. It ends with an error, which is StackNotFound once the stack
// is gone. A slow reader misses values, and holds up no other.
func (r *Runtime) Usage(ctx context.Context, row stack.Stack) iter.Seq2[wire.Usage, error] {
	return func(yield func(wire.Usage, error) bool) {
		f := r.feeds.join(row.ID, (&gauge{Runtime: r, row: row}).run)
		defer r.feeds.leave(row.ID, f)
		for {
			r.feeds.mu.Lock()
			now := *f
			r.feeds.mu.Unlock()
			if now.err != nil {
				yield(wire.Usage{}, now.err)
				return
			} else if now.latest != nil && !yield(*now.latest, nil) {
				return
			}
			select {
			case <-now.next:
			case <-ctx.Done():
				yield(wire.Usage{}, context.Cause(ctx))
				return
			}
		}
	}
}

func (fs *feeds) join(id string, run func(context.Context, func(wire.Usage)) error) *feed {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.byStack[id]
	if f == nil || f.err != nil {
		ctx, stop := context.WithCancel(context.Background()) // the last watcher to leave stops it
		f = &feed{stop: stop, next: make(chan struct{})}
		fs.byStack[id] = f
		go func() { fs.publish(f, nil, run(ctx, func(usage wire.Usage) { fs.publish(f, &usage, nil) })) }()
	}
	f.watchers++
	return f
}

func (fs *feeds) publish(f *feed, usage *wire.Usage, err error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	close(f.next)
	f.latest, f.err, f.next = usage, err, make(chan struct{})
}

func (fs *feeds) leave(id string, f *feed) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.watchers--; f.watchers > 0 {
		return
	}
	if f.stop(); fs.byStack[id] == f {
		delete(fs.byStack, id)
	}
}
