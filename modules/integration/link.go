// Package integration connects plugs to sockets, and keeps each consumer's credentials.
package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"shc/modules/action"
	"shc/modules/platform/db"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// row is one consumer's credentials for one socket. It belongs to the consumer's data record, so it outlives the stack.
type row struct {
	ID string
	spec.Scope
	Consumer, ConsumerData, Plug string
	Provider, ProviderData       string
	Socket, Interface            string
	Login                        string
	// Sealed is the password.
	Sealed []byte
	// Connected keeps the provider from being uninstalled.
	Connected bool
	// Overlay says that the two stacks meet in their environment's overlay.
	Overlay bool
}

func (row) TableName() string { return "links" }

func (r row) owner() string { return "link " + r.ID }

// Containers says how a provider's service is.
type Containers interface {
	Observe(ctx context.Context, installed *stack.Installed, service string) ([]runtime.Replica, error)
	EnsureOverlay(ctx context.Context, provider *stack.Installed, service string) error
}

// Service reads and writes the links table, and runs sockets' actions.
type Service struct {
	db         *db.DB
	engine     *steps.Engine
	stacks     *stack.Store
	sealer     stack.Sealer
	actions    *action.Runner
	containers Containers
	swarm      Swarm

	reserved, connect steps.Maker[connectOptions]
	leave             steps.Maker[leaveOptions]
}

// New defines the kinds of step that connect and disconnect.
func New(engine *steps.Engine, database *db.DB, stacks *stack.Store, sealer stack.Sealer, actions *action.Runner, containers Containers, swarm Swarm) *Service {
	s := &Service{db: database, engine: engine, stacks: stacks, sealer: sealer, actions: actions, containers: containers, swarm: swarm}
	s.defineSteps()
	return s
}

func (s *Service) newRow(consumer stack.Stack, m match) row {
	return s.withLogin(row{
		Scope: consumer.Scope, Consumer: consumer.Name, ConsumerData: consumer.DataID, Plug: m.plug,
		Provider: m.provider.Name, ProviderData: m.provider.DataID, Socket: m.socket.Name, Interface: m.socket.Interface,
	}, spec.NewID())
}

// withLogin makes a user's name that every database takes unquoted. It has no underscore, which in MariaDB's grants matches any character.
func (s *Service) withLogin(r row, id string) row {
	r.ID, r.Login = id, fmt.Sprintf("%.18s%s", strings.ReplaceAll(r.Consumer, "-", ""), id)
	r.Sealed = s.sealer.Seal(r.owner(), []byte(strings.ToLower(rand.Text() + rand.Text())[:32]))
	return r
}

func (s *Service) credentials(r row) (spec.Credentials, error) {
	password, err := s.sealer.Open(r.owner(), r.Sealed)
	return spec.Credentials{User: r.Login, Password: string(password)}, err
}

func within(query *gorm.DB, scope spec.Scope) *gorm.DB {
	return db.Within(query, scope.Tenant, scope.Environment).Model(&row{})
}

func rowsOf(query *gorm.DB, scope spec.Scope, consumerData string) (rows []row, err error) {
	err = within(query, scope).Where("consumer_data = ?", consumerData).Order("plug, provider, socket").Find(&rows).Error
	return rows, err
}

// byID returns the zero row if it has gone.
func byID(query *gorm.DB, scope spec.Scope, id string) (r row, err error) {
	err = within(query, scope).Where("id = ?", id).Limit(1).Find(&r).Error
	return r, err
}

func setConnected(tx *gorm.DB, scope spec.Scope, id string, connected bool) error {
	return within(tx, scope).Where("id = ?", id).Update("connected", connected).Error
}

func forget(tx *gorm.DB, scope spec.Scope, id string) error {
	return within(tx, scope).Where("id = ?", id).Delete(&row{}).Error
}

// ForgetProvided drops the kept links to a provider whose data is being deleted.
func ForgetProvided(tx *gorm.DB, scope spec.Scope, providerData string) error {
	return within(tx, scope).Where("provider_data = ? AND NOT connected", providerData).Delete(&row{}).Error
}

// List returns an environment's integrations, or with a name those at either end of which it stands.
func (s *Service) List(ctx context.Context, scope spec.Scope, name string) ([]wire.Integration, error) {
	query := within(s.db.Read(ctx), scope).Order("consumer, plug, provider")
	if name != "" {
		query = query.Where("consumer = ? OR provider = ?", name, name)
	}
	var rows []row
	err := query.Find(&rows).Error
	listed := make([]wire.Integration, len(rows))
	for i, r := range rows {
		status := "kept"
		if r.Connected {
			status = "connected"
		}
		listed[i] = wire.Integration{Consumer: r.Consumer, Plug: r.Plug, Provider: r.Provider, Socket: r.Socket, User: r.Login, Status: status}
	}
	return listed, err
}
