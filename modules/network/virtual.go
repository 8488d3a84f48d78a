package network

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

const maxVirtual = 100

// Virtual is a named set of segments. Its Revision is 0 until it is stored.
type Virtual struct {
	Tenant      string `gorm:"primaryKey"`
	Environment string `gorm:"primaryKey"`
	Name        string `gorm:"primaryKey"`
	Revision    int
	Segments    map[string]wire.Segment `gorm:"serializer:json"`
}

// TableName tells GORM where they are stored.
func (Virtual) TableName() string { return "virtual_networks" }

// Segment is one segment, whose Path is NETWORK/SEGMENT.
type Segment struct {
	wire.Segment
	Path string
}

// Virtuals lists an environment's virtual networks.
func Virtuals(query *gorm.DB, scope spec.Scope) (rows []Virtual, err error) {
	err = db.Within(query, scope.Tenant, scope.Environment).Order("name").Find(&rows).Error
	return rows, err
}

// FindVirtual returns one with no segments if there is none of that name.
func FindVirtual(query *gorm.DB, scope spec.Scope, name string) (Virtual, error) {
	var row Virtual
	err := db.Within(query, scope.Tenant, scope.Environment).Where("name = ?", name).Limit(1).Find(&row).Error
	row.Tenant, row.Environment, row.Name = scope.Tenant, scope.Environment, name
	return row, err
}

// All returns its segments, in order.
func (v Virtual) All() (segments []Segment) {
	for _, name := range slices.Sorted(maps.Keys(v.Segments)) {
		segments = append(segments, Segment{v.Segments[name], v.Name + "/" + name})
	}
	return segments
}

// With returns the network with other segments, unless one of those that it has would be taken from a stack that users lists under its path.
func (v Virtual) With(segments map[string]wire.Segment, users map[string][]string) (Virtual, error) {
	next, err := v, spec.CheckName("network", v.Name)
	next.Segments = map[string]wire.Segment{}
	for name, segment := range segments {
		err = cmp.Or(err, spec.CheckName("segment", name))
		for _, stack := range segment.Stacks {
			err = cmp.Or(err, spec.CheckName("stack", stack))
		}
		segment.Stacks = append([]string{}, slices.Compact(slices.Sorted(slices.Values(segment.Stacks)))...)
		next.Segments[name] = segment
	}
	var faults []errs.Finding
	for _, old := range v.All() {
		now := next.Segments[strings.TrimPrefix(old.Path, v.Name+"/")]
		for _, user := range users[old.Path] {
			if !now.Keeps(user, old.Segment) {
				faults = append(faults, errs.Finding{Field: old.Path, Message: "stack " + user + " has joined it"})
			}
		}
	}
	if err == nil && faults != nil {
		err = errs.SegmentInUse.Newf("network %s would lose a grant that is in use", v.Name).With(faults...).Hint("first deploy the stack without the segment")
	}
	return next, err
}

// Save stores the network as its next revision.
func (v *Virtual) Save(tx *gorm.DB) error {
	var count int64
	if err := db.Within(tx, v.Tenant, v.Environment).Model(&Virtual{}).Count(&count).Error; err != nil {
		return err
	} else if v.Revision == 0 && count >= maxVirtual {
		return errs.TooLarge.Newf("an environment may have %d virtual networks", maxVirtual)
	}
	v.Revision++
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(v).Error
}

// Delete removes the network's row.
func (v Virtual) Delete(tx *gorm.DB) error { return tx.Delete(&v).Error }

// Granted returns the segments at those paths, or refuses the stack unless it may join them all. An empty name is any stack.
func Granted(query *gorm.DB, scope spec.Scope, stack string, paths []string) (segments []Segment, _ error) {
	var faults []errs.Finding
	for _, path := range paths {
		name, part, _ := strings.Cut(path, "/")
		v, err := FindVirtual(query, scope, name)
		segment, found := v.Segments[part]
		switch {
		case err != nil:
			return nil, err
		case !found:
			faults = append(faults, errs.Finding{Field: path, Message: scope.Path() + " has no such segment"})
		case stack != "" && !slices.Contains(segment.Stacks, stack):
			faults = append(faults, errs.Finding{Field: path, Message: "is not granted to stack " + stack})
		}
		segments = append(segments, Segment{segment, path})
	}
	if faults != nil {
		return nil, errs.NotGranted.Newf("the stack may not join a segment").With(faults...).
			Hint("an admin lists it in network.yaml, or runs: shc network grant %s %s", faults[0].Field, stack)
	}
	return segments, nil
}

// Segments returns those at the paths.
func (s *Service) Segments(ctx context.Context, scope spec.Scope, paths []string) ([]Segment, error) {
	return Granted(s.db.Read(ctx), scope, "", paths)
}

// EngineName fits Swarm's 63 characters.
func (s Segment) EngineName(node Node, scope spec.Scope) string {
	name, part, _ := strings.Cut(s.Path, "/")
	return fmt.Sprintf("shc_%.16s_%.16s_%.10x", name, part, sha256.Sum256(fmt.Append(nil, SharedName(node, scope), " ", s.Path, " ", s.Swarm)))
}

// EnsureSegment makes the segment's network unless it exists. For one that spans the swarm, node is the manager.
func (s *Service) EnsureSegment(ctx context.Context, node Node, scope spec.Scope, segment Segment, avoid func() []netip.Prefix) error {
	req := Request{Name: segment.EngineName(node, scope), Internal: true, Scope: scope, Bits: sharedBits}
	if segment.Swarm {
		req.Driver, req.Avoid = docker.Overlay, avoid
	}
	return s.ensureOwn(ctx, node, spec.RoleSegment, req)
}
