package gitpush

import (
	"cmp"
	"context"
	"errors"
	"path"

	"shc/modules/app"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/project"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

// Actor is who deploys when a webhook asks.
const Actor = "webhook"

// order has no request yet. The branch is fetched when its turn comes, so that the newest commit always ends up
// deployed, and whatever is refused from then on is in the stack's history.
func (row Follow) order(actor string, pull bool) app.Order {
	order := app.DeployOf(app.Caller{Scope: row.Scope, Actor: actor, Operator: !row.ByMember}, row.Stack, wire.DeployRequest{Pull: pull})
	order.Deploy.Follow = row.ID
	return order
}

// Order returns the order that deploys what the stack follows, as it is now.
func (s *Service) Order(ctx context.Context, caller app.Caller, name string) (app.Order, error) {
	row, err := find(s.apps.DB.Read(ctx), caller.Scope, name)
	if err == nil && !row.ByMember && !caller.Operator {
		err = errs.Forbidden.Newf("an operator set what stack %s follows, and only an operator or its webhook may deploy that", name)
	}
	return row.order(caller.Actor, row.Source == ""), err
}

// Fill gives an order the request that `shc deploy` would make in a clone of the branch.
func (s *Service) Fill(ctx context.Context, step *steps.Step, o *app.Order) error {
	row, err := find(s.apps.DB.Read(ctx), o.Scope, o.Name)
	if err != nil {
		return err
	}
	installed, err := s.apps.Open(ctx, row.Scope, row.Stack)
	if errs.Is(err, errs.StackNotFound) {
		installed = &stack.Installed{Current: stack.Revision{Spec: &spec.Stack{}}}
	} else if err != nil {
		return err
	}
	o.Distrust(row.ByMember || installed.Current.ByMember)
	o.Deploy.Replace, o.Deploy.Refresh = row.Replaces, row.Source == ""
	if o.Deploy.Refresh {
		return nil
	}
	return filling{Service: s, row: row, order: o}.fromBranch(ctx, step, installed.Spec())
}

type filling struct {
	*Service
	row   Follow
	order *app.Order
}

func (f filling) fromBranch(ctx context.Context, step *steps.Step, now *spec.Stack) error {
	row, o := f.row, f.order
	k, err := f.keysOf(row)
	if err != nil {
		return err
	}
	out, err := f.checkOut(ctx, row, k)
	if err != nil {
		return err
	}
	step.SetSource(out.Revision)
	step.Logf(ctx, "Branch %s is at %s", row.Branch, out.Revision)
	options := project.Options{
		Stack: row.Stack, Env: func(name string) (string, error) { return f.secret(ctx, name) },
		Others: func(string) map[string]string { return manifest.AsKnown(now.ShownVars()) },
	}
	if row.File != "" {
		options.Chosen = []string{row.File}
	}
	read := project.ReadStack(out.Files.FS(), cmp.Or(row.Subfolder, "."), path.Base(cmp.Or(row.Subfolder, row.Stack)), options)
	if err := project.Refusal(read.Problems); err != nil {
		return err
	} else if read.Files != nil {
		if read.Request.Bundle, err = f.apps.Keep(ctx, o.Caller, read.Files); err != nil {
			return err
		}
	}
	o.Request.StackRequest, o.Deploy.Replace = read.Request.StackRequest, row.Replaces || read.Request.Replace
	return nil
}

// secret stands in for the variables of whoever would have run the command. The server's own are never read.
func (f filling) secret(ctx context.Context, name string) (string, error) {
	value, err := f.apps.SharedSecret(ctx, f.order, name)
	if errs.Is(err, errs.NotFound) {
		return "", errors.New("is not one of the environment's secrets; set it with: shc secret set " + name)
	} else if err != nil {
		return "", errors.New("cannot be read: " + errs.From(err, errs.SecretsAway).Code.Title())
	}
	return value, nil
}
