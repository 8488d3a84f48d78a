package stack

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Revision is an admitted stack and what it was made from. It is stored packed and sealed, so its JSON is a stored format.
type Revision struct {
	Spec    *spec.Stack       `json:"spec"`
	Request wire.StackRequest `json:"request"`
	Bundle  string            `json:"bundle"`
	// HookSet names the vars of Request that hooks set.
	HookSet []string `json:"hook_set,omitempty"`
	// Reinstall says that the stack took over kept data.
	Reinstall bool  `json:"reinstall,omitempty"`
	Terms     Terms `json:"terms,omitzero"`
}

// Terms are what the tenant's standing made of a revision when it was admitted.
type Terms struct {
	// Grants are the tenant's standing ones. The request holds the operator's for this stack.
	Grants []string  `json:"grants,omitempty"`
	Caps   spec.Caps `json:"caps,omitzero"`
	// Images has the engine's name for each image that a member has proved access to.
	Images map[string]string `json:"images,omitempty"`
}

// Allowed returns every grant that the revision was given, used or not.
func (r Revision) Allowed() []string { return slices.Concat(r.Request.Allow, r.Terms.Grants) }

// FileLists makes a Revision a spec.FileHolder.
func (r *Revision) FileLists() []*[]spec.File {
	r.Spec = new(*r.Spec)
	r.Spec.Volumes = slices.Clone(r.Spec.Volumes)
	lists := []*[]spec.File{&r.Spec.Rendered}
	for i := range r.Spec.Volumes {
		lists = append(lists, &r.Spec.Volumes[i].Files)
	}
	return lists
}

// Installed is a stack with its current revision.
type Installed struct {
	Stack
	Current Revision
}

// Spec is the admitted stack.
func (i *Installed) Spec() *spec.Stack { return i.Current.Spec }

type revisionRow struct {
	spec.Scope
	StackID     string
	Number      int
	Bundle      string
	Fingerprint string
	Sealed      []byte
	CreatedBy   string
	CreatedAt   time.Time
}

func (revisionRow) TableName() string { return "revisions" }

func sealOwner(row Stack) string { return fmt.Sprintf("stack %s revision %d", row.ID, row.Revision) }

func (s *Store) seal(i *Installed) (revisionRow, error) {
	plain, err := spec.Pack(i.Current)
	return revisionRow{
		Scope: i.Scope, StackID: i.ID, Number: i.Revision, Bundle: i.Current.Bundle, CreatedBy: i.CreatedBy,
		Fingerprint: s.sealer.Fingerprint(plain), Sealed: s.sealer.Seal(sealOwner(i.Stack), plain),
	}, err
}

// AddRevision stores the stack's current revision.
func (s *Store) AddRevision(tx *gorm.DB, i *Installed) error {
	revision, err := s.seal(i)
	if err != nil {
		return err
	}
	return tx.Create(&revision).Error
}

// Amend replaces the revision that the step's deployment is still making, for this and later steps.
func (s *Store) Amend(ctx context.Context, step *steps.Step, i *Installed) error {
	revision, err := s.seal(i)
	if err != nil {
		return err
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		return within(tx, i.Scope).Where("stack_id = ? AND number = ?", i.ID, i.Revision).
			Select("fingerprint", "sealed").Updates(&revision).Error
	})
	if err == nil {
		steps.Share(step, i)
		steps.Share(step, new(i.Spec().Masker()))
	}
	return err
}

// Open unseals a stack's current revision.
func (s *Store) Open(ctx context.Context, row Stack) (*Installed, error) {
	var revision revisionRow
	err := within(s.db.Read(ctx), row.Scope).Where("stack_id = ? AND number = ?", row.ID, row.Revision).Take(&revision).Error
	if err != nil {
		return nil, fmt.Errorf("read the revision of %s: %w", row.Name, err)
	}
	plain, err := s.sealer.Open(sealOwner(row), revision.Sealed)
	if err != nil {
		return nil, err
	}
	installed := &Installed{Stack: row}
	return installed, spec.Unpack(plain, &installed.Current)
}

// ScopeOf is the environment that a deployment runs in.
func ScopeOf(run steps.Run) spec.Scope {
	return spec.Scope{Tenant: run.Tenant, Environment: run.Environment}
}

// Of returns the stack that a step's deployment is for. Callers must not change it.
func (s *Store) Of(ctx context.Context, step *steps.Step) (*Installed, error) {
	return steps.Shared(ctx, step, func(ctx context.Context) (*Installed, error) {
		run := step.Run()
		row, err := ByID(s.db.Read(ctx), ScopeOf(run), run.SubjectID)
		if err != nil {
			return nil, fmt.Errorf("read stack %s: %w", run.Subject, err)
		}
		return s.Open(ctx, row)
	})
}

// Mask returns the function that hides the secrets of a step's stack.
func (s *Store) Mask(ctx context.Context, step *steps.Step) func(string) string {
	masker, err := steps.Shared(context.WithoutCancel(ctx), step, func(ctx context.Context) (*spec.Masker, error) {
		installed, err := s.Of(ctx, step)
		if err != nil {
			return nil, err
		}
		return new(installed.Spec().Masker()), nil
	})
	if err != nil { // a step that cannot read its stack has no secret to quote
		return func(text string) string { return text }
	}
	return masker.Text
}

// Act is what a step does with its deployment's stack.
type Act[O any] func(context.Context, *steps.Step, *Installed, O) error

// With makes a step's handler of act.
func With[O any](s *Store, act Act[O]) func(context.Context, *steps.Step, O) error {
	return func(ctx context.Context, step *steps.Step, options O) error {
		installed, err := s.Of(ctx, step)
		if err != nil {
			return err
		}
		return act(ctx, step, installed, options)
	}
}
