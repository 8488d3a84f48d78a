package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

const (
	retryPause = 200 * time.Millisecond
	// Swarm calls a node ready long before its overlays are, whose gossip is mended every 30 seconds.
	swarmAftermath = time.Minute
)

// attempt is an operation as it is carried out.
type attempt struct {
	operation
	*rig
	stack *stack
	// mark is no other attempt's.
	mark int
	// cue sets off the operation's fault.
	cue   func()
	tries int
}

// outcome is a deployment as it ended, or the refusal to start one.
type outcome struct {
	wire.Deployment
	// undisturbed says that the stack was whole, and that no fault came near.
	undisturbed bool
}

func (o outcome) succeeded() bool { return o.Status == "succeeded" }

// perform does what fits the slot in the operation's stead, if a fault has left that short. The opening must have
// each of its verbs, so there the operation still follows.
func (r *rig) perform(op operation, cue func()) {
	s, mark := r.stacks[op.slot], 10*op.number
	for ; op.number <= shortRun && !op.verb.installs() && s.stage.fit(op.verb) != op.verb && mark < 10*op.number+5; mark++ {
		first := op
		first.flaw = ""
		(&attempt{operation: first, rig: r, stack: s, mark: mark, cue: func() {}}).run()
	}
	(&attempt{operation: op, rig: r, stack: s, mark: mark, cue: cue}).run()
}

func (a *attempt) run() {
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*patience)
	defer cancel()
	var err error
	switch a.verb = a.stack.stage.fit(a.verb); a.verb {
	case job:
		err = a.runJob(ctx)
	case uninstall, purge:
		err = a.remove(ctx)
	default:
		err = a.revise(ctx)
	}
	if err != nil {
		a.t.Errorf("operation %d, %s of %s: %v", a.number, a.verb, a.stack, err)
	}
}

func (a *attempt) runJob(ctx context.Context) error {
	ended, err := a.deploy(ctx, client.Run(a.stack.name, a.job, ""))
	return cmp.Or(err, errors.Join(a.judge(ended), a.stack.requireSigned("jobs", []string{a.job}, ended.succeeded())))
}

// revise installs, upgrades or rolls back.
func (a *attempt) revise(ctx context.Context) error {
	s := a.stack
	next, change := a.revision()
	ended, err := a.deploy(ctx, change)
	if err != nil {
		return err
	}
	err = errors.Join(a.judge(ended), s.requireSigned("changes", hooksOf[a.verb], ended.succeeded()))
	if ended.succeeded() {
		s.promote(a.verb, next, ended.Revision)
		return errors.Join(err, s.requirePassword(ctx))
	} else if a.verb == install {
		s.forgetData()
	}
	return err
}

func (a *attempt) revision() (settings, client.Change) {
	s, next := a.stack, settings{map[string]int{"web": a.mark, "store": a.mark}, a.replicas}
	switch a.verb {
	case rollback:
		return s.good[len(s.good)-2], client.Rollback(s.name, wire.RollbackRequest{})
	case upgrade:
		if !a.both {
			next.marks = maps.Clone(s.live().marks)
			next.marks["web"] = a.mark
		}
		return next, client.Upgrade(s.name, wire.UpgradeRequest{StackRequest: s.request(next, a.flaw)})
	default:
		return next, client.Install(s.installRequest(next, a.flaw))
	}
}

// remove does as the manual says: an uninstall that has failed is run again, and past its hooks.
func (a *attempt) remove(ctx context.Context) error {
	s, removal, hooks := a.stack, wire.Removal{Volumes: a.verb == purge}, hooksOf[a.verb]
	wrong := a.requireValues(ctx, s)
	for {
		ended, err := a.deploy(ctx, client.Uninstall(s.name, removal))
		if err != nil {
			return errors.Join(wrong, err)
		}
		if wrong = errors.Join(wrong, a.judge(ended), s.requireSigned("changes", hooks, ended.succeeded())); ended.succeeded() {
			break
		} else if wrong != nil {
			return wrong
		}
		removal.SkipHooks, hooks = true, nil
		world.Holds(func() bool { return a.weather.Load()%2 == 0 })
	}
	if s.stage = dataKept; a.verb == purge {
		s.forgetData()
	}
	return wrong
}

