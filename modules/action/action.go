// Package action turns an app's actions and blocks into steps. No step ever runs its command twice.
package action

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/docker/go-units"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

const (
	defaultTimeout = 15 * time.Minute
	shownLines     = 20
)

// Containers is what actions need of the runtime.
type Containers interface {
	Throwaway(ctx context.Context, s *steps.Step, installed *stack.Installed, command spec.Action, env map[string]string) (docker.ContainerRequest, error)
	ThrowawayOf(s *steps.Step, installed *stack.Installed) (name string, owner docker.Labels)
	Running(ctx context.Context, installed *stack.Installed, service string, replica int, on string) (host node.Host, id string, err error)
	Push(ctx context.Context, s *steps.Step, installed *stack.Installed, service, to string) error
}

// SetVars stores the secret vars that a hook wrote. It may be called again with the same values.
type SetVars func(ctx context.Context, s *steps.Step, hook spec.Hook, values map[string]string) error

// Runner makes the steps of hooks.
type Runner struct {
	stacks                      *stack.Store
	nodes                       *node.Nodes
	containers                  Containers
	setVars                     SetVars
	throwaway, exec, host, push steps.Maker[options]
}

// options point at a command of the sealed stack.
type options struct {
	Hook    spec.Hook `json:"hook"`
	Command int       `json:"command"`
}

// call is one command in its step.
type call struct {
	step    *steps.Step
	stack   *stack.Installed
	host    node.Host
	hook    spec.Hook
	command spec.Action
}

// New defines the kinds of step that run commands.
func New(engine *steps.Engine, stacks *stack.Store, nodes *node.Nodes, containers Containers, setVars SetVars) *Runner {
	r := &Runner{stacks: stacks, nodes: nodes, containers: containers, setVars: setVars}
	handler := func(act func(context.Context, call) error) func(context.Context, *steps.Step, options) error {
		return stack.With(stacks, func(ctx context.Context, s *steps.Step, installed *stack.Installed, o options) error {
			c := call{s, installed, nodes.Host(installed.Node), o.Hook, installed.Spec().Hooks[o.Hook].Commands()[o.Command]}
			if c.maySetVars() { // it may print a secret that is not known until it ends
				defer s.HoldLog()()
			}
			return act(ctx, c)
		})
	}
	r.throwaway = steps.Define(engine, steps.Kind[options]{Name: "hook.run", Do: handler(r.runThrowaway), Undo: handler(r.removeThrowaway), Irreversible: true})
	r.exec = steps.Define(engine, steps.Kind[options]{Name: "hook.exec", Do: handler(r.runExec), Undo: handler(r.undoExec), Once: true, Irreversible: true})
	r.host = steps.Define(engine, steps.Kind[options]{Name: "hook.host", Do: handler(r.runOnHost), Once: true, Irreversible: true})
	r.push = steps.Define(engine, steps.Kind[options]{Name: "hook.push", Irreversible: true, Do: handler(func(ctx context.Context, c call) error {
		return containers.Push(ctx, c.step, c.stack, c.command.Push, c.command.To)
	})})
	return r
}

// Hook returns the steps of a hook, a job, a workflow or a socket's action, or the zero Node if the app has none.
// They run for each of the stack's copies in turn.
func (r *Runner) Hook(installed *stack.Installed, hook spec.Hook) steps.Node {
	return installed.InTurn(hook.Name(), installed.Current.Nodes, func(one *stack.Installed) steps.Node {
		if r.nodes.Host(one.Node).Stopped() && len(installed.Current.Nodes) > 1 {
			return steps.Node{}
		}
		return r.hookOf(one, hook)
	})
}

func (r *Runner) hookOf(installed *stack.Installed, hook spec.Hook) steps.Node {
	action, declared := installed.Spec().Hooks[hook]
	if !declared {
		return steps.Node{}
	}
	b := builder{runner: r, hook: hook, stack: installed.Path() + "/" + installed.Name}
	if hook.Section() == spec.Jobs {
		action.Job = cmp.Or(action.Job, hook.Name())
	}
	if installed.Current.Terms.Caps.Memory > 0 {
		b.turn = installed.ExtraTurn()
	}
	node := b.node(action)
	if node.IsBlock() {
		node.Label = hook.Name()
	}
	return node
}

