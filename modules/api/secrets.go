package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/secret"
	"shc/modules/tenant"
	"shc/modules/wire"
)

type secretInput struct {
	Named
	Body wire.SecretRequest
}

type registryInput struct {
	NamedInTenant
	Body wire.RegistryRequest
}

type revealInput struct {
	Named
	Var string `query:"var" doc:"Only this var."`
}

func (h *handlers) routeSecrets() {
	scoped(h, operation(viewers, http.MethodGet, "/secrets", "list-secrets", "List the shared secrets, without their values"), listNamed[InScope](h, secret.Shared))
	scoped(h, operation(deployers, http.MethodPut, "/secrets/{name}", "set-secret", "Set a secret that the environment's stacks can take as a var"),
		func(ctx context.Context, c caller, in *secretInput) (*struct{}, error) {
			if fault := manifest.CheckValue(in.Body.Value); fault != "" {
				return nil, errs.InvalidVars.Newf("the secret %s", fault).Hint("give it text of up to 120 KiB")
			}
			return nil, h.setNamed(ctx, c, secret.Shared, in.Name, secret.Value{Secret: in.Body.Value, ByOperator: c.Operator}, errs.SecretSet)
		})
	scoped(h, operation(deployers, http.MethodDelete, "/secrets/{name}", "remove-secret", "Remove a shared secret; stacks keep the value that they took"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.Shelf.Remove(ctx, c.Scope, secret.Shared, in.Name, c.recording(errs.SecretRemoved, in.Name))
		})
	scoped(h, operation(deployers, http.MethodPost, "/stacks/{name}/reveal", "reveal-secrets", "Show a stack's secret vars, which is audited"), h.reveal)

	route(h, operation(viewers, http.MethodGet, inTenant+"/registries", "list-registries", "List the registries that the tenant has a login to"), listNamed[InTenant](h, secret.Registry))
	route(h, operation(tenantAdmins, http.MethodPut, inTenant+"/registries/{name}", "set-registry", "Store the tenant's login to a registry"),
		func(ctx context.Context, c caller, in *registryInput) (*struct{}, error) {
			name, err := policy.RegistryName(in.Name)
			if err != nil {
				return nil, err
			}
			return nil, h.setNamed(ctx, c, secret.Registry, name, secret.Value{User: in.Body.User, Secret: in.Body.Password}, errs.RegistrySet)
		})
	route(h, operation(tenantAdmins, http.MethodDelete, inTenant+"/registries/{name}", "remove-registry", "Forget the tenant's login to a registry"),
		func(ctx context.Context, c caller, in *NamedInTenant) (*struct{}, error) {
			name, err := policy.RegistryName(in.Name)
			if err != nil {
				return nil, err
			}
			return nil, h.Shelf.Remove(ctx, c.Scope, secret.Registry, name, c.recording(errs.RegistryRemoved, name))
		})
}

func (c caller) recording(event errs.Code, subject string, details ...string) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return c.Record(tx, event, subject, details...) }
}

func listNamed[I any](h *handlers, kind secret.Kind) func(context.Context, caller, *I) (*reply[[]wire.Secret], error) {
	return func(ctx context.Context, c caller, _ *I) (*reply[[]wire.Secret], error) {
		rows, err := h.Shelf.List(ctx, c.Scope, kind)
		return answer(wire.Each(rows, func(n secret.Named) wire.Secret {
			return wire.Secret{Name: n.Name, SetBy: n.SetBy, SetAt: n.SetAt.UTC()}
		}), err)
	}
}

func (h *handlers) setNamed(ctx context.Context, c caller, kind secret.Kind, name string, value secret.Value, event errs.Code) error {
	open := func(tx *gorm.DB) error { return tenant.Lock(tx, c.Scope) }
	return h.Shelf.Set(ctx, secret.Named{Scope: c.Scope, Kind: kind, Name: name, SetBy: c.Actor}, value, open, c.recording(event, name))
}

// reveal answers only once the event is stored.
func (h *handlers) reveal(ctx context.Context, c caller, in *revealInput) (*reply[map[string]string], error) {
	installed, err := h.Enter(ctx, c.Caller, in.Name)
	if err != nil {
		return nil, err
	}
	values := installed.Spec().SecretVars()
	if value, found := values[in.Var]; found {
		values = map[string]string{in.Var: value}
	} else if in.Var != "" {
		return nil, errs.NotFound.Newf("stack %s has no secret var %.60q", in.Name, in.Var).
			Hint("its secret vars are: %.500s", strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	}
	return answer(values, h.DB.Write(ctx, c.recording(errs.SecretShown, in.Name, slices.Sorted(maps.Keys(values))...)))
}
