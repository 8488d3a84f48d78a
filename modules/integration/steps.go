package integration

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shc/modules/action"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

type connectOptions struct {
	Link string `json:"link"`
	// Made says that this deployment made the credentials, and Held that an earlier one left them connected.
	Made bool `json:"made,omitempty"`
	Held bool `json:"held,omitempty"`
}

// purges reports whether an undo deletes the link's data. As with a new volume, an upgrade's hook or visitors may have put theirs there.
func (o connectOptions) purges(step *steps.Step, consumer *stack.Installed) bool {
	return o.Made && (consumer.Previous == nil || consumer.Current.Backup != "" || !step.Raised(runtime.ComposeStarted))
}

type leaveOptions struct {
	Link  string `json:"link"`
	Purge bool   `json:"purge,omitempty"`
	// Force goes on if the provider's actions fail.
	Force bool `json:"force,omitempty"`
	// Retried marks a step that is tried again until it succeeds.
	Retried bool `json:"retried,omitempty"`
}

const (
	// A clean-up gives up after this many failures in a provider that is well, or neither stack could ever be removed.
	mostAttempts = 5
	// How long it tries one that is not, and how long an action waits for its provider's deployments.
	longestWait = 10 * time.Minute
)

// progress is what a step saves.
type progress struct {
	// Reached says that connect began. Without it the undo asks nothing of the provider.
	Reached  bool      `json:"reached,omitempty"`
	Failures int       `json:"failures,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// verbs disconnects even a kept link before its purge: the earlier try may have been given up.
func (o leaveOptions) verbs() []string {
	if o.Purge {
		return []string{spec.Disconnect, spec.Purge}
	}
	return []string{spec.Disconnect}
}

func (s *Service) defineSteps() {
	s.reserved = steps.Define(s.engine, steps.Kind[connectOptions]{Name: "link.reserve", Undo: stack.With(s.stacks, s.undoReserve), Releases: true})
	s.connect = steps.Define(s.engine, steps.Kind[connectOptions]{Name: "link.connect", Do: s.doConnect, Undo: stack.With(s.stacks, s.undoConnect)})
	s.leave = steps.Define(s.engine, steps.Kind[leaveOptions]{Name: "link.leave", Do: func(ctx context.Context, step *steps.Step, o leaveOptions) error {
		if err := s.doLeave(ctx, step, stack.ScopeOf(step.Run()), o); !errors.As(err, new(steps.ShortfallError)) {
			return err
		}
		return nil
	}})
}

// undoReserve leaves a link that the undo of its connect has seen to.
func (s *Service) undoReserve(ctx context.Context, step *steps.Step, consumer *stack.Installed, o connectOptions) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if r, err := byID(tx, consumer.Scope, o.Link); err != nil || !r.Connected {
			return err
		} else if o.purges(step, consumer) {
			return forget(tx, consumer.Scope, o.Link)
		}
		return setConnected(tx, consumer.Scope, o.Link, o.Held)
	})
}

func (s *Service) doConnect(ctx context.Context, step *steps.Step, o connectOptions) error {
	r, err := byID(s.db.Read(ctx), stack.ScopeOf(step.Run()), o.Link)
	if err != nil || r.ID == "" { // an undo has purged it
		return err
	}
	return s.run(ctx, step, r, errand{verbs: []string{spec.Connect}, before: func(provider *stack.Installed, socket spec.Socket) error {
		if r.Overlay {
			if err := s.containers.EnsureOverlay(ctx, provider, socket.Service); err != nil {
				return err
			}
		}
		return step.Save(progress{Reached: true})
	}})
}

func (s *Service) undoConnect(ctx context.Context, step *steps.Step, consumer *stack.Installed, o connectOptions) error {
	var so progress
	if _, err := step.Saved(&so); err != nil || !so.Reached || o.Held {
		return err
	}
	// A killed server's connect may be running still, and must not end after the purge. Another sees it to its end.
	if step.Unfinished() && so.Since.IsZero() {
		_ = s.doConnect(ctx, step, o) // what follows undoes either
	}
	return s.doLeave(ctx, step, consumer.Scope, leaveOptions{Link: o.Link, Purge: o.purges(step, consumer), Retried: true})
}

// doLeave takes a nil step outside a deployment. It falls short if it gives up, and the link is then kept.
func (s *Service) doLeave(ctx context.Context, step *steps.Step, scope spec.Scope, o leaveOptions) error {
	r, err := byID(s.db.Read(ctx), scope, o.Link)
	if err != nil || r.ID == "" {
		return err
	}
	failure := s.run(ctx, step, r, errand{verbs: o.verbs()})
	if failure != nil {
		if last, err := s.lastTry(ctx, step, r, o); !last || err != nil || ctx.Err() != nil {
			return cmp.Or(err, failure)
		}
		failure = errs.CleanupFailed.Newf("the login %s and its data may be left in %s: %s", r.Login, r.Provider, errs.From(failure, errs.StepFailed).Message)
		step.SetOutput(wire.Leftover{Left: errs.From(failure, errs.CleanupFailed).Message})
	}
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		if o.Purge && (failure == nil || o.Force) {
			return forget(tx, scope, r.ID)
		}
		return setConnected(tx, scope, r.ID, false)
	})
	return cmp.Or(err, steps.FallShort(failure))
}

// lastTry counts a failure, and reports whether to give up.
func (s *Service) lastTry(ctx context.Context, step *steps.Step, r row, o leaveOptions) (bool, error) {
	if o.Force || !o.Retried {
		return o.Force, nil
	}
	var so progress
	_, err := step.Saved(&so)
	if so.Since = cmp.Or(so.Since, time.Now()); s.isWell(ctx, r) {
		so.Failures++
	}
	return so.Failures >= mostAttempts || time.Since(so.Since) > longestWait, cmp.Or(err, step.Save(so))
}

// Purge deletes, in each provider, the data of a stack that has been uninstalled. It may be repeated.
func (s *Service) Purge(ctx context.Context, scope spec.Scope, consumerData string) error {
	rows, err := rowsOf(s.db.Read(ctx), scope, consumerData)
	for _, r := range rows {
		if err := s.doLeave(ctx, nil, scope, leaveOptions{Link: r.ID, Purge: true}); err != nil {
			return err
		}
	}
	return err
}

// RequirePurgeable refuses what would stop Purge at its start.
func (s *Service) RequirePurgeable(ctx context.Context, scope spec.Scope, consumerData string) error {
	rows, err := rowsOf(s.db.Read(ctx), scope, consumerData)
	for _, r := range rows {
		err = cmp.Or(err, s.requireRunning(ctx, r, leaveOptions{Purge: true}.verbs()...))
	}
	return err
}

// errand is some of a socket's actions. before and streams may be nil.
type errand struct {
	verbs   []string
	before  func(*stack.Installed, spec.Socket) error
	streams *action.Streams
}

// run takes the actions in order, in the provider, while no deployment changes it.
func (s *Service) run(ctx context.Context, step *steps.Step, r row, e errand) error {
	credentials, err := s.credentials(r)
	if err != nil {
		return err
	}
	provider, socket, err := s.providerOf(ctx, r)
	if err != nil {
		return err
	}
	if _, err := s.busy(ctx, provider); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, longestWait, errs.StackBusy.Newf("stack %s has been busy for %s", r.Provider, longestWait))
	defer cancel()
	var log bytes.Buffer
	var until context.Context
	if slices.Equal(e.verbs, []string{spec.Dump}) { // it changes nothing, and its consumer may be paused for it
		until = ctx
	}
	err = s.engine.Walk(waiting, steps.Inline{
		Until:     until,
		SubjectID: provider.ID, Within: step, Log: &log,
		Plan: func(ctx context.Context) (run steps.Run, tree steps.Node, err error) {
			if provider, socket, err = s.providerOf(ctx, r); err == nil { // it may have changed during the wait
				err = s.checkRunning(ctx, provider, socket, e.verbs)
			}
			if err == nil && e.before != nil {
				err = e.before(provider, socket)
			}
			if err != nil || len(e.verbs) == 0 {
				return run, tree, err
			}
			return inlineRun(r, provider, e.verbs), s.tree(provider, socket, e.verbs), nil
		},
		Prepare: func(root *steps.Step) {
			steps.Share(root, new(action.Extra(credentials.Vars(socket))))
			steps.Share(root, e.streams)
		},
	})
	return blame(ctx, step, r, spec.NewMasker([]string{credentials.Password}), log.String(), err)
}

// inlineRun has an id that is the same after a restart, so that a throwaway container is found again.
func inlineRun(r row, provider *stack.Installed, verbs []string) steps.Run {
	return steps.Run{
		ID: fmt.Sprint(r.ID, "-", verbs[0], len(verbs)), Tenant: r.Tenant, Environment: r.Environment,
		Subject: provider.Name, SubjectID: provider.ID, Revision: provider.Revision,
	}
}

func (s *Service) tree(provider *stack.Installed, socket spec.Socket, verbs []string) steps.Node {
	var nodes []steps.Node
	for _, verb := range verbs {
		nodes = append(nodes, s.actions.Hook(provider, spec.HookAt(spec.Sockets, socket.Name, verb)))
	}
	return steps.Sequence(socket.Name, nodes...)
}

// blame gives the step the actions' log, and says in which stack they failed.
func blame(ctx context.Context, step *steps.Step, r row, mask spec.Masker, log string, err error) error {
	if step != nil && log != "" {
		step.Logf(ctx, "%s", strings.TrimSuffix(mask.Text(log), "\n"))
	}
	failure, coded := errors.AsType[*errs.Error](err)
	if !coded || failure.Code.Status() < http.StatusInternalServerError || errors.Is(err, context.Cause(ctx)) {
		return err
	}
	failure = failure.Masked(mask.Text)
	failure.Message = "in stack " + r.Provider + ", " + failure.Message
	return failure.Hint("look at it with: shc stack logs %s", r.Provider)
}
