package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"shc/modules/integration"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// restoration is what a restore adds to the tree of an install or an upgrade. For any other, each is the zero Node.
type restoration struct {
	// check comes before anything is touched, data once the old containers have stopped, and tidy when they have gone.
	check, data, tidy steps.Node
}

// hook returns the restore's own in place of an install's or an upgrade's.
func (a *admission) hook(usual spec.Hook) spec.Hook {
	switch {
	case a.Current.Backup == "":
		return usual
	case usual == spec.PreInstall || usual == spec.PreUpgrade:
		return spec.PreRestore
	}
	return spec.PostRestore
}

// planRestore follows the planning of the revision. now is nil for a new stack.
func (s *Service) planRestore(ctx context.Context, o *Order, a *admission, now *present, wiring integration.Wiring) error {
	saved := o.saved
	if saved == nil {
		return nil
	} else if saved.Copies > 0 && saved.Copies != len(a.Current.Nodes) {
		return errs.BadRequest.Newf("the backup has the volumes of %d nodes, and the stack would be on %d", saved.Copies, len(a.Current.Nodes)).Hint("give --node once for each")
	}
	for _, link := range saved.Links {
		if link.Dumped {
			if err := s.admitLoad(ctx, o, a, now, link.Plug, wiring); err != nil {
				return err
			}
		}
	}
	var keep steps.Node
	if now != nil {
		how, err := s.planKeeping(ctx, a, now)
		if how.Limited = !o.Operator; err != nil {
			return err
		}
		keep = s.Backups.Save("keep the present data as a backup", how)
		if left := slices.DeleteFunc(slices.Clone(now.Current.Nodes), func(name string) bool { return slices.Contains(a.Current.Nodes, name) }); len(left) > 0 {
			a.restore.tidy = s.dropLeft("delete the volumes on the nodes that were left", leftOptions{left})
		}
	}
	a.restore.check = s.Backups.Check(saved.ID)
	a.restore.data = steps.Sequence("restore data", keep, s.Backups.Put(saved.ID),
		a.atHomes("write files", func(one *stack.Installed) steps.Node { return s.Runtime.WriteFiles("write files", one) }))
	return nil
}

// admitLoad refuses a dump that has nowhere to go, or that would go over data that cannot be kept.
func (s *Service) admitLoad(ctx context.Context, o *Order, a *admission, now *present, plug string, wiring integration.Wiring) error {
	link, connected := spec.LinkOf(a.Spec().Links, plug)
	if !connected {
		return errs.InvalidIntegration.Newf("the backup has data for plug %.60q, which is not connected", plug).Hint("name its provider with --integrate")
	}
	holding, err := s.Links.HoldingOf(ctx, a.Scope, link)
	switch fresh := wiring.Makes(link); {
	case err != nil:
		return err
	case !holding.Loads || !fresh && !holding.Dumps:
		return errs.Unsupported.Newf("the socket %s of stack %s lacks a load or a dump", link.Socket, link.Provider).Hint("get an app that has them with: shc upgrade %s --version latest", link.Provider)
	case !fresh && (now == nil || !hasLink(now.Spec(), link)):
		return errs.DataKept.Newf("stack %s keeps earlier data of %s, which the restore would replace", link.Provider, a.Name).
			Hint("plug it in first, with: shc upgrade %s --integrate %s", a.Name, link.Provider)
	case o.saved.Imported: // its dump may hold any command
		_, err = s.Enter(ctx, o.Caller, link.Provider)
	}
	return err
}

func hasLink(st *spec.Stack, link spec.Link) bool {
	return slices.ContainsFunc(st.Links, func(own spec.Link) bool { return own.ID == link.ID })
}

// planKeeping plans the backup of all that the restore may change.
func (s *Service) planKeeping(ctx context.Context, a *admission, now *present) (Saving, error) {
	how := Saving{Consistency: spec.ByStop, SecretsKey: now.kept.SecretsKey, Restoring: a.Current.Backup, LeftOut: hostPaths(now.Spec())}
	volumes, err := s.Data.Volumes(ctx, a.Scope, a.DataID)
	for _, v := range volumes {
		if slices.Contains(a.Current.Nodes, v.Node) && !slices.Contains(now.Current.Nodes, v.Node) && (spec.Volume{Name: v.Name}).Kept() {
			return how, errs.DataKept.Newf("node %s keeps earlier data of stack %s, which the restore would replace", v.Node, a.Name).Hint("choose another --node or --stack")
		}
	}
	for _, link := range now.Spec().Links {
		holding, unready := s.Links.HoldingOf(ctx, a.Scope, link)
		if err == nil && hasLink(a.Spec(), link) && unready != nil {
			err = unready
		} else if err == nil {
			err = s.planDump(ctx, a.Scope, link, !hasLink(a.Spec(), link) || !holding.Dumps || !holding.Loads, &how)
		}
	}
	return how, err
}

type leftOptions struct {
	Nodes []string `json:"nodes"`
}

// doDropLeft only forgets those on a node that has stopped, which would otherwise hold the stack to it.
func (s *Service) doDropLeft(ctx context.Context, _ *steps.Step, installed *stack.Installed, o leftOptions) error {
	volumes, err := s.Data.Volumes(ctx, installed.Scope, installed.DataID)
	for _, v := range slices.DeleteFunc(volumes, func(v storage.Volume) bool { return !slices.Contains(o.Nodes, v.Node) }) {
		if err == nil && s.Nodes.Host(v.Node).Stopped() {
			err = s.Data.ForgetVolume(ctx, v)
		} else if err == nil {
			err = s.dropVolume(ctx, installed, v)
		}
	}
	return err
}

// dropVolume leaves one that no backup holds.
func (s *Service) dropVolume(ctx context.Context, installed *stack.Installed, v storage.Volume) error {
	if err := s.Runtime.RequireCopyable(ctx, installed.On(v.Node), v); errors.Is(err, runtime.ErrForeign) {
		return s.Data.ForgetVolume(ctx, v)
	} else if err != nil && !errors.Is(err, runtime.ErrVanished) {
		return err
	}
	return s.Runtime.RemoveVolume(ctx, s.Nodes.Host(v.Node), installed.Spec().Storage, v)
}

// bringsAll reports whether a backup holds all the data that the stack writes on its node.
func bringsAll(st *spec.Stack) bool {
	return !st.WritesToHost() && !slices.ContainsFunc(st.Volumes, func(v spec.Volume) bool { return v.Driver != "" && v.Driver != "local" || len(v.Options) > 0 })
}

func endRestore(tx *gorm.DB, run steps.Run) error {
	if run.Status == steps.Succeeded { // first, since a deployment has one event
		if err := recordEvent(tx, run, errs.StackRestored, fmt.Sprint("revision ", run.Revision)); err != nil {
			return err
		}
	}
	if run.Revision == 1 {
		return endInstall(tx, run)
	}
	return endRevision(errs.StackRestored)(tx, run)
}
