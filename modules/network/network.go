// Package network makes networks on subnets of shc's own range, and hands out addresses in the shared ones.
package network

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
	"shc/modules/spec"
)

// Node is the part of a node that networks need.
type Node interface {
	Describe() placement.Node
	Instance() string
	Labels(spec.Scope) docker.Labels
	Engine() *docker.Client
	Routes() ([]netip.Prefix, error)
}

// Request describes a network whose subnet shc chooses, unless it has Pools.
type Request struct {
	docker.NetworkRequest
	Scope spec.Scope
	// StackID is empty for a network that outlives stacks.
	StackID string
	Bits    int
	// Seated doubles the subnet. The engine then hands out only its upper half, and the lower has fixed addresses.
	Seated bool
	// HostAccess leaves the network outside the node's firewall.
	HostAccess bool
	// Avoid returns the routes of the other nodes that an overlay may reach. It may be nil.
	Avoid func() []netip.Prefix
	// pool may narrow the addresses that the engine hands out.
	pool func(netip.Prefix) docker.AddressPool
}

type subnet struct {
	Node    string `gorm:"primaryKey"`
	Network string `gorm:"primaryKey"`
	Prefix  string
	spec.Scope
	StackID *string
	Overlay bool
}

// Service reads and writes the subnets and addresses tables.
type Service struct {
	db    *db.DB
	pools []netip.Prefix

	allocating sync.Mutex
	// sharing is by the network's node and name.
	sharing *limit.Gate
}

// New makes a Service that allocates from pools.
func New(database *db.DB, pools []netip.Prefix) *Service {
	return &Service{db: database, pools: pools, sharing: limit.NewGate(1)}
}

// Ensure creates the network unless it exists.
func (s *Service) Ensure(ctx context.Context, node Node, req Request) (created bool, err error) {
	if len(req.Pools) > 0 {
		return node.Engine().EnsureNetwork(ctx, req.fenced(node))
	}
	prefix, resumed, err := s.allocated(ctx, node, req)
	if err != nil {
		return false, err
	}
	// What a killed server asked for may still be under way, and overlap with itself.
	patience := time.Now().Add(2 * time.Second)
	for refused := []netip.Prefix{}; ; {
		if !prefix.IsValid() {
			if prefix, err = s.allocate(ctx, node, req, refused); err != nil {
				return false, err
			}
		}
		req.Pools = []docker.AddressPool{req.poolOf(prefix)}
		created, err = node.Engine().EnsureNetwork(ctx, req.fenced(node))
		switch {
		case !errors.Is(err, docker.ErrOverlap) || ctx.Err() != nil:
			return created, err
		case resumed && time.Now().Before(patience):
			time.Sleep(50 * time.Millisecond)
		default:
			refused, prefix = append(refused, prefix), netip.Prefix{}
		}
	}
}

func (req Request) poolOf(prefix netip.Prefix) docker.AddressPool {
	if req.pool != nil {
		return req.pool(prefix)
	}
	pool := docker.AddressPool{Subnet: prefix.String(), Gateway: prefix.Addr().Next().String()}
	if req.Seated {
		pool.IPRange = netip.PrefixFrom(At(prefix, 1<<(32-req.Bits)), req.Bits).String()
	}
	return pool
}

func (s *Service) allocated(ctx context.Context, node Node, req Request) (prefix netip.Prefix, found bool, err error) {
	var rows []subnet
	err = db.Within(s.db.Read(ctx), req.Scope.Tenant, req.Scope.Environment).
		Where("node = ? AND network = ?", node.Describe().Name, req.Name).Find(&rows).Error
	if err != nil || len(rows) == 0 {
		return netip.Prefix{}, false, err
	}
	prefix, err = netip.ParsePrefix(rows[0].Prefix)
	return prefix, true, err
}

// allocate records a subnet for the network before the engine hears of it.
func (s *Service) allocate(ctx context.Context, node Node, req Request, refused []netip.Prefix) (netip.Prefix, error) {
	taken, err := node.Routes()
	if err != nil {
		return netip.Prefix{}, err
	}
	if req.Avoid != nil {
		taken = append(taken, req.Avoid()...)
	}
	row := subnet{Node: node.Describe().Name, Network: req.Name, Scope: req.Scope, Overlay: req.Driver == docker.Overlay}
	if req.StackID != "" {
		row.StackID = &req.StackID
	}
	s.allocating.Lock()
	defer s.allocating.Unlock()
	var recorded []string
	if err := s.db.Read(ctx).Model(&subnet{}).Where("node = ? OR overlay OR ?", row.Node, row.Overlay).Pluck("prefix", &recorded).Error; err != nil {
		return netip.Prefix{}, err
	}
	for _, text := range recorded {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return netip.Prefix{}, fmt.Errorf("read the subnets: %w", err)
		}
		taken = append(taken, prefix)
	}
	if req.Seated {
		req.Bits--
	}
	prefix, ok := firstFree(s.pools, slices.Concat(taken, refused), req.Bits)
	if !ok {
		return netip.Prefix{}, errs.NoSubnet.Newf("no /%d subnet is free in %v on node %s", req.Bits, s.pools, row.Node).
			Hint("give the server another --subnet-pool")
	}
	row.Prefix = prefix.String()
	return prefix, s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error })
}

// Subnets returns those of a stack's networks on a node, by the engine's names.
func (s *Service) Subnets(ctx context.Context, h Holder) (map[string]netip.Prefix, error) {
	var rows []subnet
	err := h.rows(s.db.Read(ctx)).Find(&rows).Error
	prefixes := map[string]netip.Prefix{}
	for _, row := range rows {
		if prefixes[row.Network], err = netip.ParsePrefix(row.Prefix); err != nil {
			break
		}
	}
	return prefixes, err
}

// Forget frees the subnets of the chosen networks of a stack, which the engine no longer has.
func (s *Service) Forget(ctx context.Context, h Holder, chosen func(name string) bool) error {
	prefixes, err := s.Subnets(ctx, h)
	names := slices.DeleteFunc(slices.Collect(maps.Keys(prefixes)), func(name string) bool { return !chosen(name) })
	if err != nil || len(names) == 0 {
		return err
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		return h.rows(tx).Where("network IN ?", names).Delete(&subnet{}).Error
	})
}

func (h Holder) rows(query *gorm.DB) *gorm.DB {
	return db.Within(query, h.Tenant, h.Environment).Where("stack_id = ? AND node = ?", h.StackID, h.Node)
}

// Leave frees the subnets that a stack had on a node that it has left.
func (h Holder) Leave(tx *gorm.DB) error { return h.rows(tx).Delete(&subnet{}).Error }

// HasOverlays reports whether the installation has anything on Swarm.
func (s *Service) HasOverlays(ctx context.Context) (bool, error) {
	var count int64
	err := s.db.Read(ctx).Model(&subnet{}).Where("overlay").Count(&count).Error
	return count > 0, err
}

// ForgetNode frees the subnets that outlive stacks, of a node that has been removed.
func ForgetNode(tx *gorm.DB, node string) error {
	return tx.Where("node = ? AND stack_id IS NULL", node).Delete(&subnet{}).Error
}
