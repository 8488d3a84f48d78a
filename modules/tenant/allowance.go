package tenant

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/wire"
)

const (
	grant      = "grant"
	domain     = "domain"
	ports      = "ports"
	registry   = "registry"
	repoHost   = "repo host"
	notifyHost = "notify host"
)

type allowance struct{ Tenant, Kind, Value string }

func listsOf(a *wire.Allowances) map[string]*[]string {
	return map[string]*[]string{grant: &a.Grants, domain: &a.Domains, ports: &a.Ports, registry: &a.Registries, repoHost: &a.RepoHosts, notifyHost: &a.NotifyHosts}
}

// Allowed returns what the operator has allowed the tenant.
func Allowed(query *gorm.DB, tenant string) (wire.Allowances, error) {
	var rows []allowance
	err := query.Where("tenant = ?", tenant).Order("value").Find(&rows).Error
	return allowancesOf(rows), err
}

func allowancesOf(rows []allowance) wire.Allowances {
	allowed := wire.Allowances{Grants: []string{}, Domains: []string{}, Ports: []string{}, Registries: []string{}, RepoHosts: []string{}, NotifyHosts: []string{}}
	lists := listsOf(&allowed)
	for _, row := range rows {
		*lists[row.Kind] = append(*lists[row.Kind], row.Value)
	}
	return allowed
}

// rowsOf checks each value, and gives it its one spelling.
func rowsOf(tenant string, given wire.Allowances) (rows []allowance, err error) {
	for kind, list := range listsOf(&given) {
		for _, text := range *list {
			if text, err = spell(kind, strings.TrimSpace(text)); err != nil {
				return nil, err
			}
			rows = append(rows, allowance{tenant, kind, text})
		}
	}
	if len(rows) == 0 {
		return nil, errs.BadRequest.Newf("name a grant, a domain, ports, a registry, a repo host or a notify host")
	}
	return rows, nil
}

func spell(kind, text string) (string, error) {
	switch kind {
	case grant:
		parsed, err := policy.ParseGrant(text)
		return string(parsed), err
	case domain:
		name := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(text, "*."), "."))
		if !spec.IsHostName(name) {
			return "", errs.BadRequest.Newf("%.260q is not a domain such as example.com", text)
		}
		return name, nil
	case repoHost, notifyHost:
		parsed, err := url.Parse("//" + strings.ToLower(text))
		if err != nil || parsed.Host != strings.ToLower(text) || parsed.Hostname() == "" {
			return "", errs.BadRequest.Newf("a %s is HOST or HOST:PORT, with no scheme, login or path", kind)
		}
		return parsed.Host, nil
	case ports:
		first, last := portRange(text)
		if first == 0 || last < first {
			return "", errs.BadRequest.Newf("%.40q is not a port, or a range such as 30000-30099", text)
		}
		return fmt.Sprintf("%d-%d", first, last), nil
	}
	return policy.RegistryName(text)
}

// portRange gives 0 for what is not a port.
func portRange(text string) (first, last uint16) {
	number := func(text string) uint16 {
		parsed, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return 0
		}
		return uint16(parsed)
	}
	if from, to, isRange := strings.Cut(text, "-"); isRange {
		return number(from), number(to)
	}
	return number(text), number(text)
}

func (a allowance) overlaps(other allowance) bool {
	first, last := portRange(a.Value)
	otherFirst, otherLast := portRange(other.Value)
	return a.Kind == other.Kind && (a.Kind == ports && first <= otherLast && otherFirst <= last ||
		a.Kind == domain && (spec.InDomain(a.Value, other.Value) || spec.InDomain(other.Value, a.Value)))
}

// Allow adds to what the tenant is allowed. No two tenants share a domain or a port.
func Allow(tx *gorm.DB, tenant string, given wire.Allowances) error {
	rows, err := rowsOf(tenant, given)
	if err != nil {
		return err
	}
	// That row orders every tenant's changes here.
	if err := lock(tx, spec.SystemScope().Tenant); err != nil {
		return err
	}
	var others []allowance
	if err := tx.Where("tenant <> ?", tenant).Find(&others).Error; err != nil {
		return err
	}
	for _, row := range rows {
		if at := slices.IndexFunc(others, row.overlaps); at >= 0 {
			return errs.Conflict.Newf("%s overlaps %s, which tenant %s has", row.Value, others[at].Value, others[at].Tenant).Hint("choose another, or take that one back first")
		}
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(rows).Error
}

// Disallow takes allowances back. Stacks that use them keep running.
func Disallow(tx *gorm.DB, tenant string, given wire.Allowances) error {
	rows, err := rowsOf(tenant, given)
	for _, row := range rows {
		removed := tx.Where("tenant = ? AND kind = ? AND value = ?", tenant, row.Kind, row.Value).Delete(&allowance{})
		if removed.Error != nil {
			return removed.Error
		} else if removed.RowsAffected == 0 {
			return errs.NotFound.Newf("tenant %s does not have the %s %s", tenant, row.Kind, row.Value).Hint("see what it has with: shc tenant show %s", tenant)
		}
	}
	return err
}

// HasPort reports whether one of the allowed ranges holds the port.
func HasPort(allowed wire.Allowances, port uint16) bool {
	return slices.ContainsFunc(allowed.Ports, func(text string) bool {
		first, last := portRange(text)
		return first <= port && port <= last
	})
}

// OthersDomains returns the domains of every other tenant.
func OthersDomains(query *gorm.DB, tenant string) (domains []string, err error) {
	err = query.Model(&allowance{}).Where("tenant <> ? AND kind = ?", tenant, domain).Pluck("value", &domains).Error
	return domains, err
}
