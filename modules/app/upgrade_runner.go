package app

import (
	"slices"

	"shc/modules/plan"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

// upgradeTree is the upgrade, the rollback, and the restore of a stack that exists. Old containers are only stopped until it has
// succeeded, so that its undo can start them again.
func (s *Service) upgradeTree(o *Order, a *admission, now *present) steps.Node {
	early := neededFirst(a, now)
	wayFirst, wayLater := steps.Node{}, s.rolling(a, "make way", runtime.Roller.MakeWay)
	if len(early) > 0 || o.Restore != nil {
		wayFirst, wayLater = wayLater, wayFirst
	}
	stays := o.Request.NoRollback || o.Rollback.NoRollback || a.Spec().NoRevert && o.Restore == nil
	return steps.Sequence(o.Kind+" "+a.Name,
		a.restore.check,
		steps.Sequence("record", append(s.revisionOf(a), s.secretsOf(a))...).Raises(stackRowCommitted),
		steps.Sequence("reserve", s.Ingress.Reserved(), a.dns.Create).Raises(ingressAllocated),
		steps.Sequence("integrate", a.links.Reserved, a.links.Connect).Raises(integrationsCreated),
		steps.Sequence("get ready", append([]steps.Node{
			a.onEach("hold requests", func(_ copyPlan, one *stack.Installed) steps.Node { return s.Ingress.Holding(one) }),
			a.onEach("keep the old containers", func(c copyPlan, one *stack.Installed) steps.Node {
				return s.Runtime.Roller(one, c.rollout, s.Ingress).Restoring(c.seen)
			}),
		}, s.prepareNodes(a)...)...),
		steps.Sequence("run",
			wayFirst,
			a.restore.data,
			s.services(a, "services for "+a.hook(spec.PreUpgrade).Name(), among(early, true)),
			s.hookOf(a, spec.PreUpgrade),
			s.filesAfter(a, spec.PreUpgrade),
			wayLater,
			s.services(a, "services", among(early, false)),
			a.onEach("check", s.checkAfter),
		).Raises(runtime.ComposeStarted).WithNoReturn(stays),
		steps.Sequence("finish",
			s.publish(a),
			s.rolling(a, "stop the rest", runtime.Roller.RetireRest),
			s.hookOf(a, spec.PostUpgrade),
		).Raises(finalizeCompleted).WithNoReturn(stays),
		steps.Tidy("tidy up", slices.Concat([]steps.Node{a.dnsMove}, s.tidyNodes(a, now), []steps.Node{
			a.restore.tidy, s.settle("release room", steps.None{}), s.oldSecretsOf(a), a.dns.Remove, s.Ingress.Trim(), a.links.Disconnect,
		})...),
	)
}

func (s *Service) tidyNodes(a *admission, now *present) (nodes []steps.Node) {
	homes := union(a.Current.Nodes, s.unstopped(union(now.good.Nodes, now.Current.Nodes)))
	for _, c := range a.copies {
		if !a.OnSwarm() {
			homes = union(homes, []string{c.node})
		}
	}
	for _, name := range homes {
		one := a.On(name)
		at := slices.IndexFunc(a.copies, func(c copyPlan) bool { return c.node == one.Gateway() })
		nodes = append(nodes, placed(name, s.Runtime.Tidy(one, a.copies[max(at, 0)].rollout, now.split()))...)
	}
	return nodes
}

func (s *Service) hookOf(a *admission, hook spec.Hook) steps.Node {
	if hook = a.hook(hook); !a.hooked {
		return s.hooks.Hook(a.Installed, hook).Skipped("--skip-hooks")
	}
	return s.hooks.Hook(a.Installed, hook)
}

// neededFirst returns the services that pre_upgrade needs and cannot reach as they are. The others it meets in their old revision.
func neededFirst(a *admission, now *present) []string {
	if !a.hooked {
		return nil
	} else if a.Current.Backup != "" { // every old container has stopped by then
		return a.Spec().NeededBy(spec.PreRestore)
	}
	return slices.DeleteFunc(a.Spec().NeededBy(spec.PreUpgrade), func(name string) bool {
		service, _ := a.Spec().Service(name)
		return !slices.ContainsFunc(a.copies, func(c copyPlan) bool {
			moves := slices.ContainsFunc(service.Networks, func(n spec.Attachment) bool { return c.rollout.NewNetworks[n.Network] != "" })
			return slices.Contains(a.Gateways(), c.node) && (moves || !slices.ContainsFunc(c.seen, func(seen plan.Seen) bool {
				return seen.Service == name && (seen.Running || seen.Finished && now.Status == stack.Running)
			}))
		})
	})
}

// checkAfter does not blame the upgrade for a service that was unwell before, and that it has left alone.
func (s *Service) checkAfter(c copyPlan, one *stack.Installed) steps.Node {
	var except []string
	for _, move := range c.rollout.Moves {
		if move.Method == plan.Keep && slices.ContainsFunc(c.seen, func(seen plan.Seen) bool { return seen.Service == move.Service && seen.Unhealthy }) {
			except = append(except, move.Service)
		}
	}
	if !slices.ContainsFunc(c.rollout.Moves, func(m plan.Move) bool { return m.Create != nil || m.Start != nil }) {
		return steps.Node{}
	}
	return s.Runtime.Check(one, except...)
}
