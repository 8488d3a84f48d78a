package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/quota"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/tenant"
	"shc/modules/wire"
)

// standing is what the operator has set for an environment.
type standing struct {
	allowed wire.Allowances
	quotas  []quota.Quota
}

func (s *Service) standingOf(ctx context.Context, scope spec.Scope) (found standing, err error) {
	if found.allowed, err = tenant.Allowed(s.DB.Read(ctx), scope.Tenant); err == nil {
		found.quotas, err = quota.Over(s.DB.Read(ctx), scope)
	}
	return found, err
}

func (s *Service) termsOf(set standing) stack.Terms {
	return stack.Terms{Grants: set.allowed.Grants, Caps: s.capsOf(set.quotas)}
}

func (s *Service) capsOf(quotas []quota.Quota) spec.Caps {
	return quota.CapsOf(quotas, s.Nodes.Local().Describe())
}

// withSecrets returns the request's vars, with the values of the secrets that it names.
func (s *Service) withSecrets(ctx context.Context, o *Order, req wire.StackRequest) (map[string]string, error) {
	vars := map[string]string{}
	maps.Copy(vars, req.Vars)
	if err := checkSecretCount(req.Secrets); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(req.Secrets)) {
		if _, given := vars[name]; given {
			return nil, errs.InvalidVars.Newf("the var %.200q is given both a value and a secret", name).Hint("give it only one of them").About(fmt.Sprintf("vars.%.200s", name))
		}
		value, err := s.SharedSecret(ctx, o, req.Secrets[name])
		if errs.Is(err, errs.NotFound) { // what was given may be a value, typed in the name's place
			return nil, errs.NotFound.Newf("%s has no secret of the name given for the var %.200q", o.Path(), name).
				About(fmt.Sprintf("vars.%.200s", name)).Hint("list them with: shc secret list")
		} else if err != nil {
			return nil, err
		}
		vars[name] = value
	}
	return vars, nil
}

// Distrust holds a push to a member's rules if it takes a member's value, since no operator is there to see what that does.
func (o *Order) Distrust(byMember bool) {
	o.Operator = o.Operator && (!byMember || o.Deploy == nil || o.Deploy.Follow == "")
}

// SharedSecret reads one of the environment's secrets for the order, which it distrusts if a member set it.
func (s *Service) SharedSecret(ctx context.Context, o *Order, name string) (string, error) {
	value, err := s.Shelf.Get(ctx, o.Scope, secret.Shared, name)
	o.Distrust(err == nil && !value.ByOperator)
	return value.Secret, err
}

// Each is a call to the secret store.
const maxSecretVars = 200

func checkSecretCount(secrets map[string]string) error {
	if len(secrets) > maxSecretVars {
		return errs.TooLarge.Newf("%d vars take a secret, and %d may", len(secrets), maxSecretVars)
	}
	return nil
}

// requireDataGrants refuses a member's new files on data that may hold the secrets of a stack that had
// more grants, and what its next revision will run.
func requireDataGrants(kept storage.Record, allowed wire.Allowances) error {
	if beyond := policy.Beyond(kept.Grants, allowed.Grants); len(beyond) > 0 {
		return errs.GrantNeeded.Newf("the data kept under %q was used with grants that its tenant lacks, so only an operator may install over it: %v", kept.Name, beyond).
			Hint("ask the operator, or choose another --stack, or delete that data with: shc volume remove %s", kept.Name)
	}
	return nil
}

// admitMember holds a member's stack to the tenant's names and ports, beside those that it has in before.
func (s *Service) admitMember(ctx context.Context, row stack.Stack, before *spec.Stack, revision stack.Revision, allowed wire.Allowances) error {
	if !row.OnSwarm() {
		row.Node = revision.Nodes[0]
	}
	after, site := revision.Spec, s.siteOf(row)
	others, err := tenant.OthersDomains(s.DB.Read(ctx), row.Tenant)
	if err != nil {
		return err
	}
	var faults []errs.Finding
	hosts, ports := before.Hosts(), before.HeldPorts()
	for _, host := range after.Hosts() {
		switch {
		case slices.Contains(hosts, host):
		case host == s.Ingress.APIHost:
			faults = append(faults, errs.Finding{Field: "hosts", Message: host + " is the name of shc's own API"})
		case !site.Owns(row.Scope, row.Name, allowed.Domains, others, host):
			faults = append(faults, errs.Finding{Field: "hosts", Message: host + " is not under a domain of the tenant, which has " + listOrNone(allowed.Domains)})
		}
	}
	for _, service := range after.Services {
		for _, port := range service.HeldPorts() {
			held := slices.ContainsFunc(ports, func(p spec.Port) bool { return p.String() == port.String() })
			if !held && !tenant.HasPort(allowed, port.Host) {
				faults = append(faults, errs.Finding{Field: "services." + service.Name + ".ports", Message: port.String() + " is not in a range of the tenant, which has " + listOrNone(allowed.Ports)})
			}
		}
	}
	if err := errs.NotAllowed.Faults("the stack takes what is not tenant "+row.Tenant+"'s", faults); err != nil {
		return errs.From(err, errs.NotAllowed).
			Hint("--host %s needs neither; an operator gives them with: shc tenant allow %s --domain DOMAIN --ports FIRST-LAST", site.DefaultHost(row.Scope, row.Name), row.Tenant)
	}
	if row.OnSwarm() { // placement holds the replicas to the other nodes' firewalls
		return s.Firewall.Require(ctx, node.LocalName)
	}
	return s.requireFirewalls(ctx, revision.Nodes)
}

func listOrNone(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return strings.Join(items, ", ")
}

// Enter opens a stack for a caller who is to run commands in it, or read its secrets. Either would
// hand a member the grants that the operator gave only to the stack's own files.
func (s *Service) Enter(ctx context.Context, caller Caller, name string) (*stack.Installed, error) {
	installed, err := s.Open(ctx, caller.Scope, name)
	if err != nil || caller.Operator {
		return installed, err
	}
	allowed, err := tenant.Allowed(s.DB.Read(ctx), caller.Tenant)
	// The data record has the grants of every revision, of which more than one may be running.
	kept, unread := storage.Find(s.DB.Read(ctx), caller.Scope, name)
	if err := cmp.Or(err, unread); err != nil {
		return nil, err
	}
	if beyond := policy.Beyond(kept.Grants, allowed.Grants); len(beyond) > 0 {
		return nil, errs.Forbidden.Newf("stack %s has had grants that its tenant lacks, so only an operator may enter it: %v", name, beyond)
	}
	return installed, nil
}
