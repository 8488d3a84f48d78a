package steps

import (
	"context"

	"gorm.io/gorm"
)

// Grafted reports whether Graft has succeeded, before a restart perhaps.
func (s *Step) Grafted() bool {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return len(s.run.root.children) > 1
}

// Graft is for the only child of a root sequence, in a run that could not be planned when it was submitted.
// In one transaction with prepare, it adds the children of tree to the root, forgets the step's Input, and takes
// Kind, Revision, Facts and NoRollback from planned.
func (s *Step) Graft(ctx context.Context, planned Run, tree Node, prepare func(tx *gorm.DB) error) error {
	r := s.run
	r.flushing.Lock()
	defer r.flushing.Unlock()
	// The tree grows first on a copy, which nobody watches.
	trial := newActiveRun(r.engine, s.Run())
	trial.add(0, r.root.node, r.root.current())
	trial.add(0, s.node, s.current())
	if err := trial.adopt(planned, tree); err != nil {
		return err
	}
	err := r.engine.db.Write(ctx, func(tx *gorm.DB) error {
		b := batch{}
		for _, step := range trial.steps {
			b.steps = append(b.steps, trial.rowOf(step))
		}
		if err := b.write(tx); err != nil {
			return err
		}
		if err := tx.Select("kind", "revision", "facts", "no_rollback", "step_count").Updates(new(trial.row)).Error; err != nil {
			return err
		}
		return prepare(tx)
	})
	if err != nil {
		return err
	}
	r.shared.Clear()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.notifyLocked()
	return r.adopt(planned, tree)
}

func (r *activeRun) adopt(planned Run, tree Node) error {
	r.root.children[0].state.Saved = nil
	for _, child := range tree.Children {
		if err := r.plant(0, child); err != nil {
			return err
		}
	}
	r.row.Kind, r.row.Revision, r.row.Facts, r.row.NoRollback, r.row.StepCount = planned.Kind, planned.Revision, planned.Facts, planned.NoRollback, len(r.steps)
	return nil
}
