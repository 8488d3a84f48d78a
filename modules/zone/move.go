package zone

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"gorm.io/gorm"

	"shc/modules/platform/steps"
	"shc/modules/stack"
)

// Where is the nodes that serve a stack's hosts.
type Where struct {
	// Addresses are the nodes' public ones. Elsewhere says that the zone's own targets, which stand for the server's node, are not among them.
	Addresses []string `json:"addresses,omitempty"`
	Elsewhere bool     `json:"elsewhere,omitempty"`
}

func (w Where) targetsIn(zone Zone) []string {
	if w.Elsewhere {
		return w.Addresses
	}
	targets := slices.Concat(zone.Settings.Targets, w.Addresses)
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(targets, func(target string) bool {
		_, err := netip.ParseAddr(target)
		return err != nil && len(w.Addresses) > 0 // an alias stands alone
	}))))
}

// Move returns the step that points the records that a stack has at other nodes. It comes once those serve.
func (s *Service) Move(ctx context.Context, row stack.Stack, hosts []string, where Where) (steps.Node, error) {
	o := hostsOptions{hosts, where}
	moves, err := s.moves(ctx, row, o)
	if len(moves) == 0 {
		return steps.Node{}, err
	}
	return s.move("point the DNS records at the stack's nodes", o), err
}

type move struct {
	zone      Zone
	add, drop []record
}

func (s *Service) moves(ctx context.Context, row stack.Stack, o hostsOptions) (moves []move, _ error) {
	zones, err := s.List(ctx)
	for _, host := range o.Hosts {
		var have []record
		zone, held := Holding(zones, host)
		if err == nil && held {
			err = recordsOf(s.db.Read(ctx), row).Where("host = ? AND zone = ?", host, zone.Name).Find(&have).Error
		}
		want := zone.recordsFor(row, host, o.Where)
		if m := (move{zone, without(want, have), without(have, want)}); len(have) > 0 && len(want) > 0 && len(m.add)+len(m.drop) > 0 {
			moves = append(moves, m)
		}
	}
	return moves, err
}

func without(records, others []record) []record {
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool { return slices.Contains(others, r) })
}

// doMove changes the rows last, so that it can be repeated.
func (s *Service) doMove(ctx context.Context, step *steps.Step, installed *stack.Installed, o hostsOptions) error {
	moves, err := s.moves(ctx, installed.Stack, o)
	for _, m := range moves {
		provider, err := s.Open(ctx, m.zone)
		if err != nil {
			return err
		}
		if err := m.apply(ctx, provider); err != nil {
			return failure(m.zone, err)
		}
		err = s.db.Write(ctx, func(tx *gorm.DB) (err error) {
			for _, r := range m.drop {
				err = cmp.Or(err, tx.Where("host = ? AND type = ? AND value = ?", r.Host, r.Type, r.Value).Delete(&record{}).Error)
			}
			for _, r := range m.add {
				err = cmp.Or(err, tx.Create(&r).Error)
			}
			return err
		})
		if err != nil {
			return err
		}
		step.ReportPart(steps.Part{Name: slices.Concat(m.add, m.drop)[0].Host, Result: "moved"})
	}
	return err
}

// apply leaves the host a record throughout, unless one of them is an alias.
func (m move) apply(ctx context.Context, provider Provider) (err error) {
	first, last := m.add, m.drop // an interrupted try may have made some
	if slices.ContainsFunc(slices.Concat(m.add, m.drop), func(r record) bool { return r.Type == "CNAME" }) {
		first, last = slices.Concat(m.add, m.drop), nil
	}
	name := m.zone.Name + "."
	if len(first) > 0 {
		_, err = provider.DeleteRecords(ctx, name, inZone(first))
	}
	if err == nil && len(m.add) > 0 {
		_, err = provider.AppendRecords(ctx, name, inZone(m.add))
	}
	if err == nil && len(last) > 0 {
		_, err = provider.DeleteRecords(ctx, name, inZone(last))
	}
	return err
}
