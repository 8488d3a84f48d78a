package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/project"
	"shc/modules/wire"
)

func (s *session) down() *cobra.Command {
	files := chosenFiles{NamesOnly: true}
	var r removing
	cmd := s.command("down [STACK]", "Uninstall the stacks that deploy would deploy, or the one named, and keep their data unless told otherwise", func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return s.uninstallDeclared(ctx, files, r)
		} else if at := slices.IndexFunc(fileFlags, files.cmd.Flags().Changed); at >= 0 {
			return misuse(files.cmd, "--%s is for stacks that are taken from their files, and cannot go with a name", fileFlags[at])
		}
		return s.uninstallStack(ctx, args[0], r)
	})
	files.register(cmd)
	acceptReplace(cmd)
	refuseFlag(cmd, "service", "down takes whole stacks; to stop one service, run: shc upgrade STACK --scale SERVICE=0")
	r.register(cmd)
	r.how.register(cmd, &r.Timeout)
	return cmd
}

func (s *session) uninstallDeclared(ctx context.Context, files chosenFiles, r removing) error {
	tree, err := files.readValid()
	if err != nil {
		return err
	}
	ordered, _ := tree.Order(nil)
	var stacks []*outcome
	var names []string
	for _, stack := range slices.Backward(ordered) { // consumers go before their providers
		stacks, names = append(stacks, &outcome{Stack: stack.Name, Folder: stack.Folder, Status: notReached}), append(names, stack.Name)
	}
	if err := s.requireOwn(ctx, ordered); err != nil {
		return err
	} else if r.Volumes {
		if err := s.confirm(r.yes, strings.Join(names, ", ")+" with their volumes, their secrets and their data in other stacks"); err != nil {
			return err
		}
	}
	s.server.IdempotencyKey, s.server.ExpectedRevision = r.how.key, r.how.expected
	for _, o := range stacks {
		if err == nil {
			err = s.takeDown(ctx, r.how.waiting, o, r.Removal)
		}
	}
	if files.dir == "" && err != nil && stacks[0].Deployment == nil {
		return err
	}
	return cmp.Or(err, s.printOutcomes(files, nil, stacks))
}

// requireOwn refuses a stack, or kept data, that has only its name in common with the files.
func (s *session) requireOwn(ctx context.Context, declared []*project.Stack) error {
	stacks, err := s.server.FindStacks(ctx, wire.StackQuery{})
	volumes, unread := s.server.FindVolumes(ctx, wire.VolumeQuery{})
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	for _, files := range declared {
		var other string
		if at := slices.IndexFunc(stacks, func(s wire.Stack) bool { return s.Name == files.Name }); at >= 0 {
			if has := stacks[at]; files.App != has.App && (files.App != "" || has.Listed) {
				other = has.App
			}
		} else if at := slices.IndexFunc(volumes, func(v wire.Volume) bool { return v.Stack == files.Name }); at >= 0 {
			if app := volumes[at].App; app != cmp.Or(files.App, files.Name) && (files.App != "" || app != files.Request.Folder) {
				other = app
			}
		}
		if other != "" {
			return errs.DataKept.Newf("stack %s is of the app %q, and these are other files, so nothing was changed", files.Name, other).
				Hint("if that is the one to remove, use `shc uninstall %s`, or `shc volume remove %[1]s` for its kept data", files.Name)
		}
	}
	return nil
}

// takeDown counts a stack that is not there as down, and with --volumes deletes what an earlier down kept.
func (s *session) takeDown(ctx context.Context, w waiting, o *outcome, removal wire.Removal) error {
	err := s.carryOut(ctx, w, o, client.Uninstall(o.Stack, removal), removed)
	if err == nil && w.wait && !removal.Volumes {
		s.sayWhatWasKept(ctx, o.Stack)
	}
	if o.Deployment != nil || !errs.Is(err, errs.StackNotFound) {
		return err
	} else if o.Status, o.Error = absent, nil; !removal.Volumes {
		return nil
	}
	switch err := s.server.RemoveData(ctx, o.Stack); {
	case errs.Is(err, errs.NotFound):
		return nil
	case err != nil:
		return o.end(refused, err)
	}
	return o.end(removed, nil)
}
