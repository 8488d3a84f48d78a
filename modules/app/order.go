package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"time"

	"gorm.io/gorm"

	"shc/modules/bundle"
	"shc/modules/job"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// Order is a change as it was asked for. One that has to wait is stored sealed, so its JSON is a stored format.
type Order struct {
	Caller `json:"caller"`
	Kind   string `json:"kind"`
	// Name is the stack's. An install may leave it to the app.
	Name string `json:"name"`
	// Request is that of an install or an upgrade.
	Request  wire.UpgradeRequest  `json:"request,omitzero"`
	Rollback wire.RollbackRequest `json:"rollback,omitzero"`
	Removal  wire.Removal         `json:"removal,omitzero"`
	Deploy   *Deploy              `json:"deploy,omitempty"`
	Backup   wire.BackupChoices   `json:"backup,omitzero"`
	Restore  *Restore             `json:"restore,omitempty"`
	// Task is the job or the workflow to run.
	Task string `json:"task,omitempty"`
	// Adds marks an upgrade that was asked for as the install of a VApp.
	Adds bool `json:"adds,omitempty"`
	// Moves marks an upgrade that only takes the stack off the nodes that are drained or removed.
	Moves bool `json:"moves,omitempty"`
	// Heals is the node of a heal. Earlier releases stored such an order as a start.
	Heals string `json:"revives,omitempty"`
	// Live is the deployment whose deletion takes the stack down.
	Live    string `json:"live,omitempty"`
	Timeout string `json:"timeout,omitempty"`
	// Expected is the revision that the stack must have, or 0.
	Expected       int    `json:"expected,omitempty"`
	IdempotencyKey string `json:"-"`

	// run is the deployment's id, and stackID that of its stack once that is known.
	run, stackID string
	// holder says that the deployment has the stack's lock. pulled has the digests that it has fetched.
	holder bool
	pulled map[string]string
	// nodes are those that its plan depends on. picked says that shc chose some, and might choose others.
	nodes  []string
	picked bool
	// saved is the backup of a restore, once that has been opened.
	saved *Saved
	// dry says that only its plan is wanted.
	dry bool
}

// prepared is an order that has been admitted.
type prepared struct {
	// row has the revision that the deployment is for.
	row stack.Stack
	// seen is the row that it was planned from, which an install lacks.
	seen stack.Stack
	// admitted is set for a revision, and idle says that it would be the stack's present one over again.
	admitted   *admission
	idle       bool
	tree       steps.Node
	facts      string
	noRollback bool
	bundle     *bundle.Bundle
	// reserve may refuse, and is rolled back in a dry run. store follows it. Either may be nil.
	reserve, store func(tx *gorm.DB) error
	show           func(context.Context) (wire.Plan, error)

	// waits says that other deployments come first, and lacking that images have to be pulled. The tree is then of no use.
	waits   bool
	lacking *runtime.Pinner
	// awaits is a node without which there is no plan.
	awaits string
}

var (
	errDryRun  = errors.New("dry run")
	keyPattern = regexp.MustCompile(`^[!-~]{1,255}$`)
)

