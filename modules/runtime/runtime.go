// Package runtime turns an admitted stack into images, networks, volumes and ready containers.
package runtime

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"shc/modules/network"
	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/feed"
	"shc/modules/platform/limit"
	"shc/modules/platform/steps"
	"shc/modules/secret"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// Firewall lets containers reach the ports that others publish.
type Firewall interface {
	SyncStack(ctx context.Context, node, stackID string)
	FencesSwarm(node string) bool
	Fenced(ctx context.Context, members []node.Member, lookAgain bool) map[string]bool
}

// Runtime makes the steps that act on a node's engine.
type Runtime struct {
	// Overlaid is set before any step runs.
	Overlaid Overlaid

	stacks   *stack.Store
	nodes    *node.Nodes
	networks *network.Service
	data     *storage.Store
	uploads  *storage.Uploads
	logins   *secret.Shelf
	firewall Firewall
	private  PrivateRegistries

	roster   roster
	gauges   feed.Set[wire.Usage]
	metering *limit.Gate

	getImage, findImage                         steps.Maker[imageOptions]
	createNetwork                               steps.Maker[networkOptions]
	createVolumes, writeFiles                   steps.Maker[steps.None]
	findVolumes, spreadImages                   steps.Maker[mendOptions]
	rest                                        steps.Maker[serviceOptions]
	create, start, resume, wake, stop, remove   steps.Maker[serviceOptions]
	await                                       steps.Maker[awaitOptions]
	writeVars, render, noteEnded                steps.Maker[steps.None]
	removeNetworks, removeDirectory, removeLeft steps.Maker[steps.None]
	removeVolumes                               steps.Maker[volumeRemoval]
	fillVolume                                  steps.Maker[importOptions]
	check                                       steps.Maker[checkOptions]

	add, launch, name, anchor                           steps.Maker[serviceOptions]
	retire, restore                                     steps.Maker[containerOptions]
	recordImages, rewriteFiles, useVolumes              steps.Maker[steps.None]
	removeReplaced, removeOldNetworks, refreshDirectory steps.Maker[steps.None]
	readySwarm, createSegments                          steps.Maker[steps.None]
}

// New defines the runtime's kinds of step.
func New(engine *steps.Engine, stacks *stack.Store, nodes *node.Nodes, networks *network.Service, data *storage.Store, uploads *storage.Uploads, logins *secret.Shelf, firewall Firewall, private PrivateRegistries) *Runtime {
	r := &Runtime{stacks: stacks, nodes: nodes, networks: networks, data: data, uploads: uploads, logins: logins, firewall: firewall, private: private}
	r.roster.entries, r.metering = map[rosterKey]rosterEntry{}, limit.NewGate(meteredAtOnce)
	r.defineImages(engine)
	r.defineNetworks(engine)
	r.defineVolumes(engine)
	r.defineFiles(engine)
	r.defineImports(engine)
	r.defineServices(engine)
	r.defineReplicas(engine)
	r.defineRetirement(engine)
	r.defineReadiness(engine)
	r.defineDirectory(engine)
	r.createSegments = steps.Define(engine, steps.Kind[steps.None]{Name: "segment.create", Do: on(r, r.doCreateSegments)})
	r.readySwarm = steps.Define(engine, steps.Kind[steps.None]{Name: "swarm.fence", Do: on(r, r.doReadySwarm)})
	r.spreadImages = steps.Define(engine, steps.Kind[mendOptions]{Name: "swarm.images", Do: on(r, r.doSpreadImages)})
	return r
}

// Target is a stack on its node.
type Target struct {
	*stack.Installed
	Host node.Host
	// manager is the server's own node, through which the swarm is reached.
	manager node.Host
	driver  Driver
}

func (r *Runtime) target(installed *stack.Installed) Target {
	t := Target{installed, r.nodes.Host(installed.Node), r.nodes.Local(), composeDriver{r}}
	if installed.OnSwarm() {
		t.driver = swarmDriver{r}
	}
	return t
}

// on makes a step's handler of act.
func on[O any](r *Runtime, act func(context.Context, *steps.Step, Target, O) error) func(context.Context, *steps.Step, O) error {
	return stack.With(r.stacks, func(ctx context.Context, s *steps.Step, installed *stack.Installed, options O) error {
		return act(ctx, s, r.target(installed), options)
	})
}

func (t Target) engine() *docker.Client { return t.Host.Engine() }

func (t Target) swarm() *docker.Client { return t.manager.Engine() }

// networker is the node that makes the stack's networks.
func (t Target) networker() node.Host {
	if t.OnSwarm() {
		return t.manager
	}
	return t.Host
}

func (t Target) holder() network.Holder {
	return network.Holder{Scope: t.Scope, Node: t.networker().Name, StackID: t.ID}
}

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
		spec.LabelService: "", spec.LabelReplica: "", spec.LabelGeneration: "", spec.LabelHash: "", spec.LabelDeployment: "",
	})
	maps.Copy(labels, t.owner(pairs...))
	return labels
}

// Names hold dashes, so only the stack's id makes these unique.
func (t Target) engineName(name string, generation int) string {
	if name = t.Name + "-" + name + "-" + t.ID; generation > 0 {
		name += "-r" + strconv.Itoa(generation)
	}
	return name
}

func (t Target) nameOf(c spec.Container) string {
	if t.OnSwarm() {
		return t.swarmName(c.Service, "-"+strconv.Itoa(c.Replica), c.Generation)
	}
	return t.engineName(c.Service+"-"+strconv.Itoa(c.Replica), c.Generation)
}

func (t Target) containerName(service string, replica int) string {
	return t.nameOf(t.Current.Layout.Container(service, replica))
}

func (t Target) networkName(name string) string {
	if t.OnSwarm() {
		return t.swarmName(name, "", t.Current.Layout.Network(name).Generation)
	}
	return t.engineName(name, t.Current.Layout.Network(name).Generation)
}

// networkKey is the reverse of networkName, for any generation.
func (t Target) networkKey(engineName string) spec.NetworkKey {
	name, suffix, _ := strings.Cut(strings.TrimPrefix(engineName, t.Name+"-"), "-"+t.ID)
	generation, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-r"))
	return spec.NetworkKey{Name: name, Generation: generation}
}

// previous is the stack as it was before the deployment.
func (t Target) previous() Target {
	t.Installed = &stack.Installed{Stack: t.Stack, Current: *t.Previous}
	return t
}

func (t Target) service(name string) spec.Service {
	service, _ := t.Spec().Service(name)
	return service
}
