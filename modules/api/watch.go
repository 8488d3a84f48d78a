package api

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/platform/feed"
	"shc/modules/platform/steps"
)

const (
	eventStream = "text/event-stream"
	// Each event is the whole deployment, so they come less often where it is large or many watch it. The last is never delayed.
	watchBytesPerSecond         = 16 << 20
	shortestPause, longestPause = 80 * time.Millisecond, 2 * time.Second
)

func (h *handlers) watchDeployment(_ context.Context, _ caller, run steps.Run) (*huma.StreamResponse, error) {
	return h.streaming(eventStream, func(ctx context.Context, s stream) {
		for event, err := range h.watched.Follow(ctx, run.ID, h.eventsOf(run)) {
			if err != nil {
				_ = s.line("event: error\ndata: ", h.problem(causeOf(ctx, err)), "\n\n") // the caller may be gone
			} else if _, err := s.Write(event); err != nil {
				return
			}
		}
	}), nil
}

// eventsOf encodes each event once, since all who may see a deployment see the same.
func (h *handlers) eventsOf(run steps.Run) feed.Producer[[]byte] {
	return func(ctx context.Context, publish func([]byte) int) error {
		_, err := h.Steps.Watch(ctx, run, func(snap steps.Snapshot) (time.Duration, error) {
			view, err := h.viewDeployment(ctx, snap)
			if err != nil {
				return 0, err
			}
			encoded, err := json.Marshal(view)
			if err != nil {
				return 0, err
			}
			sent := len(encoded) * publish(fmt.Appendf(nil, "event: deployment\ndata: %s\n\n", encoded))
			return min(max(time.Duration(sent)*(time.Second/watchBytesPerSecond), shortestPause), longestPause), nil
		})
		return err
	}
}
