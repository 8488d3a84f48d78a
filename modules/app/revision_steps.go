package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/stack"
	"shc/modules/storage"
)

// revisionOptions are what the stack had reserved before.
type revisionOptions struct {
	CPU     int64 `json:"cpu_millis"`
	Memory  int64 `json:"memory"`
	Charged int64 `json:"charged_memory"`
	Disk    int64 `json:"disk"`
	// Node is empty for the server's own. Added says that the stack had nothing there.
	Node  string `json:"node,omitempty"`
	Added bool   `json:"added,omitempty"`
}

func (s *Service) revisionOf(a *admission) (nodes []steps.Node) {
	for _, c := range a.copies {
		label := "record the revision"
		if len(a.copies) > 1 {
			label += " for node " + c.node
		}
		nodes = append(nodes, s.revised(label, revisionOptions{c.held.CPU, c.held.Memory, c.held.ChargedMemory, a.kept.Disk, c.node, !c.had}).AtSubmit())
	}
	return nodes
}

func (s *Service) oldSecretsOf(a *admission) steps.Node {
	if a.kept.SecretsKey == "" || s.secretsOf(a).IsZero() {
		return steps.Node{}
	}
	return s.dropSecrets("delete the old copy of the secrets", secretsOptions{a.kept.SecretsKey})
}

func (s *Service) defineRevisions() {
	s.revised = steps.Define(s.Steps, steps.Kind[revisionOptions]{Name: "revision.record", Undo: stack.With(s.Stacks, s.undoRevision), Releases: true})
	s.settle = steps.Define(s.Steps, steps.Kind[steps.None]{Name: "revision.settle", Do: stack.With(s.Stacks, s.doSettle)})
	s.dropSecrets = steps.Define(s.Steps, steps.Kind[secretsOptions]{
		Name: "secrets.drop",
		Do: stack.With(s.Stacks, func(ctx context.Context, _ *steps.Step, installed *stack.Installed, o secretsOptions) error {
			// If the revision had nothing to store, the old copy is the only one.
			if record, err := storage.Find(s.DB.Read(ctx), installed.Scope, installed.Name); err != nil || record.SecretsKey == o.Previous {
				return err
			}
			return s.Secrets.Delete(ctx, storage.SecretsNamespace(installed.DataID), o.Previous)
		}),
	})
}

func (s *Service) undoRevision(ctx context.Context, _ *steps.Step, installed *stack.Installed, o revisionOptions) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		held, err := quota.Held(tx, installed.Scope, installed.ID)
		r := held[cmp.Or(o.Node, node.LocalName)]
		if r.CPU, r.Memory, r.ChargedMemory = o.CPU, o.Memory, o.Charged; err == nil && o.Added {
			err = quota.Release(tx, installed.ID, o.Node)
		} else if err == nil {
			err = quota.Set(tx, r)
		}
		return cmp.Or(err, quota.ReturnRoom(tx, installed.ID, installed.Revision), storage.SetDisk(tx, installed.Scope, installed.DataID, o.Disk))
	})
}

// doSettle gives back the room that only the way to the revision needed.
func (s *Service) doSettle(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		held, err := quota.Held(tx, installed.Scope, installed.ID)
		for name := range held {
			if slices.Contains(installed.Gateways(), name) {
				err = cmp.Or(err, quota.Set(tx, reservationOf(installed.On(name))))
			} else {
				err = cmp.Or(err, quota.Release(tx, installed.ID, name), network.Holder{Scope: installed.Scope, Node: name, StackID: installed.ID}.Leave(tx))
			}
		}
		if err == nil && installed.OnSwarm() {
			err = quota.SettleRoom(tx, installed.ID, quota.RoomOf(installed.ID, installed.Revision, installed.Spec(), installed.Current.Layout))
		}
		if asked := installed.Spec().Storage.Disk; err == nil && asked > 0 {
			err = storage.SetDisk(tx, installed.Scope, installed.DataID, asked)
		}
		return err
	})
}

// endRevision moves the stack to the deployment's revision, in the transaction that ends it.
func endRevision(event errs.Code) steps.Ending {
	return func(tx *gorm.DB, run steps.Run) error {
		err := dropOldFiles(tx, run)
		switch {
		case err != nil || run.Status != steps.Succeeded && run.Rollback == steps.RollbackStuck:
			return err
		case run.Status == steps.Succeeded:
			return cmp.Or(stack.Promote(tx, run), job.Sync(tx, run), recordEvent(tx, run, event, fmt.Sprint("revision ", run.Revision)))
		case run.Rollback == steps.RollbackSkipped:
			return stack.Adopt(tx, run, stack.Split)
		}
		return stack.Discard(tx, run)
	}
}
