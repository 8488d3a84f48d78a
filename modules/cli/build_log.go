package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/cli/tree"
	"shc/modules/client"
	"shc/modules/narrate"
	"shc/modules/wire"
)

const logInterval = 250 * time.Millisecond

// buildLog prints what a deployment's builds log, while they run.
type buildLog struct {
	server  *client.Client
	display tree.Display
	// finish prints the rest. It is nil until a build has begun.
	finish func()
}

// see is told of each change, before the display is.
func (b *buildLog) see(ctx context.Context, d wire.Deployment) {
	for step := range narrate.Actions(d.Steps) {
		if b.finish == nil && slices.ContainsFunc(step.Parts, func(part wire.Part) bool { return strings.HasPrefix(part.Name, wire.BuildPart) }) {
			b.start(ctx, d.ID, step.ID)
		}
		if step.Kind == "plan" && step.FinishedAt != nil {
			b.end()
		}
	}
}

func (b *buildLog) start(ctx context.Context, id string, step int) {
	ending, ended := make(chan struct{}), make(chan struct{})
	b.finish = func() {
		close(ending)
		<-ended
		b.finish = func() {}
	}
	go func() {
		defer close(ended)
		for from, last := int64(0), false; !last; {
			select {
			case <-ending:
				last = true
			case <-time.After(logInterval):
			}
			if log, err := b.server.StepLog(ctx, id, step, from); err == nil && log.Text != "" { // the watch says when the server is away
				from = log.End
				b.display.Log(screen.Block(screen.Dim.Of("  | "), log.Text))
			}
		}
	}()
}

func (b *buildLog) end() {
	if b.finish != nil {
		b.finish()
	}
}
