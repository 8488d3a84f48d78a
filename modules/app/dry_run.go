package app

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

var errDryRun = errors.New("dry run")

// Plan refuses what Submit would, and changes nothing.
func (s *Service) Plan(ctx context.Context, o Order) (wire.Plan, error) {
	if _, err := parseTimeout(o.Timeout); err != nil {
		return wire.Plan{}, err
	}
	o.dry = true
	p, err := s.prepare(ctx, &o)
	if o.Deploy != nil && errs.Is(err, errs.DataKept) {
		return bare(o.Name, wire.Change{Op: wire.OpConflict, Resource: "stack", Name: o.Name, Cause: errs.From(err, errs.DataKept).Line()}), nil
	} else if err != nil {
		return wire.Plan{}, err
	}
	if unknown := p.unknown(o.Name); unknown != nil {
		return o.deferring(unknown)
	}
	if err := s.try(ctx, p); err != nil {
		return wire.Plan{}, err
	}
	shown, err := p.show(ctx)
	if p.lacking != nil {
		shown.Notes = append(shown.Notes, wire.Note{Message: "some images have yet to be pulled or built; a service whose new image declares a volume will stop first"})
	}
	return shown, err
}

// bare is the plan of a stack that could not be looked at in full.
func bare(name string, changes ...wire.Change) wire.Plan {
	return wire.Plan{Stack: name, Changes: append([]wire.Change{}, changes...), Notes: []wire.Note{}, Vars: map[string]string{}, Grants: []string{}, URLs: []string{}}
}

// deferring refuses a dry run that has no plan to show, unless it is a deploy's, which can go ahead without.
func (o Order) deferring(why *errs.Error) (wire.Plan, error) {
	if o.Deploy == nil {
		return wire.Plan{}, why
	}
	shown := bare(o.Name)
	shown.Deferred = why.Message
	return shown, nil
}

// unknown says why there is no plan to show, if there is none.
func (p *prepared) unknown(name string) *errs.Error {
	switch {
	case p.waits:
		return errs.StackBusy.Newf("stack %s is being changed, so a plan would be out of date", name).Hint("see by what with: shc deployments %s", name)
	case p.awaits != "":
		return errs.NodeAway.Newf("node %s does not answer, so there is no plan", p.awaits).Hint("without --dry-run, the deployment waits for it")
	case p.show == nil:
		return errs.InvalidRoute.Newf("a host's port is to come from an image that the node has yet to pull, and a dry run pulls nothing").
			Hint("write --host NAME=SERVICE:PORT, or leave out --dry-run")
	}
	return nil
}

// try makes the reservations and rolls them back, so that it can never disagree with the real thing.
func (s *Service) try(ctx context.Context, p *prepared) error {
	if p.reserve == nil {
		return nil
	}
	if err := s.DB.Write(ctx, func(tx *gorm.DB) error { return cmp.Or(p.reserve(tx), errDryRun) }); !errors.Is(err, errDryRun) {
		return err
	}
	return nil
}
