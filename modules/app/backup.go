package app

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// postBackupBegun is the flag that keeps post_backup from running twice.
const postBackupBegun = "postBackupBegun"

func (s *Service) defineBackups() {
	s.promisePostBackup = steps.Define(s.Steps, steps.Kind[steps.None]{Name: "backup.promise", Undo: stack.With(s.Stacks, s.undoPromise)})
	s.dropLeft = steps.Define(s.Steps, steps.Kind[leftOptions]{Name: "restore.drop-left", Do: stack.With(s.Stacks, s.doDropLeft)})
	s.Steps.OnEnd(KindBackup, func(tx *gorm.DB, run steps.Run) error {
		// Both come whether or not it was planned: the server's own backup has no revision.
		return cmp.Or(s.Backups.Ended(tx, run), endBackup(tx, run), recordingFailure(func(*gorm.DB, steps.Run) error { return nil })(tx, run))
	})
}

// prepareBackup plans a deployment that changes nothing of the stack, but holds it while its data is copied.
func (s *Service) prepareBackup(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if err := s.admitBackup(ctx, o, installed); err != nil {
		return nil, err
	}
	record, err := s.Data.Record(ctx, installed.Scope, installed.Name)
	how := Saving{SecretsKey: record.SecretsKey, Limited: !o.Operator, LeftOut: hostPaths(installed.Spec())}
	if err == nil {
		how.Consistency, err = s.consistencyOf(ctx, installed, o.Backup.Consistency)
	}
	for _, link := range installed.Spec().Links {
		if err == nil {
			err = s.planDump(ctx, installed.Scope, link, o.Backup.SkipDumps, &how)
		}
	}
	if err != nil {
		return nil, err
	}
	return &prepared{row: installed.Stack, tree: s.backupTree(installed, how)}, nil
}

func (s *Service) admitBackup(ctx context.Context, o *Order, installed *stack.Installed) error {
	if installed.Status == stack.Failed {
		return errs.Conflict.Newf("the install of stack %s never finished, so there is nothing to back up", installed.Name).
			Hint("remove it with: shc uninstall %s", installed.Name)
	}
	for _, name := range installed.Current.Nodes {
		if !s.Nodes.Host(name).Present {
			return errs.NodeAway.Newf("node %s does not answer, so the data of stack %s cannot be copied", name, installed.Name).Hint("see it with: shc node list")
		}
	}
	if !o.Operator || o.Actor == job.Actor && installed.Current.ByMember {
		if err := s.requireFirewalls(ctx, installed.Current.Nodes); err != nil {
			return err
		}
	}
	return s.Backups.Admit(ctx, o.Caller)
}

// consistencyOf takes the caller's way, else the app's. Swarm's tasks are stopped, since some may be on workers that have no agent.
func (s *Service) consistencyOf(ctx context.Context, installed *stack.Installed, asked string) (string, error) {
	data, err := s.dataOf(ctx, installed.Stack)
	way := cmp.Or(asked, installed.Spec().Backup.Consistency, spec.ByPause)
	switch split := installed.Status == stack.Split; {
	case err != nil || installed.Status != stack.Running && !split || !slices.ContainsFunc(data.Volumes, func(name string) bool { return spec.Volume{Name: name}.Kept() }):
		return spec.AtRest, err
	case split && (installed.OnSwarm() || asked == spec.ByStop):
		return "", errs.Conflict.Newf("stack %s is split, so it cannot be stopped for a backup", installed.Name).Hint("deploy it with `shc upgrade %s` or `shc rollback %[1]s`", installed.Name)
	case split:
		return spec.ByPause, nil
	case installed.OnSwarm() && asked == spec.ByPause:
		return "", errs.Unsupported.Newf("a Swarm stack cannot be paused").Hint("use --consistency %s", spec.ByStop)
	case installed.OnSwarm() && way == spec.ByPause:
		return spec.ByStop, nil
	}
	return way, nil
}

func hostPaths(st *spec.Stack) (paths []string) {
	for _, service := range st.Services {
		for _, mount := range service.Mounts {
			if mount.HostPath != "" && !mount.ReadOnly {
				paths = union(paths, []string{"the node's " + st.Masker().Text(mount.HostPath)})
			}
		}
	}
	return paths
}

// planDump refuses to leave out a stack's own data in a provider, unless it is told to.
func (s *Service) planDump(ctx context.Context, scope spec.Scope, link spec.Link, skip bool, how *Saving) error {
	holding, err := s.Links.HoldingOf(ctx, scope, link)
	switch {
	case skip:
	case err != nil:
		return err
	case holding.Dumps:
		how.Dumps = append(how.Dumps, link.Plug)
		return nil
	case holding.Keeps:
		return errs.Unsupported.Newf("the data of plug %s is in stack %s, whose socket has no dump", link.Plug, link.Provider).
			Hint("get an app that has one with `shc upgrade %s --version latest`, or leave that data out with --skip-dumps", link.Provider)
	}
	how.LeftOut = append(how.LeftOut, link.Plug+" in "+link.Provider)
	return nil
}

func (s *Service) backupTree(installed *stack.Installed, how Saving) steps.Node {
	var promise, before, stop, start, after steps.Node
	// An app whose hooks are its whole way has no use for them when it is paused or stopped instead.
	if installed.Status == stack.Running && (how.Consistency == spec.ByHooks || installed.Spec().Backup.Consistency != spec.ByHooks) {
		before, after = s.hooks.Hook(installed, spec.PreBackup), s.hooks.Hook(installed, spec.PostBackup)
	}
	if !after.IsZero() {
		promise, after = s.promisePostBackup("see that post_backup will run", steps.None{}), after.Raises(postBackupBegun)
	}
	if how.Consistency == spec.ByStop {
		stop = installed.OnEach("stop", installed.Gateways(), func(one *stack.Installed) steps.Node { return s.Runtime.Rest(one.Spec()) })
		start = installed.OnEach("start", installed.Gateways(), func(one *stack.Installed) steps.Node {
			return s.Runtime.Resume("services", one.Spec(), one.Spec().Order())
		})
	}
	label := map[string]string{
		spec.ByHooks: "copy the data that pre_backup made safe", spec.ByPause: "pause the stack and copy its data",
		spec.ByStop: "copy the stopped stack's data", spec.AtRest: "copy the data",
	}[how.Consistency]
	return steps.Sequence("back up "+installed.Name, promise, before, stop, s.Backups.Save(label, how), start, after, s.Backups.Prune())
}

// undoPromise runs post_backup after a failure or a cancel, since pre_backup may have left the app locked.
func (s *Service) undoPromise(ctx context.Context, step *steps.Step, installed *stack.Installed, _ steps.None) error {
	if step.Raised(postBackupBegun) {
		return nil
	}
	var log bytes.Buffer
	run := step.Run()
	run.ID += "-post"
	err := s.Steps.Walk(ctx, steps.Inline{
		SubjectID: run.ID, Log: &log, Prepare: func(*steps.Step) {}, // the deployment still has the stack itself
		Plan: func(context.Context) (steps.Run, steps.Node, error) {
			return run, steps.Sequence("release", s.hooks.Hook(installed, spec.PostBackup)), nil
		},
	})
	if log.Len() > 0 {
		step.Logf(ctx, "%s", bytes.TrimSpace(log.Bytes()))
	}
	if ctx.Err() != nil {
		return err
	}
	return steps.FallShort(err)
}

func endBackup(tx *gorm.DB, run steps.Run) error {
	if run.Status != steps.Succeeded || run.Actor == job.Actor {
		return nil
	}
	return recordEvent(tx, run, errs.BackupMade, "")
}
