package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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
	Reinstall bool        `json:"reinstall,omitempty"`
	Terms     Terms       `json:"terms,omitzero"`
	Layout    spec.Layout `json:"layout,omitzero"`
	// Nodes each run a whole copy. Layout is that of the first, and Copies has the others'. A Swarm stack has one, for its volumes and hooks.
	Nodes  []string               `json:"nodes,omitempty"`
	Copies map[string]spec.Layout `json:"copies,omitempty"`
	// ByMember says that a member of the tenant has had a hand in the stack, and not only operators.
	ByMember bool `json:"by_member,omitempty"`
	// From is the good revision that this one replaces, and Restores the one that a rollback made it of.
	From     int `json:"from,omitempty"`
	Restores int `json:"restores,omitempty"`
	// Backup is the one that a restore made the revision of. Inherited are that one's secret vars, some of which the app may no longer declare.
	Backup    string            `json:"backup,omitempty"`
	Inherited map[string]string `json:"inherited,omitempty"`
	// Unset names the secret vars that the data record is to forget.
	Unset []string `json:"unset,omitempty"`
	// Displaced has the compose file's own image for each service of Request.Images.
	Displaced map[string]string `json:"displaced,omitempty"`
	Declared  Declared          `json:"declared,omitzero"`
	// Only is the one service that Spec has as Bundle says, if the others were left as they were.
	Only string `json:"only,omitempty"`
}

// Terms are what the tenant's standing made of a revision when it was admitted.
type Terms struct {
	// Grants are the tenant's standing ones. The request holds the operator's for this stack.
	Grants []string  `json:"grants,omitempty"`
	Caps   spec.Caps `json:"caps,omitzero"`
	// Images has what each reference stands for: NAME@DIGEST, or the id of an image that only the node has.
	Images map[string]string `json:"images,omitempty"`
}

// Again starts a new revision that has the same services, from the same files and request.
func (r Revision) Again() Revision {
	return Revision{Spec: r.Spec, Request: r.Request, Bundle: r.Bundle, Displaced: r.Displaced, Declared: r.Declared, Only: r.Only}
}

// Allowed returns every grant that the revision was given, used or not.
func (r Revision) Allowed() []string { return slices.Concat(r.Request.Allow, r.Terms.Grants) }

// Facts lists the revision's images, for its deployment's row. Its JSON is a stored format.
func (r Revision) Facts() string {
	var images []wire.Image
	mask := r.Spec.Masker()
	for _, service := range r.Spec.Services {
		if pin := r.Terms.Images[service.Image]; service.Replicas > 0 {
			images = append(images, wire.Image{Service: service.Name, Image: mask.Text(service.Image), Digest: pin[strings.Index(pin, "@")+1:]})
		}
	}
	encoded, _ := json.Marshal(images) // plain data always encodes
	return string(encoded)
}

// ImagesOf reads what Facts wrote.
func ImagesOf(run steps.Run) (images []wire.Image) {
	_ = json.Unmarshal([]byte(run.Facts), &images) // other kinds of deployment have none
	return images
}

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
	// Previous is the revision that Current replaces, while its deployment runs.
	Previous *Revision
	// oneCopy marks what On returned.
	oneCopy bool
}

// Spec is the admitted stack.
func (i *Installed) Spec() *spec.Stack { return i.Current.Spec }

// ExtraTurn is the steps' turn at the one container by which the stack's tenant may pass its memory quota.
func (i *Installed) ExtraTurn() string { return "the extra container of tenant " + i.Tenant }

// Masker hides the secrets of both revisions.
func (i *Installed) Masker() spec.Masker {
	if i.Previous == nil {
		return i.Spec().Masker()
	}
	return i.Spec().Masker(i.Previous.Spec)
}

type revisionRow struct {
	spec.Scope
	StackID     string
	Number      int
	Bundle      string
	Fingerprint string
	Sealed      []byte
	Good        bool
	Version     string
	Summary     Summary `gorm:"serializer:json"`
	CreatedBy   string
	CreatedAt   time.Time
}

