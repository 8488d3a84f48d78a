package app

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"shc/modules/integration"
	"shc/modules/node"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/tenant"
	"shc/modules/wire"
	"shc/modules/zone"
)

// prepareUninstall plans a deployment that removes the stack. One that fails can be run again.
func (s *Service) prepareUninstall(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if err := requireNoConsumers(s.DB.Read(ctx), installed.Stack); err != nil {
		return nil, err
	}
	if o.Removal.Volumes { // the secrets go last, when it would be too late to stop
		if err := secret.Check(ctx, s.Secrets); err != nil {
			return nil, err
		}
	}
	_, before := installed.Spec().Hooks[spec.PreUninstall]
	_, after := installed.Spec().Hooks[spec.PostUninstall]
	if (before || after) && !o.Operator && reasonToSkipHook(installed.Status, o.Removal, "") == "" {
		if err := s.requireFirewalls(ctx, installed.Current.Nodes); errs.Is(err, errs.NoFirewall) {
			return nil, errs.From(err, errs.NoFirewall).Hint("with --skip-hooks an uninstall starts none")
		} else if err != nil {
			return nil, err
		}
	}
	leave, err := s.Links.Leave(ctx, installed.Stack, o.Removal.Volumes, o.Removal.SkipHooks)
	if err != nil {
		return nil, err
	}
	dns, unread := s.Zones.Steps(ctx, installed.Stack, nil, zone.Where{})
	nodes, unknown := s.occupied(ctx, installed)
	homes, err := s.homesOf(ctx, installed, nodes, o.Removal.Volumes)
	err = cmp.Or(unread, unknown, err)
	return &prepared{
		row: installed.Stack, tree: s.uninstallTree(installed, o.Removal, nodes, homes, leave, dns.Remove), reserve: reserveRemoval(installed.Stack),
		show: func(ctx context.Context) (wire.Plan, error) {
			shown, err := s.planOf(ctx, installed, func(data plan.Data) []wire.Change {
				data.Purge = o.Removal.Volumes
				return plan.Diff(installed.Spec(), nil, plan.Rollout{}, data)
			})
			if err == nil {
				shown.Takes, err = s.givesBack(ctx, installed.Stack, o.Removal.Volumes)
			}
			return shown, err
		},
	}, err
}

func requireNoConsumers(query *gorm.DB, row stack.Stack) error {
	return integration.RequireUnused(query, row, &spec.Stack{})
}

// reserveRemoval looks for consumers under the tenant's lock, which every reservation takes.
func reserveRemoval(row stack.Stack) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return cmp.Or(tenant.Lock(tx, row.Scope), requireNoConsumers(tx, row)) }
}

// homesOf returns the nodes that have something of the stack to remove.
func (s *Service) homesOf(ctx context.Context, installed *stack.Installed, occupied []string, purge bool) ([]string, error) {
	homes := s.unstopped(union(installed.Current.Nodes, occupied))
	if installed.OnSwarm() {
		homes = s.unstopped(installed.Current.Nodes)
	}
	volumes, err := s.Data.Volumes(ctx, installed.Scope, installed.DataID)
	for _, volume := range volumes {
		if purge && volume.Name != spec.ConfigFiles && s.Nodes.Host(volume.Node).State == node.Halted { // the data would outlive its passwords
			return nil, errs.NodeAway.Newf("the data of stack %s is on node %s, which has stopped", installed.Name, volume.Node).
				Hint("bring the node back; or an operator gives it up with: shc node remove %s", volume.Node)
		}
		if name := cmp.Or(volume.Node, slices.Concat(homes, []string{node.LocalName})[0]); (purge || volume.Name == spec.ConfigFiles) && !s.Nodes.Host(name).Stopped() {
			homes = union(homes, []string{name})
		}
	}
	return homes, err
}

func (s *Service) takingDown(installed *stack.Installed, nodes []string) []steps.Node {
	return []steps.Node{
		s.takeDown("mark the stack down", steps.None{}),
		installed.OnEach("withdraw routes", nodes, s.Ingress.Withdraw),
		installed.OnEach("stop", nodes, func(one *stack.Installed) steps.Node { return s.Runtime.Stop(one.Spec()) }),
		installed.OnEach("remove", nodes, func(one *stack.Installed) steps.Node { return s.Runtime.RemoveServices(one.Spec()) }),
	}
}

func (s *Service) uninstallTree(installed *stack.Installed, removal wire.Removal, nodes, homes []string, leave, dns steps.Node) steps.Node {
	st := installed.Spec()
	var wake, pastHooks, overlays, secrets steps.Node
	if installed.Status == stack.Stopped {
		wake = installed.OnEach("wake", s.unstopped(installed.Gateways()), func(*stack.Installed) steps.Node {
			return s.Runtime.Wake("services for pre_uninstall", st, st.NeededBy(spec.PreUninstall))
		})
	}
	if installed.OnSwarm() {
		overlays = s.Runtime.RemoveNetworks().At(node.LocalName)
	}
	if _, hooked := st.Hooks[spec.PostUninstall]; hooked {
		pastHooks = s.passHooks("record that the hooks are over", steps.None{})
	}
	if removal.Volumes {
		secrets = s.deleteSecrets("delete secrets", steps.None{})
	}
	var down, past string
	if installed.Status == stack.Down {
		down = "the stack is down"
	}
	if installed.PastHooks {
		past = "an earlier uninstall got past it"
	}
	if len(s.unstopped(installed.Current.Nodes)) == 0 {
		down, past = "its node has stopped", "its node has stopped"
	}
	skipPre := reasonToSkipHook(installed.Status, removal, down)
	return steps.Sequence("uninstall "+installed.Name, slices.Concat(
		[]steps.Node{wake.Skipped(skipPre), s.hooks.Hook(installed, spec.PreUninstall).Skipped(skipPre)},
		s.takingDown(installed, nodes),
		[]steps.Node{
			s.hooks.Hook(installed, spec.PostUninstall).Skipped(reasonToSkipHook(installed.Status, removal, past)),
			pastHooks,
			leave,
			dns,
			overlays,
			installed.InTurn("clear the nodes", homes, func(one *stack.Installed) steps.Node { return s.Runtime.RemoveRest(one, removal.Volumes) }),
			secrets,
			s.Ingress.Release(installed),
		},
	)...)
}

func reasonToSkipHook(status stack.Status, removal wire.Removal, otherwise string) string {
	switch {
	case removal.SkipHooks:
		return "--skip-hooks"
	case status == stack.Failed:
		return "the install never finished"
	}
	return otherwise
}

func (s *Service) endUninstall(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded {
		return nil
	}
	if err := cmp.Or(forget(tx, run), s.Follower.Forget(tx, stack.ScopeOf(run), run.Subject)); err != nil {
		return err
	}
	return recordEvent(tx, run, errs.StackUninstalled, "")
}
