package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/ingress"
	"shc/modules/manifest"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// Deploy makes an order an install or an upgrade, as its turn finds the stack. Its JSON is a stored format.
type Deploy struct {
	Replace bool   `json:"replace,omitempty"`
	Service string `json:"service,omitempty"`
	// Follow is the id of what the stack follows. The order gets its request from there, when its turn comes.
	Follow string `json:"follow,omitempty"`
	// Refresh keeps all that the stack has, and declares nothing.
	Refresh bool `json:"refresh,omitempty"`
}

// Follower knows what stacks follow.
type Follower interface {
	// Fill gives an order that has a Follow its request.
	Fill(context.Context, *steps.Step, *Order) error
	// Forget ends what an uninstalled stack followed.
	Forget(tx *gorm.DB, scope spec.Scope, name string) error
}

// DeployOf returns the order for a request.
func DeployOf(caller Caller, name string, req wire.DeployRequest) Order {
	req.Name = cmp.Or(req.Name, name)
	return Order{
		Caller: caller, Kind: KindUpgrade, Name: name, Timeout: req.Timeout, Expected: req.ExpectedRevision,
		Request: wire.UpgradeRequest{StackRequest: req.StackRequest, Pull: req.Pull}, Deploy: &Deploy{Replace: req.Replace, Service: req.Service},
	}
}

func (o *Order) declares() bool { return o.Deploy != nil && !o.Deploy.Refresh }

// steer gives a deploy its kind. It returns one that waits, if that cannot be planned yet.
func (s *Service) steer(ctx context.Context, o *Order) (*prepared, error) {
	req, unfilled := &o.Request, o.Deploy.Follow != "" && !o.holder
	if err := spec.CheckName("stack", o.Name); err != nil {
		return nil, err
	} else if o.declares() && !unfilled && (req.App+req.Bundle == "" || req.Name != o.Name) {
		return nil, errs.BadRequest.Newf("a deploy needs app or bundle, and no name but that of its path")
	}
	row, err := s.Stacks.Find(ctx, o.Scope, o.Name)
	if o.Kind = KindUpgrade; !errs.Is(err, errs.StackNotFound) {
		if err == nil && unfilled {
			return &prepared{row: row, waits: true}, nil
		}
		return nil, err
	}
	switch o.Kind = KindInstall; {
	case unfilled:
	case o.Deploy.Refresh || o.Deploy.Service != "":
		return nil, errs.From(err, errs.StackNotFound).Hint("deploy the whole stack first")
	case o.Expected > 0:
		return nil, errs.OtherRevision.Newf("there is no stack %s, and revision %d was expected", o.Name, o.Expected)
	}
	if o.holder {
		return nil, nil
	}
	// An install that is still building has no row yet, and the next deploy must queue behind it.
	first, found, err := steps.LastChange(s.DB.Read(ctx), o.Tenant, o.Environment, o.Name, true)
	if found || unfilled {
		return &prepared{row: stack.Stack{ID: cmp.Or(first.SubjectID, spec.NewID()), Name: o.Name}, waits: true}, err
	}
	return nil, err
}

// redeclare restates a deploy as an upgrade of base, which lacks what the last deploy declared.
func redeclare(earlier stack.Revision, asked wire.UpgradeRequest, partial bool) (base wire.StackRequest, _ wire.UpgradeRequest, now stack.Declared) {
	base, old := earlier.Request, earlier.Declared
	if now = (stack.Declared{}).Adding(asked.StackRequest); partial {
		asked.Integrate = nil
		// Hosts may name services that the files no longer have. Their routes stay with those.
		old, now = stack.Declared{Hosts: old.Hosts, Ports: old.Ports}, old.Adding(asked.StackRequest)
	}
	for _, name := range old.Vars {
		if _, has := base.Vars[name]; has && !slices.Contains(now.Vars, name) {
			asked.Unset = append(asked.Unset, name)
		}
	}
	for _, text := range old.Integrate { // those that are given again stay connected
		end, plug, _ := strings.Cut(strings.TrimSpace(text), ":")
		provider, socket, _ := strings.Cut(end, "/")
		for _, link := range earlier.Spec.Links {
			if link.Provider == provider && cmp.Or(socket, link.Socket) == link.Socket && cmp.Or(plug, link.Plug) == link.Plug {
				asked.Disconnect = append(asked.Disconnect, link.Plug)
			}
		}
	}
	portOf := func(text string) string {
		port, _, _ := strings.Cut(strings.ToLower(text), "=")
		return strings.TrimSuffix(port, "/tcp")
	}
	asked.Hosts, asked.Ports = keeping(asked.Hosts, base.Hosts, old.Hosts, manifest.HostOf), keeping(asked.Ports, base.Ports, old.Ports, portOf)
	asked.Segments = keeping(asked.Segments, base.Segments, old.Segments, strings.TrimSpace)
	base.Hosts, base.Ports, base.Segments, base.PlainHosts, base.Env, base.Files = nil, nil, nil, nil, nil, nil
	base.Scale, base.Images = without(base.Scale, old.Scale), without(base.Images, old.Images)
	if old.Nodes {
		base.Nodes = nil
	}
	if old.HA {
		base.HA = nil
	}
	if old.Disk {
		base.Disk = ""
	}
	asked.SkipPostInstall = false
	return base, asked, now
}

