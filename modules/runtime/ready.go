package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const (
	kindAwait = "service.await"

	readyLimit    = 5 * time.Minute
	completeLimit = time.Hour

	// A service that gives no other sign is ready once it has been seen running this often.
	looksNeeded = 3
	lookGap     = 500 * time.Millisecond

	// The pause between probes is this share of the time waited so far, so readiness is noticed
	// within a few percent of any boot time. An exec costs far more than a dial.
	dialPauseShare, minDialPause   = 25, 4 * time.Millisecond
	checkPauseShare, minCheckPause = 8, 25 * time.Millisecond
)

type awaitOptions struct {
	Service string `json:"service"`
	// Complete waits for exit 0.
	Complete bool  `json:"complete,omitempty"`
	Only     []int `json:"only,omitempty"`
	// Steady wants the three looks even where a port accepts, since an old replica is to be given up for this one.
	Steady bool `json:"steady,omitempty"`
}

type checkOptions struct {
	// Except names the services that were unwell before the deployment, and that it has left alone.
	Except []string `json:"except,omitempty"`
}

var errTooSlow = errors.New("not ready in time")

func (r *Runtime) defineReadiness(engine *steps.Engine) {
	r.await = steps.Define(engine, steps.Kind[awaitOptions]{
		Name: kindAwait,
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, o awaitOptions) error {
			defer r.syncPorts(ctx, t, o.Service) // it may have been between two crashes before
			group, ctx := errgroup.WithContext(ctx)
			service := t.service(o.Service)
			replicas, err := notPassedOver(s, t, o.Service, o.Only)
			for _, replica := range replicas {
				group.Go(func() error { return t.driver.Await(ctx, s, t, service, replica, o) })
			}
			return cmp.Or(group.Wait(), err)
		}),
	})
	r.check = steps.Define(engine, steps.Kind[checkOptions]{Name: "service.check", Do: on(r, checkServices)})
}

func checkServices(ctx context.Context, s *steps.Step, t Target, o checkOptions) error {
	for _, name := range t.Spec().Order() {
		for replica := 1; replica <= t.service(name).Replicas && !slices.Contains(o.Except, name); replica++ {
			if err := t.driver.Recheck(ctx, s, t, t.service(name), replica); err != nil {
				return err
			}
		}
	}
	return nil
}

func (composeDriver) Await(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int, o awaitOptions) error {
	return (&wait{step: s, target: t, service: service, replica: replica, complete: o.Complete, steady: o.Steady}).run(ctx)
}

func (d composeDriver) Recheck(ctx context.Context, s *steps.Step, t Target, service spec.Service, replica int) error {
	seen, err := t.sight(ctx, service, replica)
	if err != nil || seen.up() && !seen.unhealthy() && seen.RestartCount == 0 { // one that has restarted may not be the process that was found ready
		return err
	}
	defer d.syncPorts(ctx, t, service.Name)
	return d.Await(ctx, s, t, service, replica, awaitOptions{})
}

// wait follows one replica until it is ready, or cannot become so.
type wait struct {
	step             *steps.Step
	target           Target
	service          spec.Service
	replica          int
	complete, steady bool

	began    time.Time
	limit    time.Duration
	seen     sighting
	seenAt   time.Time
	awaiting string
	// checkSaid is the output of the last health check, if that failed.
	checkSaid string
	crashes   crashCount
	needs     *conditions

	// These start over when the container does.
	looks    int
	lookedAt time.Time
	checkAt  time.Time
}

func (w *wait) run(ctx context.Context) error {
	w.began, w.needs = time.Now(), newConditions(w.step, w.target.containerName(w.service.Name, w.replica))
	if err := w.look(ctx); err != nil {
		return err
	}
	w.needs.all = w.conditions()
	err := w.follow(ctx)
	w.needs.end(ctx, err)
	return err
}

func (w *wait) follow(ctx context.Context) error {
	changed, stop := w.target.engine().Watch(w.seen.ID)
	defer stop()
	w.limit = w.timeLimit()
	ctx, cancel := context.WithTimeoutCause(ctx, w.limit, errTooSlow)
	defer cancel()
	for {
		done, err := w.judge(ctx)
		if !done && err == nil {
			err = w.pause(ctx, changed)
		}
		if !done && errors.Is(context.Cause(ctx), errTooSlow) {
			return w.failure(ctx, "was not ready after %s: still waiting for %s", w.limit, w.awaiting)
		}
		if done || err != nil {
			return err
		}
	}
}

func (w *wait) timeLimit() time.Duration {
	if w.complete {
		return completeLimit
	}
	if check := w.seen.Config.Healthcheck; check != nil {
		return readyLimit + check.StartPeriod
	}
	return readyLimit
}

