package app

import (
	"context"
	"slices"

	"shc/modules/node"
	"shc/modules/plan"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

func (s *Service) dataOf(ctx context.Context, row stack.Stack) (data plan.Data, err error) {
	volumes, err := s.Data.Volumes(ctx, row.Scope, row.DataID)
	for _, volume := range volumes {
		data.Volumes = append(data.Volumes, volume.Name)
	}
	data.Volumes = slices.Compact(data.Volumes) // each copy has its own
	return data, err
}

func (s *Service) showRevision(ctx context.Context, a *admission) (wire.Plan, error) {
	var before *spec.Stack
	if a.Previous != nil {
		before = a.Previous.Spec
	}
	shown, err := s.planOf(ctx, a.Installed, func(data plan.Data) []wire.Change { return plan.Diff(before, a.Spec(), a.copies[0].rollout, data) })
	if err == nil {
		shown.Takes, err = s.takes(ctx, a)
	}
	for i, change := range shown.Changes {
		if change.Resource == "service" && change.Op != "delete" && (a.OnSwarm() || len(s.Nodes.All()) > 1) {
			shown.Changes[i].Nodes = a.nodesOf(change.Name)
		}
		if from, imported := a.Current.Request.Imports[change.Name]; imported && change.Resource == "volume" && a.Previous == nil {
			shown.Changes[i].Cause = "imported from " + from.String()
		}
	}
	for _, move := range a.moves() {
		for _, volume := range move.Writes {
			shown.Touches = append(shown.Touches, "volume "+a.Masker().Text(volume))
		}
	}
	slices.Sort(shown.Touches)
	shown.Touches = slices.Compact(shown.Touches)
	for _, hook := range []spec.Hook{spec.PreUpgrade, spec.PostUpgrade} {
		if _, declared := a.Spec().Hooks[hook]; declared && a.hooked {
			shown.Touches = append(shown.Touches, "hook "+string(hook))
		}
	}
	return shown, err
}

// nodesOf names the node of each of the service's replicas on Swarm, and otherwise those of the stack's copies.
func (a *admission) nodesOf(name string) (names []string) {
	if !a.OnSwarm() {
		return a.Current.Nodes
	}
	service, _ := a.Spec().Service(name)
	for _, id := range a.Current.Layout.Services[name].Nodes[:service.Replicas] {
		if at := slices.IndexFunc(a.swarm.members, func(m node.Member) bool { return m.Swarm.ID == id }); at >= 0 {
			names = append(names, a.swarm.members[at].Name)
		}
	}
	return names
}

func (s *Service) planOf(ctx context.Context, installed *stack.Installed, diff func(plan.Data) []wire.Change) (wire.Plan, error) {
	data, err := s.dataOf(ctx, installed.Stack)
	if err != nil {
		return wire.Plan{}, err
	}
	st, mask := installed.Spec(), installed.Masker()
	shown := wire.Plan{
		Stack: installed.Name, App: st.App, Version: st.Version, Changes: diff(data),
		Notes: []wire.Note{}, Vars: st.ShownVars(), Grants: []string{}, URLs: s.URLs(installed.Current.Summary()),
	}
	for i, change := range shown.Changes {
		shown.Changes[i].Cause = mask.Text(change.Cause)
	}
	for _, note := range st.Notes {
		shown.Notes = append(shown.Notes, wire.Note{Field: note.Field, Message: mask.Text(note.Message)})
	}
	for _, grant := range st.Grants {
		shown.Grants = append(shown.Grants, string(grant))
	}
	return shown, nil
}
