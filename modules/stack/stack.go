// Package stack stores stacks, their revisions and their bundles.
package stack

import (
	"context"
	"errors"
	"sync"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Status is what a stack should be doing.
type Status string

// The statuses. Degraded is never stored: it is a running stack that the engine shows to be short of containers.
const (
	Created  Status = "created"
	Running  Status = "running"
	Degraded Status = "degraded"
	Split    Status = "split"
	Stopped  Status = "stopped"
	Down     Status = "down"
	Failed   Status = "failed"
)

// Stack is one installed app.
type Stack struct {
	ID string
	spec.Scope
	Name     string
	Status   Status
	Revision int
	// LastRevision is the highest number that a revision has had, so that none is used twice.
	LastRevision int
	App          string
	Version      string
	Runtime      string
	Summary      Summary `gorm:"serializer:json"`
	Node         string
	DataID       string
	// PastHooks says that an uninstall got past post_uninstall, and may have removed what it needs.
	PastHooks bool
	// Deployment is the live one. In a step, it is the step's own.
	Deployment string
	CreatedBy  string
	CreatedAt  time.Time
}

// Summary is the part of a revision that lists show, so that they unseal nothing. Its JSON is a stored format.
type Summary struct {
	Services []ServiceSummary `json:"services"`
	Routes   []string         `json:"routes"` // HOST or HOST/PATH
	Ports    []string         `json:"ports"`

	Nodes []string `json:"nodes,omitempty"`
	// Plain are the hosts that get no certificate.
	Plain    []string `json:"plain,omitempty"`
	Segments []string `json:"segments,omitempty"`
	// Listed is the name that the catalogue was asked for, and Repo the repo. Both are empty for a folder.
	Listed string `json:"listed,omitempty"`
	Repo   string `json:"repo,omitempty"`

	VApps     []spec.VApp     `json:"vapps,omitempty"`
	Sockets   []wire.Socket   `json:"sockets,omitempty"`
	Jobs      []string        `json:"jobs,omitempty"`
	Workflows []string        `json:"workflows,omitempty"`
	Schedules []spec.Schedule `json:"schedules,omitempty"`
	Exporters []spec.Exporter `json:"exporters,omitempty"`
}

// ServiceSummary describes a service that has replicas.
type ServiceSummary struct {
	Name      string `json:"name"`
	Image     string `json:"image"`
	Replicas  int    `json:"replicas"`
	MayFinish bool   `json:"may_finish,omitempty"`
}

// Summary picks what lists show.
func (r Revision) Summary() Summary {
	s, mask := r.Spec, r.Spec.Masker()
	summary := Summary{
		Ports: []string{}, Nodes: r.Nodes, Segments: s.Segments(), Listed: r.Request.App, Repo: r.Request.Repo, VApps: s.VApps,
		Jobs: s.Hooks.Names(spec.Jobs), Workflows: s.Hooks.Names(spec.Workflows), Schedules: s.Schedules, Exporters: s.Exporters,
	}
	for _, socket := range s.Sockets {
		summary.Sockets = append(summary.Sockets, wire.Socket{Name: socket.Name, Interface: socket.Interface})
	}
	for _, service := range s.Services {
		if service.Replicas > 0 {
			summary.Services = append(summary.Services,
				ServiceSummary{service.Name, mask.Text(service.Image), service.Replicas, s.MayFinish(service)})
		}
		for _, port := range service.HeldPorts() {
			summary.Ports = append(summary.Ports, port.String())
		}
	}
	for _, route := range s.Routes {
		if summary.Routes = append(summary.Routes, route.Host+route.Path); route.Plain {
			summary.Plain = append(summary.Plain, route.Host)
		}
	}
	return summary
}

// Sealer encrypts what may hold secrets.
type Sealer interface {
	Seal(owner string, plain []byte) []byte
	Open(owner string, sealed []byte) ([]byte, error)
	Fingerprint(plain []byte) string
}

// Store reads and writes the stacks, revisions and bundles tables.
type Store struct {
	db     *db.DB
	sealer Sealer
	// unpacked has a weak.Pointer to each bundle that is in memory, by its owner. One install reads its bundle several times.
	unpacked sync.Map
}

// NewStore makes a Store.
func NewStore(database *db.DB, sealer Sealer) *Store { return &Store{db: database, sealer: sealer} }

func within(query *gorm.DB, scope spec.Scope) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment)
}

