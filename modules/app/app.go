// Package app admits a request, composes its step tree and submits it. It owns no table, and
// holds no rule but order.
package app

import (
	"context"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"shc/modules/action"
	"shc/modules/audit"
	"shc/modules/build"
	"shc/modules/certificate"
	"shc/modules/ingress"
	"shc/modules/integration"
	"shc/modules/job"
	"shc/modules/metrics"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/notify"
	"shc/modules/platform/db"
	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/repo"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/zone"
)

// The kinds of deployment.
const (
	KindInstall   = "install"
	KindUpgrade   = "upgrade"
	KindRollback  = "rollback"
	KindUninstall = "uninstall"
	KindDown      = "down"
	KindStop      = "stop"
	KindStart     = "start"
	KindRestart   = "restart"
	KindHeal      = "heal"
	KindBackup    = "backup"
	KindRestore   = "restore"
	// KindRun is that of an order for a job or a workflow, until the stack has said which.
	KindRun = "run"
)

// Parts are the modules that the verbs put in order.
type Parts struct {
	DB           *db.DB
	Steps        *steps.Engine
	Secrets      secret.Store
	Stacks       *stack.Store
	Data         *storage.Store
	Uploads      *storage.Uploads
	Catalogue    *repo.Catalogue
	Nodes        *node.Nodes
	Runtime      *runtime.Runtime
	Networks     *network.Service
	Builder      *build.Builder
	Ingress      *ingress.Service
	Firewall     *ingress.Firewall
	Shelf        *secret.Shelf
	Sealer       *secret.Sealer
	Zones        *zone.Service
	Certificates *certificate.Service
	Metrics      *metrics.Registry
	Receivers    *notify.Service
	// LocalImages are the patterns of the node's own images that every tenant may use.
	LocalImages []string
	Providers   storage.Providers
	// Floor is the free disk below which new work is refused.
	Floor disk.Floor
	// Advertise is the URL at which agents reach the API, or empty.
	Advertise string
	// NodePatience is how long a deployment waits for a node before it names it, and may be deleted.
	NodePatience time.Duration
}

// Caller is who asks, and where.
type Caller struct {
	spec.Scope
	Actor string `json:"actor"`
	// Operator is free of the rules on a tenant's names, ports and images, though not of its quota.
	Operator bool `json:"operator,omitempty"`
}

// Record stores an audit event of the caller's.
func (c Caller) Record(tx *gorm.DB, code errs.Code, subject string, details ...string) error {
	return audit.Record(tx, audit.Event{Scope: c.Scope, Actor: c.Actor, Code: code, Subject: subject, Detail: strings.Join(details, ", ")})
}

// line is what the caller's work waits in, where a tenant's flood must not hold up the operator.
func (c Caller) line() string {
	if c.Operator {
		return c.Tenant + "/operator"
	}
	return c.Tenant
}

// Reading a bundle or a revision takes a processor and its size in memory, so a tenant gets few at a time.
const heavyAtOnce = 2

// Service has the verbs.
type Service struct {
	Parts
	Links *integration.Service
	// Follower and Backups are set before any step runs.
	Follower Follower
	Backups  Backups
	// Healer is set before any agent links.
	Healer Healer
	hooks  *action.Runner

	recorded                                              steps.Maker[recordOptions]
	revised                                               steps.Maker[revisionOptions]
	takeDown, passHooks, deleteSecrets, settle, planLater steps.Maker[steps.None]
	storeSecrets, dropSecrets                             steps.Maker[secretsOptions]
	promisePostBackup                                     steps.Maker[steps.None]
	dropLeft                                              steps.Maker[leftOptions]
	lowerDisk                                             steps.Maker[diskOptions]

	images imageGuard
	// outdated has, by node, whether that runs something newer than the database.
	outdated sync.Map

	amending                                      sync.Mutex
	admitting, opening, keys, removing, deploying *limit.Gate
	meter                                         meter
	census                                        census
}

// New defines the verbs' own kinds of step, and what their ends mean.
func New(parts Parts) *Service {
	s := &Service{
		Parts: parts, admitting: limit.NewGate(heavyAtOnce), opening: limit.NewGate(heavyAtOnce),
		keys: limit.NewGate(1), removing: limit.NewGate(1), deploying: limit.NewGate(1), meter: meter{asked: limit.NewRate(1.0/60, 1)},
	}
	s.hooks = action.New(s.Steps, s.Stacks, s.Nodes, s.Runtime, s.setVars)
	s.Links = integration.New(s.Steps, s.DB, s.Stacks, s.Sealer, s.hooks, s.Runtime, s.Nodes)
	s.Runtime.Overlaid = s.Links.Overlaid
	s.monitor()
	s.defineRecords()
	s.defineRevisions()
	s.defineBackups()
	s.planLater = steps.Define(s.Steps, steps.Kind[steps.None]{Name: "plan", Do: s.doPlan})
	for kind, ending := range map[string]steps.Ending{
		KindInstall: endInstall, KindUpgrade: endRevision(errs.StackUpgraded), KindRollback: endRevision(errs.StackRolledBack),
		KindUninstall: s.endUninstall, KindDown: endDown, KindStop: endStop, KindStart: endStart, KindRestart: endStart,
		KindRestore: endRestore, job.KindJob: endTask, job.KindWorkflow: endTask,
	} {
		s.Steps.OnEnd(kind, s.releasingUploads(recordingFailure(ending)))
	}
	s.Steps.OnEnd(KindHeal, endHeal)
	return s
}

// Open returns a stack with its revision.
func (s *Service) Open(ctx context.Context, scope spec.Scope, name string) (*stack.Installed, error) {
	row, err := s.Stacks.Find(ctx, scope, name)
	if err != nil {
		return nil, err
	}
	leave, err := s.opening.Enter(ctx, scope.Tenant)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.Stacks.Open(ctx, row)
}

// URLs are the addresses of a stack's routes.
func (s *Service) URLs(summary stack.Summary) []string {
	urls := make([]string, len(summary.Routes))
	for i, route := range summary.Routes {
		urls[i] = s.Ingress.URL(route, s.Certificates.Secure)
	}
	return urls
}

func parseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < 0 {
		return 0, errs.BadRequest.Newf("the timeout %.40q is not a duration such as 90s or 10m", text)
	}
	return timeout, nil
}

// recordEvent stores one event for a deployment's end, however often a stuck one ends.
func recordEvent(tx *gorm.DB, run steps.Run, code errs.Code, detail string) error {
	return audit.Record(tx, audit.Event{ID: run.ID, Scope: stack.ScopeOf(run), Actor: run.Actor, Code: code, Subject: run.Subject, Detail: detail, Deployment: run.ID})
}

func recordingFailure(ending steps.Ending) steps.Ending {
	return func(tx *gorm.DB, run steps.Run) error {
		var err error
		if run.Revision > 0 { // else it ended before it was planned, and changed nothing
			err = ending(tx, run)
		}
		if err != nil || run.Error == nil || run.Actor == job.Actor { // a job's history has those, within bounds
			return err
		}
		return recordEvent(tx, run, run.Error.Code, run.Kind+": "+run.Error.Message)
	}
}

// conclude gives the stack its new status, and records the event.
func conclude(tx *gorm.DB, run steps.Run, status stack.Status, code errs.Code) error {
	if err := stack.SetStatus(tx, stack.ScopeOf(run), run.SubjectID, status); err != nil {
		return err
	}
	return recordEvent(tx, run, code, "")
}
