package console

import (
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func tenantsPage(v *visit) (*page, error) {
	search := strings.ToLower(v.Value("search"))
	found := slices.DeleteFunc(slices.Clone(v.Tenants), func(t wire.Tenant) bool { return !strings.Contains(t.Name, search) })
	return &page{template: "tenants", Title: "Tenants", Data: partOf(v, found)}, nil
}

// Switchable are the tenants that the switcher offers: the visitor's own first, and no more than a menu holds.
func (v *visit) Switchable() []wire.Tenant {
	const most = 30
	others := slices.DeleteFunc(slices.Clone(v.Tenants), func(t wire.Tenant) bool { return t.Name == v.Scope.Tenant })
	return append([]wire.Tenant{*v.Tenant()}, others[:min(len(others), most)]...)
}

func createTenant(v *visit) (*page, error) {
	made, err := v.api.CreateTenant(v.ctx, v.Value("name"))
	if err != nil {
		return nil, err
	}
	return v.redirect(baseOf(made.Name, entranceOf(made).Environment) + "/quota") // a new tenant has none
}

func removeTenant(v *visit) (*page, error) {
	err := v.api.RemoveTenant(v.ctx, v.Value("name"))
	return v.leaveIf(v.Value("name") == v.Scope.Tenant, err)
}

// leaveIf leads away from a place that has just been removed.
func (v *visit) leaveIf(gone bool, err error) (*page, error) {
	if gone && err == nil {
		return v.redirect("/")
	}
	return nil, err
}

func environmentsPage(*visit) (*page, error) {
	return &page{template: "environments", Title: "Environments"}, nil
}

func createEnvironment(v *visit) (*page, error) {
	made, err := v.api.CreateEnvironment(v.ctx, v.Value("name"))
	if err != nil {
		return nil, err
	}
	return v.redirect(baseOf(made.Tenant, made.Name) + "/environments")
}

func removeEnvironment(v *visit) (*page, error) {
	err := v.api.RemoveEnvironment(v.ctx, v.Value("name"))
	return v.leaveIf(v.Value("name") == v.Scope.Environment, err)
}

// allowance is one of the lists of what a tenant may use.
type allowance struct {
	Kind, Title, Help, Example string
	List                       *[]string
}

func allowancesOf(a *wire.Allowances) []allowance {
	return []allowance{
		{"grants", "Standing grants", "What each of the tenant's stacks may do on the host. Many amount to root there.", "host-path:/srv/media", &a.Grants},
		{"domains", "Domains", "Each allows itself and every host name under it.", "example.com", &a.Domains},
		{"ports", "Ports", "The nodes' ports that stacks may publish.", "30000-30099", &a.Ports},
		{"registries", "Private registries", "Image registries on private addresses.", "registry.internal:5000", &a.Registries},
		{"repo_hosts", "Private repo hosts", "Servers of repos on private addresses.", "git.internal", &a.RepoHosts},
		{"notify_hosts", "Private receivers", "Receivers of notifications on private addresses.", "chat.internal", &a.NotifyHosts},
	}
}

func grantsPage(v *visit) (*page, error) {
	return &page{template: "grants", Title: "Grants", Data: allowancesOf(&v.Tenant().Allowed)}, nil
}

func changeAllowance(v *visit) (_ *page, err error) {
	var changed wire.Allowances
	kinds := allowancesOf(&changed)
	at := slices.IndexFunc(kinds, func(a allowance) bool { return a.Kind == v.Value("kind") })
	if at < 0 {
		return nil, errs.BadRequest.Newf("a tenant is allowed no such thing")
	}
	if *kinds[at].List = []string{v.Value("value")}; v.Value("do") == "allow" {
		_, err = v.api.Allow(v.ctx, changed)
	} else {
		_, err = v.api.Disallow(v.ctx, changed)
	}
	return nil, err
}
