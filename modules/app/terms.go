package app

import (
	"context"
	"maps"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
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

func (s *Service) capsOf(quotas []quota.Quota) spec.Caps {
	return quota.CapsOf(quotas, s.Nodes.Host(node.LocalName).Describe())
}

// withSecrets returns the request's vars, with the values of the secrets that it names.
func (s *Service) withSecrets(ctx context.Context, scope spec.Scope, req wire.StackRequest) (map[string]string, error) {
	vars := map[string]string{}
	maps.Copy(vars, req.Vars)
	if len(req.Secrets) > maxSecretVars {
		return nil, errs.TooLarge.Newf("%d vars take a secret, and %d may", len(req.Secrets), maxSecretVars)
	}
	for _, name := range slices.Sorted(maps.Keys(req.Secrets)) {
		if _, given := vars[name]; given {
			return nil, errs.InvalidVars.Newf("the var %.200q is given both a value and a secret", name)
		}
		value, err := s.Shelf.Get(ctx, scope, secret.Shared, req.Secrets[name])
		if errs.Is(err, errs.NotFound) { // what was given may be a value, typed in the name's place
			return nil, errs.NotFound.Newf("%s has no secret of the name given for the var %.200q", scope.Path(), name).Hint("list them with: shc secret list")
		} else if err != nil {
			return nil, err
		}
		vars[name] = value.Secret
	}
	return vars, nil
}

// Each is a call to the secret store.
const maxSecretVars = 200

// admitMember holds a member's stack to the tenant's names, ports and images.
func (s *Service) admitMember(ctx context.Context, a *admission, allowed wire.Allowances) (err error) {
	// The data may hold the secrets of the stack that had the grants, and what its next install will run.
	if beyond := policy.Beyond(a.kept.Grants, allowed.Grants); len(beyond) > 0 {
		return errs.GrantNeeded.Newf("the data kept under %q was used with grants that its tenant lacks, so only an operator may install over it: %v", a.Name, beyond).
			Hint("choose another --stack, or delete that data with: shc volume remove %s", a.Name)
	}
	if err := s.checkAddresses(ctx, a, allowed); err != nil {
		return err
	}
	if err := s.Firewall.Require(ctx, a.Node); err != nil {
		return err
	}
	a.Current.Terms.Images, err = s.Runtime.PinImages(ctx, a.Installed, runtime.ImageRule{Local: s.LocalImages, Private: allowed.Registries})
	return err
}

func (s *Service) checkAddresses(ctx context.Context, a *admission, allowed wire.Allowances) error {
	others, err := tenant.OthersDomains(s.DB.Read(ctx), a.Tenant)
	if err != nil {
		return err
	}
	var faults []errs.Finding
	for _, host := range a.Spec().Hosts() {
		if !s.Ingress.Owns(a.Scope, a.Name, allowed.Domains, others, host) {
			faults = append(faults, errs.Finding{Field: "hosts", Message: host + " is not under a domain of the tenant, which has " + listOrNone(allowed.Domains)})
		}
	}
	for _, service := range a.Spec().Services {
		for _, port := range service.HeldPorts() {
			if !tenant.HasPort(allowed, port.Host) {
				faults = append(faults, errs.Finding{Field: "services." + service.Name + ".ports", Message: port.String() + " is not in a range of the tenant, which has " + listOrNone(allowed.Ports)})
			}
		}
	}
	if err := errs.NotAllowed.Faults("the stack takes what is not tenant "+a.Tenant+"'s", faults); err != nil {
		return errs.From(err, errs.NotAllowed).
			Hint("--host %s needs neither; an operator gives them with: shc tenant allow %s --domain DOMAIN --ports FIRST-LAST", s.Ingress.DefaultHost(a.Scope, a.Name), a.Tenant)
	}
	return nil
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
	if beyond := policy.Beyond(installed.Spec().Grants, allowed.Grants); err == nil && len(beyond) > 0 {
		err = errs.Forbidden.Newf("stack %s has grants that its tenant lacks, so only an operator may enter it: %v", name, beyond)
	}
	return installed, err
}
