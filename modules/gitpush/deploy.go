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
	"shc/modules/secret"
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
	o.Operator = o.Operator && !row.ByMember // a member may have set another source while it waited
	if o.Deploy.Replace, o.Deploy.Refresh = row.Replaces, row.Source == ""; o.Deploy.Refresh {
		return nil
	}
	k, err := s.keysOf(row)
	if err != nil {
		return err
	}
	out, err := s.checkOut(ctx, row, k)
	if err != nil {
		return err
	}
	step.SetSource(out.Revision)
	step.Logf(ctx, "Branch %s is at %s", row.Branch, out.Revision)
	read := project.ReadStack(out.Files.FS(), cmp.Or(row.Subfolder, "."), path.Base(cmp.Or(row.Subfolder, row.Stack)), project.Options{
		Stack: row.Stack, File: row.File, Env: s.secrets(ctx, row), Others: func(string) map[string]string { return s.otherVars(ctx, row) },
	})
	if err := project.Refusal(read.Problems); err != nil {
		return err
	} else if read.Files != nil {
		if read.Request.Bundle, err = s.apps.Keep(ctx, o.Caller, read.Files); err != nil {
			return err
		}
	}
	o.Request.StackRequest, o.Deploy.Replace = read.Request.StackRequest, row.Replaces || read.Request.Replace
	return nil
}

// secrets stands in for the variables of whoever would have run the command. The server's own are never read.
func (s *Service) secrets(ctx context.Context, row Follow) func(string) (string, error) {
	return func(name string) (string, error) {
		value, err := s.apps.Shelf.Get(ctx, row.Scope, secret.Shared, name)
		if errs.Is(err, errs.NotFound) {
			return "", errors.New("is not one of the environment's secrets; set it with: shc secret set " + name)
		} else if err != nil {
			return "", errors.New("cannot be read: " + errs.From(err, errs.SecretsAway).Code.Title())
		}
		return value.Secret, nil
	}
}

func (s *Service) otherVars(ctx context.Context, row Follow) map[string]string {
	installed, err := s.apps.Open(ctx, row.Scope, row.Stack)
	if err != nil {
		return nil
	}
	return manifest.AsKnown(installed.Spec().ShownVars())
}
