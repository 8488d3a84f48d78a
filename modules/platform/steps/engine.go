package steps

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
)

// ErrLocked says that another run holds the subject.
var ErrLocked = errors.New("another deployment holds the lock")

// ErrOverlap says that a run of the same task has not finished.
var ErrOverlap = errors.New("the task is still running")

// Direction says whether a step is being done or undone.
type Direction string

// The directions that an Interceptor sees.
const (
	Doing     Direction = "do"
	Undoing   Direction = "undo"
	salvaging Direction = "salvage"
)

// Interceptor stands around every do and undo, and calls act to let it happen.
type Interceptor func(ctx context.Context, s *Step, direction Direction, act func() error) error

// Masker returns the function that hides a run's secrets in logs and errors.
type Masker func(context.Context, *Step) func(string) string

// Engine runs trees in the background. Each tenant's runs wait in a line of their own, so no tenant waits for another.
type Engine struct {
	db        *db.DB
	log       *slog.Logger
	intercept Interceptor
	mask      Masker
	places    Places
	kinds     map[string]kind
	endings   map[string]Ending
	observer  *Observer
	// queues are by subject, unfinished and lines by tenant, and turns by Node.Turn.
	queues, unfinished, lines, turns *limit.Gate

	life     context.Context
	stop     context.CancelCauseFunc
	draining chan struct{}
	running  sync.WaitGroup

	mu     sync.Mutex
	active map[string]*activeRun
}

// New makes an engine that runs atOnce of each tenant's trees at a time. intercept may be nil.
func New(database *db.DB, log *slog.Logger, atOnce int, mask Masker, intercept Interceptor) *Engine {
	life, stop := context.WithCancelCause(context.Background())
	return &Engine{
		db: database, log: log, mask: mask, intercept: intercept, life: life, stop: stop, draining: make(chan struct{}),
		kinds: map[string]kind{}, endings: map[string]Ending{}, active: map[string]*activeRun{},
		queues: limit.NewGate(1), unfinished: limit.NewGate(maxUnfinished), lines: limit.NewGate(atOnce), turns: limit.NewGate(1),
	}
}

// Submit stores the run and its tree in one transaction with whatever prepare writes, and starts it.
// The caller fills in what the run is; the engine fills in its state. If the subject has another run, it returns ErrLocked.
func (e *Engine) Submit(ctx context.Context, row Run, root Node, prepare func(tx *gorm.DB) error) (Snapshot, error) {
	return e.submit(ctx, row, root, false, prepare)
}

// Enqueue is like Submit, but waits behind the subject's other runs.
func (e *Engine) Enqueue(ctx context.Context, row Run, root Node, prepare func(tx *gorm.DB) error) (Snapshot, error) {
	return e.submit(ctx, row, root, true, prepare)
}

func (e *Engine) submit(ctx context.Context, row Run, root Node, mayQueue bool, prepare func(tx *gorm.DB) error) (Snapshot, error) {
	if !e.admit() {
		return Snapshot{}, errs.Unavailable.Newf("the server is stopping").Hint("try again when it is back")
	}
	defer e.running.Done()
	row.Status, row.Rollback = Running, RollbackNone
	r := newActiveRun(e, row)
	if err := r.plant(0, root); err != nil {
		return Snapshot{}, err
	}
	r.row.StepCount = len(r.steps)
	err := e.db.Write(ctx, func(tx *gorm.DB) error {
		if err := r.joinQueue(mayQueue); err != nil {
			return err
		}
		if err := r.insert(tx); err != nil {
			return err
		}
		return prepare(tx)
	})
	if err != nil {
		r.leaveAll()
		return Snapshot{}, err
	}
	snap, _ := r.snapshot()
	e.launch(r)
	return snap, nil
}

func (e *Engine) admit() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.draining:
		return false
	default:
		e.running.Add(1)
		return true
	}
}

// Resume takes up every run that an earlier server left unfinished or stuck.
func (e *Engine) Resume(ctx context.Context) error {
	var rows []Run
	if err := e.db.Read(ctx).Where(unfinished).Order("lock_key IS NULL, created_at").Find(&rows).Error; err != nil {
		return err
	}
	var resumed []*activeRun
	for _, row := range rows {
		r, err := e.loadWithLogs(ctx, row)
		if err != nil { // one unreadable run must not hold up the others
			e.log.Error("cannot resume a deployment", "deployment", row.ID, "error", err)
			continue
		}
		e.log.Info("resuming a deployment", "deployment", row.ID, "stack", row.Subject, "backwards", row.Error != nil)
		r.rejoin()
		resumed = append(resumed, r)
	}
	for _, r := range resumed { // only now, since one may reach for another's subject
		e.launch(r)
	}
	return nil
}

func (e *Engine) launch(r *activeRun) {
	ctx, cancel := context.WithCancelCause(e.life)
	r.cancel = cancel
	e.mu.Lock()
	defer e.mu.Unlock()
	e.active[r.row.ID] = r
	e.running.Go(func() {
		defer cancel(nil)
		defer r.leaveAll()
		if r.awaitTurn(ctx) {
			r.drive(ctx)
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.active, r.row.ID)
	})
}

func (e *Engine) activeRun(id string) *activeRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.active[id]
}

// Cancel fails the run, which is then undone like any other. The request outlives a crash.
func (e *Engine) Cancel(id, actor string) error {
	r := e.activeRun(id)
	cause := errs.Cancelled.Newf("cancelled by %s", actor)
	if r == nil || !r.markCancelled(cause) {
		return errs.Conflict.Newf("deployment %s has ended, or is already being undone", id).Hint("there is nothing to cancel; to reverse an upgrade, roll the stack back")
	}
	r.cancel(cause)
	return r.flush()
}

func (r *activeRun) markCancelled(cause *errs.Error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.decided || r.row.Error != nil {
		return false
	}
	r.row.Error, r.dirtyRow = cause, true
	r.notifyLocked()
	return true
}

// Shutdown lets runs go on until ctx ends, then interrupts them for the next server to resume.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	close(e.draining)
	e.mu.Unlock()
	defer context.AfterFunc(ctx, func() { e.stop(errShutdown) })()
	e.running.Wait()
	e.stop(errShutdown)
}

func (e *Engine) stopped() bool { return e.life.Err() != nil }

// Uncancelled returns a context that ends with ctx only if the step is Interrupted.
func Uncancelled(ctx context.Context) context.Context {
	detached, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		if Interrupted(ctx) {
			cancel(context.Cause(ctx))
		}
	})
	return detached
}

// Interrupted reports whether ctx ended because the server is stopping or the step's place is away, in
// which case the step will be resumed and should leave its work in place.
func Interrupted(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), errShutdown) || errors.Is(context.Cause(ctx), ErrAway)
}
