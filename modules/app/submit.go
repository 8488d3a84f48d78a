package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/tenant"
)

var keyPattern = spec.MustForm(`^[!-~]+$`, 255)

// Submit starts a deployment, which goes on whatever becomes of ctx.
func (s *Service) Submit(ctx context.Context, o Order) (steps.Snapshot, error) {
	within, err := o.check()
	if err != nil {
		return steps.Snapshot{}, err
	}
	run := steps.Run{ID: spec.NewID(), Kind: o.Kind, Tenant: o.Tenant, Environment: o.Environment, Actor: o.Actor, Line: o.line()}
	if o.run = run.ID; o.IdempotencyKey != "" {
		leave, err := s.keys.Enter(ctx, o.Path()+" "+o.IdempotencyKey)
		if err != nil {
			return steps.Snapshot{}, err
		}
		defer leave()
		if earlier, found, err := s.replay(ctx, o, &run); found || err != nil {
			return earlier, err
		}
	}
	if o.Deploy != nil { // so that two cannot both find no stack
		leave, err := s.deploying.Enter(ctx, o.Path()+" "+o.Name)
		if err != nil {
			return steps.Snapshot{}, err
		}
		defer leave()
	}
	for attempt := 1; ; attempt++ {
		trying := o
		started, err := s.submit(ctx, &trying, run, within)
		if !trying.outrun(err, attempt) {
			return started, err
		}
	}
}

// check returns the order's timeout, if that and its idempotency key are well formed.
func (o Order) check() (within time.Duration, _ error) {
	if o.IdempotencyKey != "" && !keyPattern.MatchString(o.IdempotencyKey) {
		return 0, errs.BadRequest.Newf("an idempotency key is 1 to 255 printable ASCII characters, with no space")
	}
	return parseTimeout(o.Timeout)
}

// With more rivals than this for the last room, an order gives up.
const mostAttempts = 20

// outrun reports whether another deployment has taken the room that was picked, so that a new plan may find other.
func (o *Order) outrun(err error, attempt int) bool {
	_, reserving := errors.AsType[reservingError](err)
	return reserving && o.picked && attempt < mostAttempts && (errs.Is(err, errs.NoCapacity) || errs.Is(err, errs.NoSwarmRoom) || errs.Is(err, errs.PortTaken))
}

func (s *Service) submit(ctx context.Context, o *Order, run steps.Run, within time.Duration) (steps.Snapshot, error) {
	claim := s.images.claim()
	defer claim.release()
	p, err := s.prepare(ctx, o)
	if err != nil {
		return steps.Snapshot{}, err
	} else if p.waits && o.Heals != "" { // what looks like damage may be that deployment's work
		return steps.Snapshot{}, ErrBusy
	}
	run.Kind, run.Task, run.Subject, run.SubjectID = o.Kind, o.Task, p.row.Name, p.row.ID
	if !p.waits && p.lacking == nil && p.awaits == "" && claim.take(p.images()) == nil {
		if err := s.keepBundle(ctx, *o, p); err != nil {
			return steps.Snapshot{}, err
		}
		if started, err := s.Steps.Submit(ctx, p.describe(run), p.tree.Within(within), p.commit); !errors.Is(err, steps.ErrLocked) {
			return started, o.explain(err)
		} else if o.Heals != "" { // it would hold one of its tenant's few places for as long as a job runs
			return steps.Snapshot{}, ErrBusy
		}
	} else if err := s.try(ctx, p); err != nil {
		return steps.Snapshot{}, err
	}
	encoded, _ := json.Marshal(o) // plain data always encodes
	label := "pull images and plan"
	if o.Deploy != nil && o.Deploy.Follow != "" || p.lacking != nil && p.lacking.Builds() {
		label = "get images, build and plan"
	}
	later := s.planLater(label, steps.None{}).Given(s.Sealer.Seal("order "+run.ID, encoded))
	root := steps.Sequence(o.Kind+" "+cmp.Or(o.Task, run.Subject), later)
	queued, err := s.Steps.Enqueue(ctx, run, root.Within(within), func(tx *gorm.DB) error { return cmp.Or(tenant.Lock(tx, o.Scope), s.holdUploads(o)) })
	return queued, o.explain(err)
}

func (o Order) explain(err error) error {
	if errors.Is(err, steps.ErrOverlap) {
		return errs.StillRunning.Newf("the run of %s before this one had not finished", o.Task).Hint("see it with: shc job history %s %s", o.Name, o.Task)
	}
	return err
}

// replay finds the deployment that an earlier call with the order's key started. If there is none, it gives run the key.
func (s *Service) replay(ctx context.Context, o Order, run *steps.Run) (_ steps.Snapshot, found bool, _ error) {
	asked := o
	asked.Actor = ""
	encoded, _ := json.Marshal(asked) // plain data always encodes
	run.IdempotencyKey, run.Fingerprint = &o.IdempotencyKey, s.Sealer.Fingerprint(encoded)
	earlier, found, err := steps.ByKey(s.DB.Read(ctx), o.Tenant, o.Environment, o.IdempotencyKey)
	if err != nil || !found {
		return steps.Snapshot{}, false, err
	} else if earlier.Fingerprint != run.Fingerprint {
		return steps.Snapshot{}, true, errs.KeyReused.Newf("this idempotency key came with another request, which started %s %s", earlier.Kind, earlier.ID).
			Hint("give each change a key of its own")
	}
	snap, err := s.Steps.Snapshot(ctx, earlier)
	return snap, true, err
}

func (s *Service) keepBundle(ctx context.Context, o Order, p *prepared) (err error) {
	if p.bundle != nil {
		_, err = s.Stacks.KeepBundle(ctx, o.Scope, o.Actor, p.bundle, func(*gorm.DB, string) error { return nil })
	}
	return err
}