func (w *wait) look(ctx context.Context) error {
	seen, err := w.target.sight(ctx, w.service, w.replica)
	if err != nil {
		return err
	}
	if stopped, err := seen.stoppedWithEngine(ctx); err != nil {
		return err
	} else if stopped {
		if err := w.target.engine().Start(ctx, seen.ID); err != nil {
			return errs.StackFailed.Newf("service %s could not be started after its engine had restarted: %v", w.service.Name, err)
		}
		return w.look(ctx)
	}
	if !seen.up() || w.seenAt.IsZero() || seen.State.StartedAt != w.seen.State.StartedAt {
		w.looks, w.lookedAt, w.checkAt, w.checkSaid = 0, time.Time{}, time.Time{}, ""
		w.needs.startOver()
	}
	w.needs.note(mustRun, seen.up() || seen.finished())
	w.seen, w.seenAt = seen, time.Now()
	if seen.up() && w.seenAt.Sub(w.lookedAt) >= lookGap {
		w.looks, w.lookedAt = w.looks+1, w.seenAt
	}
	return nil
}

// pause ends when it is time to probe again. Events only hasten the next look: the engine may drop them.
func (w *wait) pause(ctx context.Context, changed <-chan struct{}) error {
	nextLook := w.seenAt.Add(lookGap)
	if w.seen.up() {
		nextLook = w.lookedAt.Add(lookGap)
	}
	select {
	case <-time.After(min(max(time.Since(w.began)/dialPauseShare, minDialPause), time.Until(nextLook))):
		if time.Now().Before(nextLook) {
			return nil
		}
	case <-changed:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	w.report(ctx)
	return w.look(ctx)
}

func (w *wait) report(ctx context.Context) {
	w.needs.report(ctx)
	said := strings.TrimSuffix(": "+strings.TrimSpace(w.checkSaid), ": ")
	w.step.Report(steps.Progress{
		Done: int64(time.Since(w.began).Seconds()), Total: int64(w.limit.Seconds()), Unit: "seconds",
		Text: w.step.Mask(ctx, "waiting for "+w.awaiting+said),
	})
}

func (w *wait) judge(ctx context.Context) (done bool, err error) {
	switch seen := w.seen; {
	case seen.finished():
		w.needs.note(mustFinish, true)
		return w.pass("finished")
	case !seen.State.Running:
		if w.complete {
			w.needs.note(mustRun, true)
			w.needs.note(mustFinish, false)
		}
		return false, w.exited(ctx)
	case seen.unhealthy() && !w.complete: // a one-shot may carry the check of its image's server
		w.needs.note(mustPassItsTest, false)
		return false, w.unhealthy(ctx)
	case seen.State.Restarting:
		w.awaiting = "it to stop crashing"
		return false, w.countCrash(ctx)
	case w.complete:
		w.needs.note(mustFinish, false)
		w.awaiting = "it to finish"
		return false, nil
	}
	sign := w.sign(ctx)
	if sign == "" {
		return false, nil
	}
	if missing := w.seen.unanswered(ctx, w.needs); missing != "" {
		w.awaiting = missing
		return false, nil
	}
	// The address that answered may since have gone to another container.
	probed := w.seen.State.StartedAt
	if err := w.look(ctx); err != nil || !w.seen.up() || w.seen.State.StartedAt != probed {
		return false, err
	}
	return w.pass(sign)
}

func (w *wait) pass(result string) (bool, error) {
	w.step.ReportPart(steps.Part{Name: strings.TrimPrefix(w.seen.Name, "/"), Result: result})
	return true, nil
}

// sign returns what shows the running replica to be ready, or "" while nothing does.
func (w *wait) sign(ctx context.Context) string {
	switch seen := w.seen; {
	case seen.engineSays("healthy"):
		w.needs.note(mustPassItsTest, true)
		w.checkSaid = ""
		return "healthy"
	case seen.checkCommand() == nil:
		sign := w.signWithoutCheck(ctx)
		w.needs.note(w.lesserSign(), sign != "")
		return sign
	// A database's check passes early, against a temporary server that has no port. So the port comes first.
	case len(seen.ports) > 0 && !w.needs.note(mustOpen, seen.anyPortAccepts(ctx)):
		w.awaiting = fmt.Sprintf("a port of %v to accept connections", seen.ports)
	case time.Now().After(w.checkAt):
		failure, said := seen.runCheck(ctx)
		w.checkAt = time.Now().Add(min(max(time.Since(w.began)/checkPauseShare, minCheckPause), 2*time.Second))
		if w.needs.note(mustPassItsTest, failure == "") {
			w.checkSaid = ""
			return "healthy"
		}
		if ctx.Err() == nil {
			w.awaiting, w.checkSaid = "its health check to pass ("+failure+")", said
		}
	}
	return ""
}

func (w *wait) signWithoutCheck(ctx context.Context) string {
	switch {
	case !w.steady && w.seen.anyPortAccepts(ctx):
		return "accepts connections"
	case w.looks >= looksNeeded:
		return "keeps running"
	}
	w.awaiting = "it to open a port or keep running"
	return ""
}

func (w *wait) unhealthy(ctx context.Context) error {
	results := w.seen.State.Health.Log
	if len(results) == 0 {
		return w.failure(ctx, "is unhealthy: its health check failed")
	}
	last := results[len(results)-1]
	w.checkSaid = last.Output
	return w.failure(ctx, "is unhealthy: its health check ended with exit code %d", last.ExitCode)
}