// Submit starts a deployment, which goes on whatever becomes of ctx.
func (s *Service) Submit(ctx context.Context, o Order) (steps.Snapshot, error) {
	within, err := parseTimeout(o.Timeout)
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

// With more rivals than this for the last room, an order gives up.
const mostAttempts = 20

// outrun reports whether another deployment has taken the room that was picked, so that a new plan may find other.
func (o *Order) outrun(err error, attempt int) bool {
	_, reserving := errors.AsType[reservingError](err)
	return reserving && o.picked && attempt < mostAttempts && (errs.Is(err, errs.NoCapacity) || errs.Is(err, errs.NoSwarmRoom) || errs.Is(err, errs.PortTaken))
}

// reservingError is a refusal that came only under the lock.
type reservingError struct{ error }

func (e reservingError) Unwrap() error { return e.error }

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
	if !keyPattern.MatchString(o.IdempotencyKey) {
		return steps.Snapshot{}, false, errs.BadRequest.Newf("an idempotency key is 1 to 255 printable ASCII characters, with no space")
	}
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

// touchesData reports whether the deployment would run containers on data that was there before it, copy it or delete it.
func (p *prepared) touchesData(o *Order) bool {
	if p.admitted != nil {
		return p.admitted.kept.ID != ""
	}
	return p.seen.ID != "" && o.Kind != KindStop && o.Kind != KindDown
}

func (p *prepared) subject() stack.Stack {
	if p.admitted != nil {
		return p.admitted.Stack
	}
	return p.seen
}

func (p *prepared) describe(run steps.Run) steps.Run {
	run.Revision, run.Facts, run.NoRollback = p.row.Revision, p.facts, p.noRollback
	return run
}

// commit shares its transaction with the deployment's tree.
func (p *prepared) commit(tx *gorm.DB) error {
	if p.seen.ID != "" {
		now, err := stack.Find(tx, p.seen.Scope, p.seen.Name)
		if err != nil {
			return err
		} else if now.ID != p.seen.ID || now.Status != p.seen.Status || now.LastRevision != p.seen.LastRevision || now.Deployment != p.seen.Deployment {
			return steps.ErrLocked
		}
	}
	for _, write := range []func(*gorm.DB) error{p.reserve, p.store} {
		if write != nil {
			if err := write(tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// doPlan admits an order again, now that it has its stack, and gives its deployment the rest of its tree.
func (s *Service) doPlan(ctx context.Context, step *steps.Step, _ steps.None) error {
	if step.Grafted() {
		return nil
	}
	run := step.Run()
	o := Order{run: run.ID, stackID: run.SubjectID, holder: true, pulled: map[string]string{}}
	var sealed []byte
	if _, err := step.Saved(&sealed); err != nil {
		return err
	}
	encoded, err := s.Sealer.Open("order "+run.ID, sealed)
	if err = cmp.Or(err, json.Unmarshal(encoded, &o)); err != nil {
		return err
	}
	if o.Name = run.Subject; o.Deploy != nil && o.Deploy.Follow != "" {
		defer func(operator bool) {
			if operator && !o.Operator {
				step.Logf(ctx, "A member has changed the stack, or it takes a secret that no operator set, so it is held to the tenant's rules.")
			}
		}(o.Operator)
		if err := s.Follower.Fill(ctx, step, &o); err != nil {
			return err
		}
	}
	claim := s.images.claim()
	defer claim.release()
	for attempt := 1; ; attempt++ {
		o.nodes, o.picked = nil, false
		grafted, err := s.planOnce(ctx, step, &o, claim)
		if grafted && err == nil || err != nil && !o.outrun(err, attempt) && s.lostNode(ctx, &o) == "" {
			return err
		}
	}
}

// planOnce grafts the order's tree, or gets what its plan lacks.
func (s *Service) planOnce(ctx context.Context, step *steps.Step, o *Order, claim *imageClaim) (grafted bool, _ error) {
	p, err := s.prepare(ctx, o)
	if err != nil {
		return false, err
	}
	switch removed := claim.take(p.images()); {
	case removed != nil:
		select {
		case <-removed:
		case <-ctx.Done():
		}
		return false, context.Cause(ctx)
	case p.awaits != "":
		if err := step.Await(ctx, p.awaits); !errors.Is(err, steps.ErrGone) {
			o.nodes = nil // a cancel is not the node's doing
			return false, err
		}
		return false, nil
	case p.lacking == nil:
		if err := s.keepBundle(ctx, *o, p); err != nil {
			return false, err
		}
		run := p.describe(step.Run())
		run.Kind = o.Kind // a deploy may have become the other of the two while it waited
		return true, step.Graft(ctx, run, p.tree, p.commit)
	case slices.ContainsFunc(p.lacking.Missing(), func(ref string) bool { return o.pulled[ref] != "" }):
		return false, errs.PullFailed.Newf("an image was removed from the node just after it had been pulled")
	}
	return false, errs.MaskCoded(p.lacking.Fetch(ctx, step, o.pulled), spec.NewMasker(givenValues(o.Request.StackRequest, manifest.Input{})).Text)
}

// prepare is admission. It changes nothing.
func (s *Service) prepare(ctx context.Context, o *Order) (*prepared, error) {
	p, err := s.admit(ctx, o)
	if err == nil && p.touchesData(o) {
		err = s.requireNoSuccessor(ctx, p.subject())
	}
	if err == nil && o.Deploy != nil && p.admitted != nil {
		err = s.review(ctx, o, p)
	}
	if err == nil {
		err = s.holdToFloor(ctx, o, p)
	}
	awaited, silent := errors.AsType[awaitedError](err)
	if _, coded := errors.AsType[*errs.Error](err); err != nil && !silent && (!coded || errs.Is(err, errs.NodeAway) || errs.Is(err, errs.NoFirewall)) {
		awaited.node = s.lostNode(ctx, o)
	}
	if awaited.node != "" {
		return &prepared{row: stack.Stack{ID: o.stackID, Name: o.Name}, awaits: awaited.node}, nil
	}
	return p, err
}

func (s *Service) admit(ctx context.Context, o *Order) (*prepared, error) {
	leave, err := s.admitting.Enter(ctx, o.line())
	if err != nil {
		return nil, err
	}
	defer leave()
	if o.Deploy != nil {
		if p, err := s.steer(ctx, o); p != nil || err != nil {
			return p, err
		}
	}
	if o.Restore != nil {
		if p, err := s.steerRestore(ctx, o); p != nil || err != nil {
			return p, err
		}
	}
	if o.Kind == KindInstall {
		if p, err := s.prepareInstall(ctx, o); !o.Adds {
			return p, err
		}
	}
	row, waits, err := s.subjectOf(ctx, o)
	if err == nil && o.Task != "" {
		o.Kind, err = job.KindOf(row, o.Task)
	}
	if err != nil {
		return nil, err
	} else if o.stackID = row.ID; waits {
		return &prepared{row: row, waits: true}, s.checkEarly(ctx, o, row)
	}
	installed, err := s.Stacks.Open(ctx, row)
	if err != nil {
		return nil, err
	}
	verb := map[string]func(context.Context, *Order, *stack.Installed) (*prepared, error){
		KindUpgrade: s.prepareUpgrade, KindRollback: s.prepareRollback, KindUninstall: s.prepareUninstall, KindDown: s.prepareDown,
		KindStop: s.preparePower, KindStart: s.preparePower, KindRestart: s.preparePower,
		KindBackup: s.prepareBackup, KindRestore: s.prepareRestore, job.KindJob: s.prepareTask, job.KindWorkflow: s.prepareTask,
	}[o.Kind]
	if o.Moves {
		verb = s.prepareMove
	} else if o.Heals != "" {
		verb = s.prepareHeal
	}
	p, err := verb(ctx, o, installed)
	if _, silent := errors.AsType[awaitedError](err); silent && !o.holder {
		return nil, cmp.Or(s.checkEarly(ctx, o, row), err)
	} else if err != nil {
		return nil, err
	}
	p.seen = row
	return p, nil
}

// subjectOf returns the order's stack, and whether another deployment has it.
func (s *Service) subjectOf(ctx context.Context, o *Order) (row stack.Stack, waits bool, err error) {
	if row, err = s.Stacks.Find(ctx, o.Scope, o.Name); o.Adds && errs.Is(err, errs.StackNotFound) {
		return row, false, errs.From(err, errs.StackNotFound).Hint("a VApp extends a stack that is running: name that with --stack")
	} else if err != nil {
		return row, false, err
	}
	var holder steps.Run
	if !o.holder {
		holder, waits, err = steps.Holder(s.DB.Read(ctx), row.Tenant, row.Environment, row.ID)
	}
	if err == nil && !o.holder && !waits && o.Expected > 0 { // the last holder may have ended since the row was read
		row, err = s.Stacks.Find(ctx, o.Scope, o.Name)
	}
	switch {
	case err != nil:
	case o.holder && row.ID != o.stackID:
		err = errs.StackNotFound.Newf("stack %s was uninstalled while this deployment waited, and another has its name", o.Name)
	case holder.Rollback == steps.RollbackStuck:
		err = stack.RequireUnstuck(holder)
	case o.Expected > 0 && o.Expected != row.Revision && (!waits || o.Expected < row.Revision):
		err = errs.OtherRevision.Newf("stack %s has revision %d, and %d was expected", row.Name, row.Revision, o.Expected).
			Hint("see what has changed with: shc deployments %s", row.Name)
	}
	return row, waits, err
}