// builder numbers commands in the order of spec.Action.Commands.
type builder struct {
	runner   *Runner
	hook     spec.Hook
	stack    string
	commands int
	// turn is what a throwaway container waits for.
	turn string
}

func (b *builder) node(a spec.Action) steps.Node {
	node := b.plain(a)
	if a.Job == "" {
		return node
	} else if node.Turn != "" {
		node = steps.Sequence(a.Job, node)
	}
	return node.Taking("job " + a.Job + " of " + b.stack)
}

func (b *builder) plain(a spec.Action) steps.Node {
	timeout := time.Duration(a.Timeout)
	switch {
	case a.IsCommand():
		return b.command(a).Within(cmp.Or(timeout, defaultTimeout))
	case len(a.Sequence) > 0:
		return steps.Sequence(cmp.Or(a.Name, "sequence"), b.nodes(a.Sequence)...).Within(timeout)
	case len(a.Parallel) > 0:
		return steps.Parallel(cmp.Or(a.Name, "parallel"), b.nodes(a.Parallel)...).Within(timeout)
	case len(a.Nodes) > 0:
		nodes := b.nodes(a.Nodes)
		for i, child := range a.Nodes {
			nodes[i] = nodes[i].Named(child.Name, child.Deps...)
		}
		return steps.DAG(cmp.Or(a.Name, "nodes"), nodes...).Within(timeout)
	}
	return steps.Try(cmp.Or(a.Name, "try"), b.phase(a.Try), b.phase(a.Catch), b.phase(a.Finally)).Within(timeout)
}

func (b *builder) nodes(actions []spec.Action) []steps.Node {
	nodes := make([]steps.Node, len(actions))
	for i, a := range actions {
		nodes[i] = b.node(a)
	}
	return nodes
}

func (b *builder) phase(a *spec.Action) steps.Node {
	if a == nil {
		return steps.Node{}
	}
	return b.node(*a)
}

func (b *builder) command(a spec.Action) steps.Node {
	maker, place := b.runner.throwaway, "like "+a.Service
	switch {
	case a.Exec != "":
		maker, place = b.runner.exec, "in "+a.Exec
	case a.Host:
		maker, place = b.runner.host, "on the node"
	case a.Push != "":
		maker, place = b.runner.push, "pushes "+a.Push
	case a.Image != "":
		place = "in " + a.Image
	}
	label := fmt.Sprintf("%s %s", b.hook.Name(), place)
	if a.Name != "" {
		label = fmt.Sprintf("%s: %s %s", b.hook.Name(), a.Name, place)
	}
	b.commands++
	node := maker(label, options{b.hook, b.commands - 1})
	if a.Service+a.Image != "" {
		return node.Taking(b.turn)
	}
	return node
}

// conclude turns a command's end into the step's.
func (r *Runner) conclude(ctx context.Context, c call, container string, exitCode int, output []byte) error {
	c.step.SetOutput(struct {
		ExitCode int `json:"exit_code"`
	}{exitCode})
	values, err := parseOutput(output)
	c.step.MaskLog(spec.NewMasker(slices.Collect(maps.Values(values))).Text) // under set -x, say
	if exitCode != 0 {
		failure := errs.HookFailed.Newf("%s ended with exit code %d%s", c.step.Label(), exitCode, c.blameMemory(ctx, container, exitCode)).
			Hint("read the rest with: shc deployments logs %s", c.step.Run().ID)
		failure.ExitCode, failure.Output = &exitCode, c.step.LastLines(shownLines)
		return failure
	}
	if err != nil || len(values) == 0 {
		return err
	}
	return r.setVars(ctx, c.step, c.hook, values)
}

// blameMemory cannot be sure: the engine may hear of an exit before it hears why, and never does for an exec.
func (c call) blameMemory(ctx context.Context, container string, exitCode int) string {
	if container == "" || exitCode != docker.Killed {
		return ""
	}
	found, err := c.host.Engine().Inspect(ctx, container)
	if err != nil || found.HostConfig.Memory == 0 {
		return ""
	}
	return ", perhaps for passing its memory limit of " + units.BytesSize(float64(found.HostConfig.Memory))
}
