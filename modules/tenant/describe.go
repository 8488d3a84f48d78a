package tenant

import (
	"cmp"

	"gorm.io/gorm"

	"shc/modules/wire"
)

// DescribeAll returns every tenant with its environments and allowances, in three queries however many there are.
func DescribeAll(query *gorm.DB) ([]wire.Tenant, error) {
	var environments []Environment
	var allowances []allowance
	tenants, err := List(query)
	err = cmp.Or(err, query.Order("name").Find(&environments).Error, query.Order("value").Find(&allowances).Error)
	names, allowed := map[string][]string{}, map[string][]allowance{}
	for _, e := range environments {
		names[e.Tenant] = append(names[e.Tenant], e.Name)
	}
	for _, a := range allowances {
		allowed[a.Tenant] = append(allowed[a.Tenant], a)
	}
	described := make([]wire.Tenant, len(tenants))
	for i, t := range tenants {
		described[i] = wire.Tenant{Name: t.Name, Environments: append([]string{}, names[t.Name]...), Allowed: allowancesOf(allowed[t.Name]), Removing: t.Removing}
	}
	return described, err
}