// Find returns the stack of that name.
func (s *Store) Find(ctx context.Context, scope spec.Scope, name string) (Stack, error) {
	return Find(s.db.Read(ctx), scope, name)
}

// Find returns the stack of that name, as query sees it.
func Find(query *gorm.DB, scope spec.Scope, name string) (Stack, error) {
	var row Stack
	err := within(query, scope).Where("name = ?", name).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Stack{}, errs.StackNotFound.Newf("there is no stack %.60q in %s", name, scope.Path()).Hint("list them with: shc stack list")
	}
	return row, err
}

// RequireFree refuses a name that a stack has.
func RequireFree(query *gorm.DB, scope spec.Scope, name string) error {
	switch row, err := Find(query, scope, name); {
	case errs.Is(err, errs.StackNotFound):
		return nil
	case err != nil:
		return err
	default:
		return errs.StackExists.Newf("stack %q already exists in %s, and is %s", name, scope.Path(), row.Status).
			Hint("choose another --stack, or run: shc upgrade %s", name)
	}
}

// List returns an environment's stacks by name.
func (s *Store) List(ctx context.Context, scope spec.Scope) ([]Stack, error) {
	var rows []Stack
	err := within(s.db.Read(ctx), scope).Order("name").Find(&rows).Error
	return rows, err
}

// Insert stores a new stack.
func Insert(tx *gorm.DB, row Stack) error { return tx.Create(&row).Error }

func rowOf(tx *gorm.DB, scope spec.Scope, id string) *gorm.DB {
	return within(tx, scope).Model(&Stack{}).Where("id = ?", id)
}

// Lock makes other transactions that lock the stack wait for this one.
func Lock(tx *gorm.DB, scope spec.Scope, id string) error {
	return rowOf(tx, scope, id).Update("name", gorm.Expr("name")).Error
}

// SetStatus changes a stack's status, if the stack still exists.
func SetStatus(tx *gorm.DB, scope spec.Scope, id string, status Status) error {
	return rowOf(tx, scope, id).Update("status", status).Error
}

// SetPastHooks raises PastHooks.
func SetPastHooks(tx *gorm.DB, scope spec.Scope, id string) error {
	return rowOf(tx, scope, id).Update("past_hooks", true).Error
}

// Delete removes a stack's row, and with it every reservation that it still holds.
func Delete(tx *gorm.DB, scope spec.Scope, id string) error {
	return within(tx, scope).Where("id = ?", id).Delete(&Stack{}).Error
}

// NameOf returns the name of a stack, or "" if it is not in scope.
func NameOf(query *gorm.DB, scope spec.Scope, id string) (string, error) {
	var row Stack
	err := within(query, scope).Select("name").Where("id = ?", id).Limit(1).Find(&row).Error
	return row.Name, err
}

// ByID returns a stack that exists.
func ByID(query *gorm.DB, scope spec.Scope, id string) (row Stack, err error) {
	err = within(query, scope).Where("id = ?", id).Take(&row).Error
	return row, err
}

// RequireUnstuck refuses to wait for a run that holds its stack with a clean-up that keeps failing.
func RequireUnstuck(holder steps.Run) error {
	if holder.Rollback != steps.RollbackStuck {
		return nil
	}
	return errs.StackBusy.Newf("the clean-up of stack %s is stuck, and shc keeps retrying it", holder.Subject).
		Hint("see what is in the way with: shc deployments get %s", holder.ID)
}
