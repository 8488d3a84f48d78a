package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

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

// A data record's secrets have two entries whose names no var can have. They are a stored format.
const (
	// declaredEntry lists the vars that a deploy declared.
	declaredEntry = "shc_declared"
	// memberEntry is there once a member may have chosen any of the values.
	memberEntry = "shc_by_member"
)

// annotate brings those entries up to date. A declared var that a rollback has left behind stays declared.
func annotate(kept map[string]string, revision stack.Revision) {
	left := slices.DeleteFunc(strings.Fields(kept[declaredEntry]), func(name string) bool {
		_, stored := kept[name]
		_, given := revision.Request.Vars[name]
		return !stored || given
	})
	if kept[declaredEntry] = strings.Join(union(revision.Declared.Vars, left), " "); kept[declaredEntry] == "" {
		delete(kept, declaredEntry)
	}
	if revision.ByMember {
		kept[memberEntry] = "true"
	}
}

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