func (revisionRow) TableName() string { return "revisions" }

func sealOwner(row Stack) string { return fmt.Sprintf("stack %s revision %d", row.ID, row.Revision) }

func (s *Store) seal(i *Installed) (revisionRow, error) {
	plain, err := spec.Pack(i.Current)
	return revisionRow{
		Scope: i.Scope, StackID: i.ID, Number: i.Revision, Bundle: i.Current.Bundle,
		Version: i.Spec().Version, Summary: i.Current.Summary(),
		Fingerprint: s.sealer.Fingerprint(plain), Sealed: s.sealer.Seal(sealOwner(i.Stack), plain),
	}, err
}

// AddRevision stores the stack's current revision.
func (s *Store) AddRevision(tx *gorm.DB, i *Installed, actor string) error {
	revision, err := s.seal(i)
	if revision.CreatedBy = actor; err != nil {
		return err
	}
	if err := tx.Create(&revision).Error; err != nil {
		return err
	}
	return rowOf(tx, i.Scope, i.ID).Update("last_revision", i.Revision).Error
}

// Reseal stores a revision again, with what has since become known of it.
func (s *Store) Reseal(tx *gorm.DB, i *Installed) error {
	revision, err := s.seal(i)
	if err != nil {
		return err
	}
	return revisionsOf(tx, i.Stack).Where("number = ?", i.Revision).Select("fingerprint", "sealed").Updates(&revision).Error
}

// Amend replaces the revision that the step's deployment is still making, for this and later steps.
func (s *Store) Amend(ctx context.Context, step *steps.Step, i *Installed) error {
	err := s.db.Write(ctx, func(tx *gorm.DB) error { return s.Reseal(tx, i) })
	if err == nil {
		steps.Share(step, i)
		steps.Share(step, new(i.Masker()))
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
	if err := spec.Unpack(plain, &installed.Current); err != nil {
		return nil, err
	}
	if len(installed.Current.Nodes) == 0 {
		installed.Current.Nodes = []string{firstNode}
	}
	installed.Node = installed.Current.Nodes[0]
	return installed, nil
}

// OpenRevision unseals another of a stack's revisions.
func (s *Store) OpenRevision(ctx context.Context, row Stack, number int) (*Revision, error) {
	row.Revision = number
	installed, err := s.Open(ctx, row)
	if err != nil {
		return nil, err
	}
	return &installed.Current, nil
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
		settled := row.Revision
		row.Revision, row.Deployment = cmp.Or(run.Revision, settled), run.ID
		installed, err := s.Open(ctx, row)
		if err == nil && row.Revision != settled {
			installed.Previous, err = s.OpenRevision(ctx, row, installed.Current.From)
		}
		return installed, err
	})
}

// Mask returns the function that hides the secrets of a step's stack.
func (s *Store) Mask(ctx context.Context, step *steps.Step) func(string) string {
	masker, err := steps.Shared(context.WithoutCancel(ctx), step, func(ctx context.Context) (*spec.Masker, error) {
		installed, err := s.Of(ctx, step)
		if err != nil {
			return nil, err
		}
		return new(installed.Masker()), nil
	})
	if err != nil { // a step that cannot read its stack has no secret to quote
		return func(text string) string { return text }
	}
	return masker.Text
}

// Act is what a step does with its deployment's stack.
type Act[O any] func(context.Context, *steps.Step, *Installed, O) error

// With makes a step's handler of act, which gets the stack's copy on the step's node.
func With[O any](s *Store, act Act[O]) func(context.Context, *steps.Step, O) error {
	return func(ctx context.Context, step *steps.Step, options O) error {
		installed, err := s.Of(ctx, step)
		if err != nil {
			return err
		}
		if step.Place() != "" {
			installed = installed.On(step.Place())
		}
		return act(ctx, step, installed, options)
	}
}
