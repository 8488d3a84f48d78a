package node

import (
	"context"
	"crypto/ed25519"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

// State is the operator's word on a node.
type State string

// The states.
const (
	Active  State = "active"
	Drained State = "drained"
	// Halted is drained while it was silent, which says that it has stopped.
	Halted  State = "halted"
	Removed State = "removed"
)

// Record is a row of the nodes table.
type Record struct {
	Name     string `gorm:"primaryKey"`
	State    State
	AgentKey string
	// Address is the public one, or empty.
	Address string
	Labels  map[string]string `gorm:"serializer:json"`
	Facts   Facts             `gorm:"serializer:json"`
	SwarmID string
}

// TableName tells GORM where nodes are stored.
func (Record) TableName() string { return "nodes" }

// Nodes has every machine of the installation, and the links to them.
type Nodes struct {
	db       *db.DB
	local    *Local
	instance string
	key      ed25519.PrivateKey

	// changing orders the changes of records, and proving the proofs of swarm ids.
	changing, proving sync.Mutex
	// unproved has when each node's claim to a swarm id last failed. proving guards it.
	unproved map[string]time.Time

	// workers has the name that each id was last listed under.
	workers sync.Map

	mu      sync.Mutex
	records map[string]Record
	links   map[string]*remote
	changed chan struct{}
}

// Open reads the nodes. seed makes the key by which agents know this installation.
func Open(ctx context.Context, database *db.DB, local *Local, instance string, seed []byte) (*Nodes, error) {
	n := &Nodes{
		db: database, local: local, instance: instance, key: ed25519.NewKeyFromSeed(seed),
		unproved: map[string]time.Time{}, records: map[string]Record{}, links: map[string]*remote{}, changed: make(chan struct{}),
	}
	var rows []Record
	if err := database.Read(ctx).Find(&rows).Error; err != nil {
		return nil, err
	}
	for _, row := range rows {
		n.records[row.Name] = row
	}
	facts, err := local.Facts(ctx)
	if err != nil {
		return nil, err
	}
	return n, n.change(ctx, LocalName, func(_ *gorm.DB, r *Record) error {
		r.Facts = facts
		return nil
	})
}

// Host returns the node that a stored row names. Every call on one that is away fails.
func (n *Nodes) Host(name string) Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	host := Host{Record: n.records[name], instance: n.instance}
	switch linked := n.links[name]; {
	case name == LocalName:
		host.Machine, host.Present = n.local, true
	case linked.linked():
		host.Machine, host.Present = linked, true
	default:
		host.Machine = away(name)
	}
	return host
}

// Local returns the server's own node.
func (n *Nodes) Local() Host { return n.Host(LocalName) }

// All returns the nodes that have not been removed: the server's own, and then the others by name.
func (n *Nodes) All() []Host {
	hosts := []Host{n.Local()}
	for _, name := range n.names() {
		if host := n.Host(name); name != LocalName && host.State != Removed {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// Present returns those of All that answer.
func (n *Nodes) Present() []Host {
	return slices.DeleteFunc(n.All(), func(h Host) bool { return !h.Present })
}

// InSwarm returns the node that has that id in the swarm, or the zero Host.
func (n *Nodes) InSwarm(id string) (found Host) {
	for _, name := range n.names() {
		if host := n.Host(name); id != "" && host.SwarmID == id && (found.Name == "" || found.State == Removed) {
			found = host
		}
	}
	return found
}

func (n *Nodes) names() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.records))
}

// Routes are the address ranges that any of the nodes that answer already reaches.
func (n *Nodes) Routes() (all []netip.Prefix) {
	for _, host := range n.Present() {
		routes, _ := host.Routes() // that node's engine refuses what overlaps
		all = append(all, routes...)
	}
	return all
}

// Find returns a node that someone has named.
func (n *Nodes) Find(name string) (Host, error) {
	if host := n.Host(name); host.Name != "" && host.State != Removed {
		return host, nil
	}
	return Host{}, errs.NotFound.Newf("there is no node %.60q", name).Hint("an operator lists them with `shc node list`; a Swarm worker needs `shc agent` to be one")
}

// Visit makes Nodes a steps.Places. The server's own node is always in reach.
func (n *Nodes) Visit(name string) (steps.Visit, error) {
	switch host := n.Host(name); {
	case host.Stopped():
		return nil, steps.ErrGone
	case !host.Present:
		return nil, steps.ErrAway
	default:
		visit, _ := host.Machine.(steps.Visit)
		return visit, nil
	}
}

// Changed returns a channel that closes when a node next comes, goes or is changed.
func (n *Nodes) Changed() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.changed
}

func (n *Nodes) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	close(n.changed)
	n.changed = make(chan struct{})
}

// change stores a node's record, which is empty if it is new, with whatever else edit writes.
func (n *Nodes) change(ctx context.Context, name string, edit func(*gorm.DB, *Record) error) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	record := n.Host(name).Record
	if record.Name, record.Labels = name, maps.Clone(record.Labels); record.Labels == nil {
		record.Labels = map[string]string{}
	}
	return n.db.Write(ctx, func(tx *gorm.DB) error {
		if err := errors.Join(Lock(tx), edit(tx, &record)); err != nil {
			return err
		}
		if err := tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&record).Error; err != nil {
			return err
		}
		n.update(func() { n.records[name] = record }) // under the lock, so that no reservation misses a drain
		return nil
	})
}

// Lock makes other transactions that reserve anything on any node wait for this one.
func Lock(tx *gorm.DB) error {
	return tx.Exec("UPDATE nodes SET name = name WHERE name = ?", LocalName).Error
}

type installation struct {
	ID   int
	Name string
}

func (installation) TableName() string { return "installation" }

// Instance returns the name that tells this installation's objects from another's on one engine.
func Instance(ctx context.Context, database *db.DB) (string, error) {
	var row installation
	err := database.Write(ctx, func(tx *gorm.DB) error {
		if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&installation{1, spec.NewID()}).Error; err != nil {
			return err
		}
		return tx.Take(&row).Error
	})
	return row.Name, err
}

// StoredInstance is like Instance, but writes nothing. It is empty before the first start.
func StoredInstance(ctx context.Context, database *db.DB) (string, error) {
	var row installation
	err := database.Read(ctx).Limit(1).Find(&row).Error
	return row.Name, err
}
