package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/plan"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/quota"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// upgradeTree is the upgrade, and the rollback. Old containers are only stopped until it has
// succeeded, so that its undo can start them again.
func (s *Service) upgradeTree(o *Order, a *admission, now *present) steps.Node {
	roller, early := s.Runtime.Roller(a.Installed, a.rollout, s.Ingress), neededFirst(a, now)
	wayFirst, wayLater := steps.Node{}, roller.MakeWay()
	if len(early) > 0 {
		wayFirst, wayLater = wayLater, wayFirst
	}
	stays := o.Request.NoRollback || o.Rollback.NoRollback || a.Spec().NoRevert
	return steps.Sequence(o.Kind+" "+a.Name,
		steps.Sequence("record", s.revisionOf(a), s.secretsOf(a)).Raises(stackRowCommitted),
		steps.Sequence("reserve", s.Ingress.Reserved(), a.dns.Create).Raises(ingressAllocated),
		steps.Sequence("integrate", a.links.Reserved, a.links.Connect).Raises(integrationsCreated),
		steps.Sequence("get ready",
			s.Ingress.Holding(a.Installed),
			roller.Restoring(now.seen),
			s.Runtime.Prepare(a.Installed, a.rollout, s.Ingress.JoinShared(a.Installed)),
		),
		steps.Sequence("run",
			wayFirst,
			roller.Services("services for pre_upgrade", among(early, true)),
			s.upgradeHook(a, spec.PreUpgrade),
			s.filesAfter(a, spec.PreUpgrade),
			wayLater,
			roller.Services("services", among(early, false)),
			s.checkAfter(a, now),
		).Raises(runtime.ComposeStarted).WithNoReturn(stays),
		steps.Sequence("finish",
			s.Ingress.Publish(a.Installed),
			roller.RetireRest(),
			s.upgradeHook(a, spec.PostUpgrade),
		).Raises(finalizeCompleted).WithNoReturn(stays),
		steps.Tidy("tidy up", append(s.Runtime.Tidy(a.Installed, a.rollout, now.split()),
			s.settle("release room", steps.None{}), s.oldSecretsOf(a), a.dns.Remove, s.Ingress.Trim(), a.links.Disconnect)...),
	)
}

func (s *Service) upgradeHook(a *admission, hook spec.Hook) steps.Node {
	if !a.hooked {
		return s.hooks.Hook(a.Installed, hook).Skipped("--skip-hooks")
	}
	return s.hooks.Hook(a.Installed, hook)
}

// neededFirst returns the services that pre_upgrade needs and cannot reach as they are. The others it meets in their old revision.
func neededFirst(a *admission, now *present) []string {
	if !a.hooked {
		return nil
	}
	return slices.DeleteFunc(a.Spec().NeededBy(spec.PreUpgrade), func(name string) bool {
		service, _ := a.Spec().Service(name)
		moves := slices.ContainsFunc(service.Networks, func(n spec.Attachment) bool { return a.rollout.NewNetworks[n.Network] != "" })
		return !moves && slices.ContainsFunc(now.seen, func(seen plan.Seen) bool {
			return seen.Service == name && (seen.Running || seen.Finished && now.Status == stack.Running)
		})
	})
}

// checkAfter does not blame the upgrade for a service that was unwell before, and that it has left alone.
func (s *Service) checkAfter(a *admission, now *present) steps.Node {
	var except []string
	for _, move := range a.rollout.Moves {
		if move.Method == plan.Keep && slices.ContainsFunc(now.seen, func(seen plan.Seen) bool { return seen.Service == move.Service && seen.Unhealthy }) {
			except = append(except, move.Service)
		}
	}
	if !slices.ContainsFunc(a.rollout.Moves, func(m plan.Move) bool { return m.Create != nil || m.Start != nil }) {
		return steps.Node{}
	}
	return s.Runtime.Check(a.Spec(), except...)
}

// revisionOptions are what the stack had reserved before.
type revisionOptions struct {
	CPU     int64 `json:"cpu_millis"`
	Memory  int64 `json:"memory"`
	Charged int64 `json:"charged_memory"`
	Disk    int64 `json:"disk"`
}

func (s *Service) revisionOf(a *admission) steps.Node {
	return s.revised("record the revision", revisionOptions{a.held.CPU, a.held.Memory, a.held.ChargedMemory, a.kept.Disk}).AtSubmit()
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
		if err != nil {
			return err
		}
		held.CPU, held.Memory, held.ChargedMemory = o.CPU, o.Memory, o.Charged
		return cmp.Or(quota.Set(tx, held), storage.SetDisk(tx, installed.Scope, installed.DataID, o.Disk))
	})
}

// doSettle gives back the room that only the way to the revision needed.
func (s *Service) doSettle(ctx context.Context, _ *steps.Step, installed *stack.Installed, _ steps.None) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		err := quota.Set(tx, quota.ReservationOf(installed.Scope, installed.ID, installed.Node, installed.Spec()))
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
