package steps

import (
	"cmp"
	"context"
	"io"
)

// Inline is a tree that runs in memory, inside a step or outside any run, for work on another subject.
// Nothing of it is stored or undone, so its actions must be fit to repeat.
type Inline struct {
	SubjectID string
	// Plan is called once the subject is shared. The Run gives the actions their subject and id.
	Plan func(context.Context) (Run, Node, error)
	// Prepare may give the actions values, with Share.
	Prepare func(*Step)
	// Log gets the actions' logs when they have ended.
	Log io.Writer
	// Within is the step that waits for it, or nil.
	Within *Step
	// Until, if it is set, also ends the tree. It is for one that leaves nothing to undo.
	Until context.Context
}

// Walk shares the subject with its tasks, as soon as no change has it, and then runs the tree. Once that has begun,
// only its own timeouts and a shutdown end it: an undo must not overtake what it is to undo.
func (e *Engine) Walk(ctx context.Context, in Inline) error {
	share := e.queues.Share(in.SubjectID)
	defer share.Leave()
	if share.Waited() && in.Within != nil {
		in.Within.Report(Progress{Text: "waiting for a deployment of the other stack"})
		defer in.Within.update(func(st *State) { st.Progress = nil })
		defer in.Within.run.standAside()()
	}
	select {
	case <-share.Turn():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	row, tree, err := in.Plan(ctx)
	if err != nil || tree.IsZero() {
		return err
	}
	r := newActiveRun(e, row)
	if r.inline = true; e.stopped() {
		return errShutdown
	} else if err := r.plant(0, tree); err != nil {
		return err
	}
	in.Prepare(r.root)
	err = r.root.walk(cmp.Or(in.Until, e.life))
	for _, s := range r.steps {
		_, _ = in.Log.Write(s.log.text) // a log takes whatever it is given
	}
	return err
}
