package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"shc/modules/bundle"
	"shc/modules/integration"
	"shc/modules/manifest"
	"shc/modules/node"
	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
	"shc/modules/zone"
)

// admission is a revision that has passed every check that needs no lock. Nothing is stored yet.
type admission struct {
	*stack.Installed
	// bundle is nil if the environment already has it.
	bundle *bundle.Bundle
	// kept is the data record that was found, which is empty on a first install. record is the one to use.
	kept, record storage.Record
	copies       []copyPlan
	// swarm is what a Swarm stack was placed by.
	swarm *swarmSight
	dns   zone.Steps
	// dnsMove points the records that there are at other nodes.
	dnsMove steps.Node
	links   integration.Change
	restore restoration
	// hooked says that the hooks of an upgrade or a restore are to run.
	hooked bool
}

func (s *Service) pinner(row stack.Stack, o *Order, set standing) *runtime.Pinner {
	pinner := s.Runtime.Pinner(row)
	if pinner.Pulled, pinner.Build = o.pulled, s.building(o, set); !o.Operator {
		pinner.Rule = &runtime.ImageRule{Local: s.LocalImages, Private: set.allowed.Registries}
	}
	return pinner
}

// suitNodes holds a sited revision to its nodes, and to the data that it will find there.
func (s *Service) suitNodes(ctx context.Context, row stack.Stack, revision stack.Revision, set standing) error {
	st := revision.Spec
	for _, name := range revision.Nodes {
		if err := placement.CheckPlatform(s.Nodes.Host(name).Describe(), st.Platform); err != nil && !row.OnSwarm() {
			return err
		}
	}
	if slices.ContainsFunc(set.quotas, func(q quota.Quota) bool { return q.Disk != nil }) {
		s.MeasureSoon(ctx)
	}
	data, err := s.dataOf(ctx, row)
	return cmp.Or(err, s.reachSegments(s.DB.Read(ctx), row, st, revision.Nodes), plan.CheckNesting(row.Name, data.Volumes, st))
}

// withRevision returns the data record as the revision needs it. Until that has succeeded, its undo may need the old size back.
func withRevision(record storage.Record, st *spec.Stack) storage.Record {
	record.Disk, record.Grants = max(st.Storage.Disk, record.Disk), slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Grants, st.Grants))))
	record.Provider, record.Location = st.Storage.Provider, st.Storage.Location
	return record
}

// planDNS also moves the records that the stack has, unless it has only ever been on the server's own node, whose targets are the zone's.
func (s *Service) planDNS(ctx context.Context, a *admission) (err error) {
	where := zone.Where{Elsewhere: true}
	for _, name := range a.Gateways() {
		if host := s.Nodes.Host(name); host.Address != "" {
			where.Addresses = append(where.Addresses, host.Address)
		} else if name == node.LocalName {
			where.Elsewhere = false
		}
	}
	a.dns, err = s.Zones.Steps(ctx, a.Stack, a.Spec().Hosts(), where)
	if err == nil && a.Previous != nil && (len(where.Addresses) > 0 || !a.OnSwarm() && !slices.Equal(a.Previous.Nodes, a.Current.Nodes)) {
		a.dnsMove, err = s.Zones.Move(ctx, a.Stack, a.Spec().Hosts(), where)
	}
	return err
}

func sideOf(revision stack.Revision) plan.Side {
	return plan.Side{Stack: revision.Spec, Layout: revision.Layout, Images: revision.Terms.Images}
}

func checkRequest(req wire.StackRequest) error {
	if req.Name != "" {
		if err := spec.CheckName("stack", req.Name); err != nil {
			return err
		}
	}
	switch {
	case req.App != "" && req.Bundle != "":
		return errs.BadRequest.Newf("give either app or bundle")
	case req.Bundle != "" && req.Repo+req.Version != "":
		return errs.BadRequest.Newf("--repo and --version choose among the catalogue's apps, and do not go with a folder")
	case len(req.Folder) > 255 || strings.ContainsFunc(req.Folder, unicode.IsControl):
		return errs.BadRequest.Newf("%.60q is not a folder's name", req.Folder)
	case req.Runtime != "" && req.Runtime != spec.Compose && req.Runtime != spec.Swarm:
		return errs.Unsupported.Newf("this server has no runtime %.40q", req.Runtime).Hint("use --runtime %s or %s", spec.Compose, spec.Swarm)
	}
	return nil
}

func stackName(req wire.StackRequest, app *manifest.App) (string, error) {
	name := cmp.Or(req.Name, app.Name)
	if err := spec.CheckName("stack", name); err != nil {
		refusal := errs.From(err, errs.InvalidName)
		return "", refusal.Hint("name the stack with --stack; %s", refusal.Next)
	}
	return name, nil
}

func (s *Service) keptData(ctx context.Context, scope spec.Scope, name, app string) (storage.Record, map[string]string, error) {
	kept, err := storage.Find(s.DB.Read(ctx), scope, name)
	if err != nil || kept.ID == "" {
		return kept, nil, err
	}
	// The record may belong to an install that has just won the name.
	if err := cmp.Or(stack.RequireFree(s.DB.Read(ctx), scope, name), kept.CheckReusable(app)); err != nil {
		return kept, nil, err
	}
	values, err := s.secretsAt(ctx, kept.ID, kept.SecretsKey)
	return kept, values, err
}
