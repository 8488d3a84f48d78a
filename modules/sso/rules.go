package sso

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Rule gives rights to the members of a group.
type Rule struct {
	Group string
	auth.Rights
}

// Rules add up.
type Rules []Rule

// ParseRule reads GROUP=ROLE[:TENANT[/ENVIRONMENT]]. Only the last = counts, since a group's name may hold any character.
func ParseRule(text string) (Rule, error) {
	group, given, _ := strings.CutLast(text, "=")
	if group == "" || given == "" {
		return Rule{}, errors.New("it is not GROUP=ROLE[:TENANT[/ENVIRONMENT]]")
	}
	role, place, placed := strings.Cut(given, ":")
	if !placed {
		place = spec.DefaultScope().Tenant
	}
	tenant, environment, narrow := strings.Cut(place, "/")
	rule := Rule{group, auth.Rights{Role: auth.Role(role), Tenant: tenant, Environment: environment}}
	switch system := spec.SystemScope().Tenant; {
	case !auth.Operator.Includes(rule.Role):
		return rule, fmt.Errorf("%q is not viewer, deployer, admin or operator", role)
	case rule.Role == auth.Operator && (!placed || place == system):
		return Rule{group, auth.OperatorRights()}, nil
	case rule.Role == auth.Operator:
		return rule, errors.New("an operator reaches every tenant, so the role takes none")
	case tenant == system:
		return rule, fmt.Errorf("only operators belong to tenant %s", system)
	}
	err := spec.CheckName("tenant", tenant)
	if narrow {
		err = cmp.Or(err, spec.CheckName("environment", environment))
	}
	if err != nil {
		return rule, errors.New(errs.From(err, errs.BadRequest).Line())
	}
	return rule, nil
}

// Rights returns what the groups give, by tenant and environment, without any that another of them covers.
func (rules Rules) Rights(groups []string) (held []auth.Rights) {
	for _, rule := range rules {
		if slices.Contains(groups, rule.Group) && !slices.ContainsFunc(held, func(r auth.Rights) bool { return r.Cover(rule.Rights) }) {
			held = append(slices.DeleteFunc(held, rule.Cover), rule.Rights)
		}
	}
	slices.SortFunc(held, func(a, b auth.Rights) int {
		return cmp.Or(strings.Compare(a.Tenant, b.Tenant), strings.Compare(a.Environment, b.Environment))
	})
	return held
}
