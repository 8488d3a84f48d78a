package zone

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/libdns/libdns"
	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

const recordTTL = 5 * time.Minute

// record is one that shc made. Nothing else is ever deleted, and this only while it has the value that shc gave it.
type record struct {
	Host, Type, Value, Zone string
	spec.Scope
	StackID string
}

func (record) TableName() string { return "dns_records" }

func (r record) inZone() libdns.Record {
	return libdns.RR{Name: libdns.RelativeName(r.Host+".", r.Zone+"."), Type: r.Type, Data: r.Value, TTL: recordTTL}
}

func recordsOf(query *gorm.DB, row stack.Stack) *gorm.DB {
	return db.Within(query, row.Tenant, row.Environment).Model(&record{}).Where("stack_id = ?", row.ID)
}

type hostsOptions struct {
	Hosts []string `json:"hosts"`
	Where
}

// Steps bring a stack's records in line with its hosts. Either is zero if it has nothing to do.
type Steps struct{ Create, Remove steps.Node }

// Steps returns those for a stack that is to have the hosts.
func (s *Service) Steps(ctx context.Context, row stack.Stack, hosts []string, where Where) (found Steps, _ error) {
	zones, err := s.List(ctx)
	if err != nil || len(zones) == 0 {
		return found, err
	}
	var have []string
	err = recordsOf(s.db.Read(ctx), row).Distinct().Order("host").Pluck("host", &have).Error
	wanted := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		_, held := Holding(zones, host)
		return !held || slices.Contains(have, host)
	})
	if len(wanted) > 0 {
		found.Create = s.create("create DNS records", hostsOptions{wanted, where})
	}
	if have = slices.DeleteFunc(have, func(host string) bool { return slices.Contains(hosts, host) }); len(have) > 0 {
		found.Remove = s.remove("remove DNS records", hostsOptions{Hosts: have})
	}
	return found, err
}

func (s *Service) doCreate(ctx context.Context, step *steps.Step, installed *stack.Installed, o hostsOptions) error {
	// What an interrupted try made would look like someone else's.
	if err := s.doRemove(ctx, step, installed, o); err != nil {
		return err
	}
	zones, err := s.List(ctx)
	for _, zone := range zones {
		hosts := slices.DeleteFunc(slices.Clone(o.Hosts), func(host string) bool {
			holder, _ := Holding(zones, host)
			return holder.Name != zone.Name
		})
		if len(hosts) > 0 && err == nil {
			err = s.createIn(ctx, step, installed.Stack, zone, hostsOptions{hosts, o.Where})
		}
	}
	return err
}

func (s *Service) createIn(ctx context.Context, step *steps.Step, row stack.Stack, zone Zone, o hostsOptions) error {
	hosts := o.Hosts
	provider, err := s.Open(ctx, zone)
	if err != nil {
		return err
	}
	taken, err := provider.Taken(ctx, zone.Name+".", hosts)
	if err != nil {
		return failure(zone, err)
	}
	for _, host := range hosts {
		rows := zone.recordsFor(row, host, o.Where)
		if slices.Contains(taken, host) || len(rows) == 0 {
			step.ReportPart(steps.Part{Name: host, Result: "left alone: it has a record that shc did not make"})
			continue
		}
		if err := s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Create(rows).Error }); err != nil {
			return err
		}
		// A cancelled request might still land after the undo.
		if _, err := provider.AppendRecords(steps.Uncancelled(ctx), zone.Name+".", inZone(rows)); err != nil {
			return failure(zone, err)
		}
		step.ReportPart(steps.Part{Name: host, Result: "created"})
	}
	return nil
}

func (z Zone) recordsFor(row stack.Stack, host string, where Where) (rows []record) {
	for _, target := range where.targetsIn(z) {
		made := record{Host: host, Type: "A", Value: target, Zone: z.Name, Scope: row.Scope, StackID: row.ID}
		switch address, err := netip.ParseAddr(target); {
		case err != nil && (host == z.Name || host == target): // an alias can stand neither at a zone's top nor for itself
			continue
		case err != nil:
			made.Type, made.Value = "CNAME", target+"."
		case address.Is6():
			made.Type = "AAAA"
		}
		rows = append(rows, made)
	}
	return rows
}

func inZone(rows []record) (records []libdns.Record) {
	for _, row := range rows {
		records = append(records, row.inZone())
	}
	return records
}

func (s *Service) doRemove(ctx context.Context, step *steps.Step, installed *stack.Installed, o hostsOptions) error {
	zones, err := s.List(ctx)
	for _, zone := range zones {
		var rows []record
		chosen := func(query *gorm.DB) *gorm.DB {
			return recordsOf(query, installed.Stack).Where("zone = ? AND host IN ?", zone.Name, o.Hosts)
		}
		if err := chosen(s.db.Read(ctx)).Find(&rows).Error; err != nil {
			return err
		} else if len(rows) == 0 {
			continue
		}
		provider, err := s.Open(ctx, zone)
		if err != nil {
			return err
		}
		for part := range slices.Chunk(rows, 100) { // a DNS message holds 64 KiB
			if _, err := provider.DeleteRecords(ctx, zone.Name+".", inZone(part)); err != nil {
				return failure(zone, err)
			}
		}
		if err := s.db.Write(ctx, func(tx *gorm.DB) error { return chosen(tx).Delete(&record{}).Error }); err != nil {
			return err
		}
		for _, row := range rows {
			step.ReportPart(steps.Part{Name: row.Host, Result: "removed"})
		}
	}
	return err
}

// failure leaves out the provider's address, which is not a tenant's to know.
func failure(zone Zone, err error) error {
	cause := fmt.Sprint(err)
	if zone.Settings.Server != "" {
		cause = strings.ReplaceAll(cause, zone.Settings.Server, "its server")
	}
	return errs.DNSFailed.Newf("cannot change zone %s: %.300s", zone.Name, cause).
		Hint("try again; the operator can correct the zone with `shc dns set`, or give it up with `shc dns remove`")
}
