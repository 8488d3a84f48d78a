package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/client"
	"shc/modules/wire"
)

func (s *session) tenant() *cobra.Command {
	return group("tenant", "Manage tenants, and what they are allowed",
		s.command("create TENANT", "Make a tenant, with the environment production", func(ctx context.Context, args []string) error {
			return s.printTenant(s.server.CreateTenant(ctx, args[0]))
		}),
		s.command("list", "List the tenants", s.listTenants),
		s.ofTenant("show [TENANT]", "Show a tenant, and what it is allowed", func(ctx context.Context) error { return s.printTenant(s.server.Tenant(ctx)) }),
		s.changeAllowances("allow", "Give a tenant grants, domains, ports, registries or repo hosts", (*client.Client).Allow),
		s.changeAllowances("disallow", "Take them back; stacks that use them keep running", (*client.Client).Disallow),
		s.removeScope("tenant", "its environments, users, tokens, secrets and deployments", (*client.Client).RemoveTenant),
	)
}

// ofTenant makes a command whose argument stands for --tenant.
func (s *session) ofTenant(usage, short string, run func(context.Context) error) *cobra.Command {
	return s.command(usage, short, func(ctx context.Context, args []string) error {
		s.server.Scope.Tenant = cmp.Or(strings.Join(args, ""), s.server.Scope.Tenant)
		return run(ctx)
	})
}

func (s *session) listTenants(ctx context.Context, _ []string) error {
	tenants, err := s.server.Tenants(ctx)
	if err != nil {
		return err
	}
	return s.out.print(tenants, screen.Table(tenants, func(t wire.Tenant) []string {
		return []string{t.Name, status(t.Removing), strings.Join(t.Environments, " ")}
	}, "NAME", "STATUS", "ENVIRONMENTS")...)
}

func status(removing bool) string { return cmp.Or(mark(removing, "removing"), "active") }

func (s *session) printTenant(t wire.Tenant, err error) error {
	if err != nil {
		return err
	}
	field := func(name string, values []string) []string {
		return []string{name, cmp.Or(strings.Join(values, " "), "none")}
	}
	return s.out.print(t, screen.Fields(
		[]string{"Name:", t.Name}, []string{"Status:", mark(t.Removing, "removing")}, field("Environments:", t.Environments),
		field("Grants:", t.Allowed.Grants), field("Domains:", t.Allowed.Domains), field("Ports:", t.Allowed.Ports), field("Private registries:", t.Allowed.Registries),
		field("Private repo hosts:", t.Allowed.RepoHosts), field("Private receivers:", t.Allowed.NotifyHosts),
	)...)
}

func (s *session) changeAllowances(verb, short string, change func(*client.Client, context.Context, wire.Allowances) (wire.Tenant, error)) *cobra.Command {
	var a wire.Allowances
	cmd := s.ofTenant(verb+" TENANT", short, func(ctx context.Context) error { return s.printTenant(change(s.server, ctx, a)) })
	cmd.Flags().StringArrayVar(&a.Grants, "grant", nil, "a standing `grant`, such as device:gpu; repeatable")
	cmd.Flags().StringSliceVar(&a.Domains, "domain", nil, "a `domain`, with every name under it; repeatable")
	cmd.Flags().StringSliceVar(&a.Ports, "ports", nil, "ports of the node, as `FIRST[-LAST]`; repeatable")
	cmd.Flags().StringSliceVar(&a.Registries, "registry", nil, "a registry on a private address, as `HOST[:PORT]`; repeatable")
	cmd.Flags().StringSliceVar(&a.RepoHosts, "repo-host", nil, "a server of repos on a private address, as `HOST[:PORT]`; repeatable")
	cmd.Flags().StringSliceVar(&a.NotifyHosts, "notify-host", nil, "a receiver of notifications on a private address, as `HOST[:PORT]`; repeatable")
	return cmd
}

func (s *session) removeScope(what, contents string, remove func(*client.Client, context.Context, string) error) *cobra.Command {
	var yes consent
	cmd := s.command("remove "+strings.ToUpper(what), "Remove one that has no stacks and no kept data", func(ctx context.Context, args []string) error {
		if err := s.confirm(yes, what+" "+args[0]+" with "+contents); err != nil {
			return err
		}
		return s.sayIfDone(remove(s.server, ctx, args[0]), "Removed %s %s.", what, args[0])
	})
	yes.register(cmd)
	return cmd
}

func (s *session) environment() *cobra.Command {
	return group("env", "Manage a tenant's environments",
		s.command("create ENVIRONMENT", "Make an environment", func(ctx context.Context, args []string) error {
			made, err := s.server.CreateEnvironment(ctx, args[0])
			if err != nil {
				return err
			}
			return s.out.print(made, environmentTable(made)...)
		}),
		s.command("list", "List the environments", func(ctx context.Context, _ []string) error {
			environments, err := s.server.Environments(ctx)
			if err != nil {
				return err
			}
			return s.out.print(environments, environmentTable(environments...)...)
		}),
		s.removeScope("environment", "its own users and tokens, its secrets and its deployments", (*client.Client).RemoveEnvironment),
	)
}

func environmentTable(environments ...wire.Environment) []screen.Line {
	return screen.Table(environments, func(e wire.Environment) []string { return []string{e.Name, e.Tenant, status(e.Removing)} }, "NAME", "TENANT", "STATUS")
}
