package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"gorm.io/gorm"

	"shc/modules/job"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// prepareTask plans a run of a job or a workflow. It shares the stack with others, and changes nothing of shc's.
func (s *Service) prepareTask(ctx context.Context, o *Order, installed *stack.Installed) (*prepared, error) {
	if installed.Status != stack.Running {
		return nil, errs.Conflict.Newf("stack %s is %s", installed.Name, installed.Status).Hint("jobs and workflows need it running")
	}
	if !o.Operator || o.Actor == job.Actor && installed.Current.ByMember {
		if err := s.requireFirewalls(ctx, installed.Current.Nodes); err != nil {
			return nil, err
		}
	}
	section := map[string]string{job.KindJob: spec.Jobs, job.KindWorkflow: spec.Workflows}[o.Kind]
	return &prepared{row: installed.Stack, tree: steps.Sequence(o.Kind+" "+o.Task, s.hooks.Hook(installed, spec.HookAt(section, o.Task)))}, nil
}

func endTask(tx *gorm.DB, run steps.Run) error {
	var err error
	if run.Status == steps.Succeeded && run.Actor != job.Actor {
		err = recordEvent(tx, run, errs.TaskRun, run.Task)
	}
	return cmp.Or(err, steps.Prune(tx, run, job.Kept))
}

// RunSchedules starts each job when it is due, until ctx ends.
func (s *Service) RunSchedules(ctx context.Context, log *slog.Logger) {
	job.Scheduler{DB: s.DB, Start: func(ctx context.Context, row stack.Stack, name, key string) error {
		caller := Caller{Scope: row.Scope, Actor: job.Actor, Operator: true}
		_, err := s.Submit(ctx, Order{Caller: caller, Kind: KindRun, Name: row.Name, Task: name, IdempotencyKey: key})
		return err
	}}.Run(ctx, log)
}

// Exporters returns the targets of an environment's running stacks, at their addresses in its shared network.
func (s *Service) Exporters(ctx context.Context, scope spec.Scope) ([]wire.TargetGroup, error) {
	rows, err := s.Stacks.Exporting(ctx, scope)
	groups := []wire.TargetGroup{}
	for _, row := range rows {
		if len(row.Summary.Exporters) == 0 || row.Status != stack.Running {
			continue
		}
		installed, err := s.Stacks.Open(ctx, row)
		if errors.Is(err, gorm.ErrRecordNotFound) { // it has just gone
			continue
		} else if err != nil {
			return nil, err
		}
		for _, one := range installed.Copies() {
			addresses, err := s.Runtime.Endpoints(ctx, one)
			if err != nil {
				return nil, err
			}
			groups = append(groups, job.Targets(one, addresses)...)
		}
	}
	return groups, err
}