// keeping adds to a declared list the stack's entries that were set by other means. key tells which are for the same thing.
func keeping(declared, has, declaredBefore []string, key func(string) string) []string {
	taken := map[string]bool{}
	for _, entry := range declared {
		taken[key(entry)] = true
	}
	return slices.Concat(declared, slices.DeleteFunc(slices.Clone(has), func(entry string) bool { return taken[key(entry)] || slices.Contains(declaredBefore, entry) }))
}

func without[V any](values map[string]V, names []string) map[string]V {
	rest := overlay(values, nil, false)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// A data record's secrets have, under this name that no var can have, the names of those that a deploy declared.
const declaredEntry = "shc_declared"

// undeclared returns the kept secret vars that were declared when the stack went down, and are no longer.
func undeclared(kept map[string]string, now stack.Declared) []string {
	return slices.DeleteFunc(strings.Fields(kept[declaredEntry]), func(name string) bool { return !now.Deployed || slices.Contains(now.Vars, name) })
}

// unnamedApp names an app that has no name of its own. A deploy's folder may be a checkout of any name, so the stack's counts, unless that would disown kept data.
func (s *Service) unnamedApp(ctx context.Context, o *Order) (string, error) {
	req := o.Request
	if o.Deploy == nil {
		return cmp.Or(req.Folder, req.Name), nil
	}
	kept, err := storage.Find(s.DB.Read(ctx), o.Scope, o.Name)
	if kept.ID != "" && kept.App == req.Folder {
		return kept.App, err
	}
	return o.Name, err
}

// blameOtherMeans says how to be rid of a host or a port that no file of the deploy has.
func blameOtherMeans(err error, o *Order, req wire.StackRequest) error {
	if o.declares() && errs.Is(err, errs.InvalidRoute) && len(req.Hosts)+len(req.Ports) > len(o.Request.Hosts)+len(o.Request.Ports) {
		return errs.From(err, errs.InvalidRoute).Hint("if install or upgrade set it, change it with `shc upgrade %s --host` or `--port`, or with `--clear`", o.Name)
	}
	return err
}

// requireSameApp keeps a folder that does not say which app it is from taking over a stack of the catalogue.
func requireSameApp(now *present, from source) error {
	if earlier := now.Current; earlier.Request.App != "" && !from.app.Declared() {
		return errs.DataKept.Newf("stack %s runs the catalogue's app %q, and these are other files", now.Name, now.App).Hint("choose another name, or uninstall it first")
	}
	return nil
}

// review gives a deploy its own plan, and refuses one that has conflicts or lacks leave to replace.
func (s *Service) review(ctx context.Context, o *Order, p *prepared) error {
	a := p.admitted
	shown, err := p.show(ctx)
	if err != nil {
		return err
	}
	clashes, err := ingress.Clashes(s.DB.Read(ctx), a.Installed)
	for _, name := range a.Current.Nodes {
		if err == nil {
			var there []wire.Change
			there, err = s.Runtime.Clashes(ctx, a.On(name))
			clashes = append(clashes, there...)
		}
	}
	var before *spec.Stack
	if a.Previous != nil {
		before = a.Previous.Spec
	}
	shown.Changes = plan.AsDeploy(shown.Changes, before, a.Spec(), a.moves())
	for i, change := range shown.Changes {
		if at := slices.IndexFunc(clashes, func(c wire.Change) bool {
			return c.Resource == change.Resource && c.Name == change.Key() && change.Op != "delete"
		}); at >= 0 {
			change.Op, change.Cause = wire.OpConflict, clashes[at].Cause
		}
		shown.Changes[i].Op, shown.Changes[i].Cause = change.Op, a.Masker().Text(change.Cause)
	}
	if err == nil && p.idle && o.dry {
		var last steps.Run
		last, _, err = steps.LastChange(s.DB.Read(ctx), o.Tenant, o.Environment, o.Name, false)
		shown.Unchanged = last.Error == nil && len(a.unhealthy()) == 0
	}
	p.show = func(context.Context) (wire.Plan, error) { return shown, nil }
	switch refusal := shown.Refusal(o.Deploy.Replace); {
	case err != nil:
		return err
	case refusal != nil && !o.dry:
		return refusal
	case len(shown.Having(wire.OpConflict)) > 0: // the reservation would only repeat the first
		p.reserve = nil
	}
	return nil
}

func (a *admission) unhealthy() (services []string) {
	for _, c := range a.copies {
		for _, seen := range c.seen {
			if seen.Unhealthy {
				services = union(services, []string{seen.Service})
			}
		}
	}
	return services
}

// awaitUnhealthy keeps a deploy that changes nothing from calling a sick stack well.
func (s *Service) awaitUnhealthy(o *Order, a *admission) steps.Node {
	if o.Deploy == nil || len(a.unhealthy()) == 0 {
		return steps.Node{}
	}
	return a.onEach("wait for the unhealthy services", func(_ copyPlan, one *stack.Installed) steps.Node {
		return s.Runtime.Resume("wait for the unhealthy services", one.Spec(), a.unhealthy())
	})
}
