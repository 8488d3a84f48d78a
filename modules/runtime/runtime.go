// Package runtime turns an admitted stack into images, networks, volumes and ready containers.
package runtime

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
)

// Compose is the runtime of plain containers on one node.
const Compose = "compose"

// Firewall lets containers reach the ports that others publish.
type Firewall interface {
	Sync(ctx context.Context, node string)
}

// Runtime makes the steps that act on a node's engine.
type Runtime struct {
	stacks   *stack.Store
	nodes    *node.Nodes
	networks *network.Service
	data     *storage.Store
	driver   Driver
	logins   *secret.Shelf
	firewall Firewall

	getImage                                    steps.Maker[imageOptions]
	createNetwork                               steps.Maker[networkOptions]
	createVolumes, writeFiles, check            steps.Maker[steps.None]
	create, start, resume, wake, stop, remove   steps.Maker[serviceOptions]
	await                                       steps.Maker[awaitOptions]
	writeVars, render                           steps.Maker[steps.None]
	removeNetworks, removeDirectory, removeLeft steps.Maker[steps.None]
	removeVolumes                               steps.Maker[volumeRemoval]
}

// New defines the runtime's kinds of step.
func New(engine *steps.Engine, stacks *stack.Store, nodes *node.Nodes, networks *network.Service, data *storage.Store, logins *secret.Shelf, firewall Firewall) *Runtime {
	r := &Runtime{stacks: stacks, nodes: nodes, networks: networks, data: data, driver: composeDriver{networks}, logins: logins, firewall: firewall}
	r.defineImages(engine)
	r.defineNetworks(engine)
	r.defineVolumes(engine)
	r.defineFiles(engine)
	r.defineServices(engine)
	r.defineReadiness(engine)
	r.defineDirectory(engine)
	return r
}

// Target is a stack on its node.
type Target struct {
	*stack.Installed
	Host node.Host
}

func (r *Runtime) target(installed *stack.Installed) Target {
	return Target{installed, r.nodes.Host(installed.Node)}
}

// on makes a step's handler of act.
func on[O any](r *Runtime, act func(context.Context, *steps.Step, Target, O) error) func(context.Context, *steps.Step, O) error {
	return stack.With(r.stacks, func(ctx context.Context, s *steps.Step, installed *stack.Installed, options O) error {
		return act(ctx, s, r.target(installed), options)
	})
}

func (t Target) engine() *docker.Client { return t.Host.Engine() }

// owner selects what belongs to the stack. pairs are further keys and values.
func (t Target) owner(pairs ...string) docker.Labels {
	labels := t.Host.Labels(t.Scope)
	labels[spec.LabelStackID] = t.ID
	for pair := range slices.Chunk(pairs, 2) {
		labels[pair[0]] = pair[1]
	}
	return labels
}

// labels are the user's labels under shc's. Every key is set, because an image's labels fill in the missing ones.
func (t Target) labels(users map[string]string, pairs ...string) docker.Labels {
	labels := docker.Labels{}
	maps.Copy(labels, users)
	maps.Copy(labels, docker.Labels{
		spec.LabelStack: t.Name, spec.LabelData: t.DataID,
		spec.LabelService: "", spec.LabelReplica: "", spec.LabelHash: "", spec.LabelDeployment: "",
	})
	maps.Copy(labels, t.owner(pairs...))
	return labels
}

// Names hold dashes, so only the stack's id makes these unique.
func (t Target) containerName(service string, replica int) string {
	return t.Name + "-" + service + "-" + strconv.Itoa(replica) + "-" + t.ID
}

func (t Target) networkName(name string) string { return t.Name + "-" + name + "-" + t.ID }

func (t Target) service(name string) spec.Service {
	service, _ := t.Spec().Service(name)
	return service
}