// judge requires that a flaw fails, and that nothing else does but for a fault.
func (a *attempt) judge(o outcome) error {
	codes := map[flaw]errs.Code{crashes: errs.StackFailed, hookFails: errs.HookFailed, overQuota: errs.QuotaExceeded, cancelled: errs.Cancelled}
	switch {
	case o.succeeded() && a.flaw != "" && a.flaw != cancelled:
		return fmt.Errorf("it succeeded, though it %s", a.flaw)
	case o.succeeded() || o.Error.Code == codes[a.flaw]:
		return nil
	case o.undisturbed || o.Error.Code == errs.QuotaExceeded:
		return fmt.Errorf("with no fault to blame: %w\n%s", o.Error, o.Error.Output)
	}
	return nil
}

// deploy asks until the server has answered, and waits until the deployment has ended and left nothing stuck.
func (a *attempt) deploy(ctx context.Context, change client.Change) (o outcome, err error) {
	began, weather, api := time.Now(), a.weather.Load(), a.stack.api.In(a.stack.api.Scope)
	a.tries++
	api.IdempotencyKey = fmt.Sprint(a.mark, "-", a.tries)
	shown, _ := api.Stack(ctx, a.stack.name) // without an answer it is not known to be whole
	o.Deployment, err = persist(ctx, func() (wire.Deployment, error) { return api.Submit(ctx, change) })
	if refusal, refused := errors.AsType[*errs.Error](err); refused && ctx.Err() == nil {
		o.Status, o.Error = "refused", refusal
	} else if err != nil {
		return o, err
	} else if o.Deployment, err = a.follow(ctx, o.ID); err != nil {
		return o, fmt.Errorf("deployment %s is %s, with rollback %s: %w", o.ID, o.Status, o.Rollback, err)
	}
	shaken := a.stack.runtime == "swarm" && began.Sub(time.Unix(a.swarmShaken.Load(), 0)) < swarmAftermath
	o.undisturbed = !shaken && weather%2 == 0 && weather == a.weather.Load() && (shown.Status == "running" || a.verb.installs() || a.tries > 1)
	result, cause := o.Status, ""
	if o.Error != nil {
		result, cause = result+" "+string(o.Error.Code), o.Error.Message
	}
	a.tally.add(string(a.verb) + ": " + result)
	a.logf("%d %s %s %s: %s after %.1fs %s", a.number, a.verb, a.stack, o.ID, result, time.Since(began).Seconds(), cause)
	return o, nil
}

func (a *attempt) follow(ctx context.Context, id string) (wire.Deployment, error) {
	api, last := a.stack.api, wire.Deployment{ID: id}
	cancel := sync.OnceFunc(func() { _, _ = api.Cancel(ctx, id) }) // it may come too late
	a.underWay.Add(1)
	_, err := api.Watch(ctx, id, client.Watcher{Patience: patience, Lost: func() {}, Seen: func(d wire.Deployment) {
		if last = d; d.Status == "running" && d.Progress >= a.moment {
			if a.cue(); a.flaw == cancelled {
				cancel()
			}
		}
	}})
	a.underWay.Add(-1)
	for err == nil && last.Rollback == "stuck" {
		time.Sleep(retryPause)
		var now wire.Deployment
		if now, err = persist(ctx, func() (wire.Deployment, error) { return api.Deployment(ctx, id) }); err == nil {
			last = now
		}
	}
	return last, errors.Join(err, failedUndos(last))
}

// failedUndos explains a deployment that is stuck.
func failedUndos(d wire.Deployment) (err error) {
	for _, step := range world.Actions(d) {
		if d.Rollback == "stuck" && step.Undo != nil && step.Undo.Error != nil {
			err = errors.Join(err, fmt.Errorf("undo of %s: %w", step.Label, step.Undo.Error))
		}
	}
	return err
}

// requirePassword learns the generated secret, which must then stay for as long as the data does.
func (s *stack) requirePassword(ctx context.Context) error {
	secrets, err := persist(ctx, func() (map[string]string, error) { return s.api.Reveal(ctx, s.name, "") })
	if s.password = cmp.Or(s.password, secrets["password"]); err == nil && (s.password == "" || s.password != secrets["password"]) {
		return fmt.Errorf("the password of %s was %q, and is %q", s, s.password, secrets["password"])
	}
	return err
}

// persist repeats a call while the server, or what it needs, is away.
func persist[V any](ctx context.Context, call func() (V, error)) (V, error) {
	for {
		value, err := call()
		away := slices.ContainsFunc([]errs.Code{errs.Unavailable, errs.NodeAway, errs.RateLimited}, func(code errs.Code) bool { return errs.Is(err, code) })
		if !away || ctx.Err() != nil {
			return value, err
		}
		time.Sleep(retryPause)
	}
}
