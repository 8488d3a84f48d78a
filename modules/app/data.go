package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/secret"
	"shc/modules/stack"
	"shc/modules/storage"
)

// RemoveData deletes what an uninstalled stack left: one volume, or with an empty name every
// volume, the secrets and its data in other stacks. If it is interrupted, installs under that name wait until it is run again.
func (s *Service) RemoveData(ctx context.Context, caller Caller, name, volume string) error {
	leave, err := s.removing.Enter(ctx, caller.Path()+" "+name)
	if err != nil {
		return err
	}
	defer leave()
	ctx = context.WithoutCancel(ctx)
	record, err := s.beginRemoval(ctx, caller, name)
	if err != nil {
		return err
	}
	removal := s.removeFrom(ctx, caller, record, volume)
	return errors.Join(removal, s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := storage.SetRemoving(tx, caller.Scope, record.ID, false); err != nil || removal != nil {
			return err
		}
		return storage.DeleteIfEmpty(tx, caller.Scope, name)
	}))
}

func (s *Service) beginRemoval(ctx context.Context, caller Caller, name string) (record storage.Record, err error) {
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := node.Lock(tx); err != nil {
			return err
		}
		if err := stack.RequireFree(tx, caller.Scope, name); errs.Is(err, errs.StackExists) {
			return errs.Conflict.Newf("stack %s is using this data", name).Hint("remove both with: shc uninstall %s --volumes", name)
		} else if err != nil {
			return err
		}
		if record, err = storage.Find(tx, caller.Scope, name); err != nil {
			return err
		} else if record.ID == "" {
			return errs.NotFound.Newf("no data is kept under %.60q in %s", name, caller.Path()).Hint("list it with: shc volume list")
		}
		return storage.SetRemoving(tx, caller.Scope, record.ID, true)
	})
	return record, err
}

func (s *Service) removeFrom(ctx context.Context, caller Caller, record storage.Record, only string) error {
	all, err := s.Data.Volumes(ctx, record.Scope, record.ID)
	if err != nil {
		return err
	}
	volumes := slices.DeleteFunc(slices.Clone(all), func(v storage.Volume) bool { return only != "" && v.Name != only })
	secrets := only == "" || only == storage.SecretsEntry && record.SecretsKey != ""
	if len(volumes) == 0 && !secrets {
		return errs.NotFound.Newf("no volume %.200q is kept under %s", only, record.Name).Hint("list them with: shc volume list")
	}
	if err := s.admitRemoval(ctx, record, all, only, secrets); err != nil {
		return err
	}
	// The event comes first, so that a removal that stops halfway has one too.
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		return caller.Record(tx, errs.DataRemoved, strings.TrimSpace(record.Name+" "+only))
	})
	if err != nil {
		return err
	}
	if only == "" {
		if err := s.Links.Purge(ctx, record.Scope, record.ID); err != nil {
			return err
		}
	}
	for _, volume := range volumes {
		if err := s.Runtime.RemoveVolume(ctx, s.Nodes.Host(cmp.Or(volume.Node, node.LocalName)), record.Storage(), volume); err != nil {
			return errs.Conflict.Newf("cannot remove volume %s: %v", volume.Name, err).Hint("remove the container that still uses it, and try again")
		}
	}
	if only == "" {
		err = s.forgetConsumers(ctx, record.Scope, record.ID)
	}
	if err != nil || !secrets {
		return err
	}
	return s.deleteSecretsOf(ctx, record.Scope, record.ID)
}

// admitRemoval refuses what can be foreseen, before anything goes. The secrets belong to the volumes of every node.
func (s *Service) admitRemoval(ctx context.Context, record storage.Record, volumes []storage.Volume, only string, secrets bool) error {
	row := stack.Stack{Scope: record.Scope, Name: record.Name, DataID: record.ID}
	for _, volume := range volumes {
		if name := cmp.Or(volume.Node, node.LocalName); (secrets || volume.Name == only) && s.Nodes.Host(name).State != node.Removed {
			row.Summary.Nodes = union(row.Summary.Nodes, []string{name})
		}
	}
	err := s.requireNoSuccessor(ctx, row)
	if err == nil && secrets {
		err = secret.Check(ctx, s.Secrets)
	}
	if err == nil && only == "" {
		err = s.Links.RequirePurgeable(ctx, record.Scope, record.ID)
	}
	return err
}
