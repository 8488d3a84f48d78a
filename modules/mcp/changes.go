package mcp

import (
	"context"
	"time"

	"shc/modules/client"
	"shc/modules/wire"
)

// Clients commonly give up on a call after 60 seconds.
const usualWait = 45

const (
	planned = " Changes nothing. Gives each change with its cause, the URLs, and what no rollback would reverse; or the refusal that the real call would get."
	awaited = " Waits for the deployment's end. If the wait passes first the deployment goes on: follow it with get_deployment, and do not repeat this call."
)

// submitting is in the input of every tool that starts a deployment.
type submitting struct {
	WaitSeconds    *int   `json:"wait_seconds,omitempty" jsonschema:"How long to wait for the end: 45 by default, and at most 600. 0 returns at once."`
	IdempotencyKey string `json:"idempotency_key,omitempty" jsonschema:"Letters, digits and dashes. A repeat of the call with the same key gives the first one's deployment, and starts no other."`
}

func (s submitting) how() submitting { return s }

type changing interface {
	placed
	change(context.Context, call) (client.Change, error)
}

type deploying interface {
	changing
	how() submitting
}

type (
	installInput struct {
		installing
		submitting
	}
	upgradeInput struct {
		upgrading
		submitting
	}
	rollbackInput struct {
		rollingBack
		submitting
	}
	uninstallInput struct {
		uninstalling
		submitting
	}
)

func (t tools) addChanges() {
	add(t, "plan_install", reads, "Preview an install."+planned, plan[installing])
	add(t, "plan_upgrade", reads, "Preview an upgrade."+planned, plan[upgrading])
	add(t, "plan_rollback", reads, "Preview a rollback."+planned, plan[rollingBack])
	add(t, "install", adds, "Install an app of the catalogue, or the text of a compose file, as a new stack, and give its URLs. A failed install leaves nothing behind. An app named PARENT/CHILD is added to an existing stack."+awaited,
		deploy[installInput])
	add(t, "upgrade", destroys, "Change a stack's version, vars, hosts, replicas, images or compose file. What is omitted is kept: maps add to the stack's, and hosts and ports replace its own. "+
		"For the newest version, set version to latest. Containers are replaced, and a new version may migrate data in ways that no rollback reverses."+awaited, deploy[upgradeInput])
	add(t, "rollback", destroys, "Return a stack to the files, vars and images of an earlier revision. Containers are replaced, and data in volumes is not taken back."+awaited,
		deploy[rollbackInput])
	add(t, "uninstall", destroys, "Remove a stack with its containers and routes. Its volumes and secrets are kept for a later install of that name, unless delete_data is set."+awaited,
		deploy[uninstallInput])
}

func plan[In changing](ctx context.Context, c call, in In) (wire.Plan, error) {
	change, err := in.change(ctx, c)
	if err != nil {
		return wire.Plan{}, err
	}
	made, err := c.Plan(ctx, change)
	if made.Vars == nil { // the tool's schema has an object there
		made.Vars = map[string]string{}
	}
	return made, err
}

func deploy[In deploying](ctx context.Context, c call, in In) (report, error) {
	seconds := usualWait
	if asked := in.how().WaitSeconds; asked != nil {
		seconds = *asked
	}
	until := deadline(time.Now(), seconds) // the client's clock runs during admission too
	change, err := in.change(ctx, c)
	if err != nil {
		return report{}, err
	}
	c.IdempotencyKey = in.how().IdempotencyKey
	started, err := c.Submit(ctx, change)
	if err != nil {
		return report{}, err
	}
	outcome := c.await(ctx, started, until)
	if outcome.Finished && outcome.Status != "succeeded" {
		return outcome, toolError{outcome}
	}
	return outcome, nil
}
