// Package zone makes the DNS records of stacks' hosts, in the zones that the operator has given shc.
package zone

import (
	"cmp"
	"context"
	"encoding/base64"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/libdns/libdns"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

const callTimeout = 30 * time.Second

// Provider writes records in a zone. Zones' names end in a dot.
type Provider interface {
	libdns.RecordAppender
	libdns.RecordDeleter
	// Taken returns those of the hosts that have an address or alias record of their own.
	Taken(ctx context.Context, zone string, hosts []string) ([]string, error)
}

// Zone is a row of the dns_zones table.
type Zone struct {
	Name      string            `gorm:"primaryKey"`
	Settings  wire.ZoneSettings `gorm:"serializer:json"`
	CreatedBy string
	CreatedAt time.Time
}

// TableName tells GORM where zones are stored.
func (Zone) TableName() string { return "dns_zones" }

// Service reads and writes the dns_zones and dns_records tables.
type Service struct {
	db    *db.DB
	shelf *secret.Shelf

	create, remove, move steps.Maker[hostsOptions]
}

// New defines the kinds of step that touch DNS.
func New(engine *steps.Engine, database *db.DB, stacks *stack.Store, shelf *secret.Shelf) *Service {
	s := &Service{db: database, shelf: shelf}
	s.create = steps.Define(engine, steps.Kind[hostsOptions]{Name: "dns.create", Do: stack.With(stacks, s.doCreate), Undo: stack.With(stacks, s.doRemove)})
	s.remove = steps.Define(engine, steps.Kind[hostsOptions]{Name: "dns.remove", Do: stack.With(stacks, s.doRemove)})
	s.move = steps.Define(engine, steps.Kind[hostsOptions]{Name: "dns.move", Do: stack.With(stacks, s.doMove)})
	return s
}

// List returns the zones by name.
func (s *Service) List(ctx context.Context) ([]Zone, error) { return All(s.db.Read(ctx)) }

// All is List, for a caller with no Service.
func All(query *gorm.DB) (zones []Zone, err error) {
	err = query.Order("name").Find(&zones).Error
	return zones, err
}

// Holding returns the innermost of the zones that holds the host.
func Holding(zones []Zone, host string) (found Zone, ok bool) {
	for _, zone := range zones {
		if spec.InDomain(host, zone.Name) && len(zone.Name) > len(found.Name) {
			found, ok = zone, true
		}
	}
	return found, ok
}

// Name returns a zone's name in its one spelling.
func Name(text string) string { return strings.ToLower(strings.Trim(strings.TrimSpace(text), ".")) }

// Set stores a zone, once its provider has accepted the key. record runs in the transaction that ends the change.
func (s *Service) Set(ctx context.Context, zone Zone, key string, record func(*gorm.DB) error) error {
	key = strings.TrimSpace(key)
	if err := zone.check(key); err != nil {
		return err
	}
	calling, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := zone.provider(key).Taken(calling, zone.Name+".", []string{zone.Name}); err != nil {
		return errs.BadRequest.Newf("the provider does not accept zone %s with these settings: %v", zone.Name, err).
			Hint("check that the server reaches the provider, and that the key may change that zone")
	}
	named := secret.Named{Scope: spec.SystemScope(), Kind: secret.ZoneKey, Name: zone.Name, SetBy: zone.CreatedBy}
	return s.shelf.Set(ctx, named, secret.Value{Secret: key}, func(*gorm.DB) error { return nil }, func(tx *gorm.DB) error {
		return cmp.Or(tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&zone).Error, record(tx))
	})
}

func (z *Zone) check(key string) error {
	settings := &z.Settings
	for i, target := range settings.Targets {
		if address, err := netip.ParseAddr(target); err == nil && address.Zone() == "" {
			settings.Targets[i] = address.Unmap().String()
		} else if settings.Targets[i] = Name(target); !spec.IsHostName(Name(target)) || len(settings.Targets) > 1 || strings.Trim(target, "0123456789.") == "" {
			return errs.BadRequest.Newf("the targets must be IP addresses, or one host name, and %.260q is among them", target)
		}
	}
	settings.Targets = slices.Compact(slices.Sorted(slices.Values(settings.Targets)))
	_, notBase64 := base64.StdEncoding.DecodeString(key)
	switch dynamic := settings.Provider == "rfc2136"; {
	case !spec.IsHostName(z.Name):
		return errs.BadRequest.Newf("%.260q is not a zone such as example.com", z.Name)
	case !dynamic && settings.Server+settings.KeyName+settings.Algorithm != "":
		return errs.BadRequest.Newf("the server, key name and algorithm are only for rfc2136")
	case dynamic && (settings.Server == "" || settings.KeyName == ""):
		return errs.BadRequest.Newf("rfc2136 needs the server, and the name of its TSIG key")
	case dynamic && notBase64 != nil:
		return errs.BadRequest.Newf("the TSIG key is not base64").Hint("give only the secret itself, without quotes")
	case dynamic:
		if _, _, err := net.SplitHostPort(settings.Server); err != nil {
			settings.Server = net.JoinHostPort(strings.Trim(settings.Server, "[]"), "53")
		}
		settings.Algorithm = cmp.Or(settings.Algorithm, "hmac-sha256")
	}
	return nil
}

// Remove forgets a zone, and leaves the records that shc made in it.
func (s *Service) Remove(ctx context.Context, name string, record func(*gorm.DB) error) error {
	err := s.shelf.Remove(ctx, spec.SystemScope(), secret.ZoneKey, name, func(tx *gorm.DB) error {
		return cmp.Or(tx.Where("name = ?", name).Delete(&Zone{}).Error, record(tx))
	})
	if errs.Is(err, errs.NotFound) {
		return errs.NotFound.Newf("there is no zone %.260q", name).Hint("list them with: shc dns list")
	}
	return err
}

// Open returns the zone's provider.
func (s *Service) Open(ctx context.Context, zone Zone) (Provider, error) {
	key, err := s.shelf.Get(ctx, spec.SystemScope(), secret.ZoneKey, zone.Name)
	return zone.provider(key.Secret), err
}

func (z Zone) provider(key string) Provider {
	if z.Settings.Provider == "cloudflare" {
		return newCloudflare(key)
	}
	return dynamicUpdates{z.Settings, key}
}
