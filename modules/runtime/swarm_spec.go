package runtime

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"shc/modules/network"
	"shc/modules/platform/docker"
	"shc/modules/spec"
)

// A task with no restart policy of its own is only restarted so that it survives its node.
const restartDelay, unaskedRestartDelay = 500 * time.Millisecond, 5 * time.Second

// literal keeps Swarm from running a user's text as a template.
func literal(text string) string { return strings.ReplaceAll(text, "{{", `{{"{{"}}`) }

var notInSwarmNames = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// swarmName fits Swarm's 63 characters, among which is no dot.
func (t Target) swarmName(name, number string, generation int) string {
	short := fmt.Sprintf("%.14s-%.14s%s-%.3x-%s", t.Name, notInSwarmNames.ReplaceAllString(name, "-"), number, sha256.Sum256([]byte(name)), t.ID)
	if generation > 0 {
		short += "-r" + strconv.Itoa(generation)
	}
	return short
}

// shapeOf leaves out the mounts that Swarm carries itself.
func (d swarmDriver) shapeOf(ctx context.Context, t Target, service spec.Service) (shape, error) {
	service.Mounts = slices.DeleteFunc(slices.Clone(service.Mounts), func(m spec.Mount) bool {
		_, carried := t.Spec().SwarmObject(m)
		return carried || m.HostPath == "/etc/timezone" // a node that lacks it could not start the task
	})
	if slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool { return m.File != "" }) { // its path is the home node's
		t.Host = d.nodes.Host(t.Current.Nodes[0])
	}
	s, err := t.shapeOf(ctx, service)
	if !strings.Contains(s.imageRef, "@") { // on another node its name could stand for other code, or be pulled
		s.imageRef = s.imageID
	}
	return s, err
}

func (t Target) swarmFiles(service spec.Service) (files []docker.SwarmFile) {
	c, mask := t.Current.Layout.Container(service.Name, 1), t.Spec().Masker()
	for _, mount := range service.Mounts {
		file, carried := t.Spec().SwarmObject(mount)
		if !carried {
			continue
		}
		files = append(files, docker.SwarmFile{
			Name:   t.swarmName(service.Name+" "+mount.Target, "", c.Generation),
			Secret: mount.Volume == spec.ConfigFiles && strings.HasPrefix(mount.File, "secret") || mask.Value(string(file.Content)) != string(file.Content),
			Labels: t.labels(nil, spec.LabelRole, spec.RoleFiles, spec.LabelService, service.Name), Content: file.Content,
			Target: mount.Target, UID: strconv.Itoa(file.UID), GID: strconv.Itoa(file.GID), Mode: file.Mode,
		})
	}
	return files
}

// serviceSpec restates the request for a plain container, which policy has checked again. It has no task yet.
func (t Target) serviceSpec(s shape, replica int) (docker.ServiceSpec, error) {
	req, err := t.replicaRequest(s, replica)
	if err != nil {
		return docker.ServiceSpec{}, err
	}
	container, host := taskContainer(req), req.Host
	task := docker.TaskSpec{
		ContainerSpec: container, LogDriver: &docker.TaskDriver{Name: host.LogConfig.Type, Options: host.LogConfig.Config}, RestartPolicy: t.taskRestart(s.Service),
		Resources: &docker.TaskResources{
			Limits:       &docker.TaskLimit{NanoCPUs: host.NanoCPUs, MemoryBytes: host.Memory, Pids: *host.PidsLimit},
			Reservations: &docker.TaskReserved{NanoCPUs: s.Resources.CPUReservation * 1e6, MemoryBytes: s.Resources.MemoryReservation},
		},
	}
	for _, endpoint := range req.Endpoints {
		task.Networks = append(task.Networks, docker.TaskNetwork{Target: endpoint.Network, Aliases: endpoint.Config.Aliases, DriverOpts: endpoint.Config.DriverOpts})
	}
	if t.Spec().JoinsShared(s.Name) {
		task.Networks = append(task.Networks, docker.TaskNetwork{Target: network.OverlayName(t.manager, t.Scope), Aliases: s.SharedAliases})
	}
	for _, path := range s.Segments {
		segment := network.Segment{Swarm: true, Path: path}
		task.Networks = append(task.Networks, docker.TaskNetwork{Target: segment.EngineName(t.manager, t.Scope), Aliases: t.segmentHosts(s.Service)})
	}
	// A virtual IP and the routing mesh need IPVS, and the gateway does their work.
	endpoint := &docker.EndpointSpec{Mode: "dnsrr"}
	for _, port := range slices.Concat(s.Ports, t.Current.Layout.Services[s.Name].Latch(replica)) {
		endpoint.Ports = append(endpoint.Ports, docker.ServicePort{
			Protocol: docker.PortProtocol(port.Protocol), TargetPort: uint32(port.Target), PublishedPort: uint32(port.Host), PublishMode: "host",
		})
	}
	return docker.ServiceSpec{
		Name: req.Name, Labels: req.Config.Labels, TaskTemplate: task, EndpointSpec: endpoint,
		Mode: docker.ServiceMode{Replicated: &docker.Replicated{Replicas: new(uint64)}},
	}, nil
}

func taskContainer(req docker.ContainerRequest) *docker.TaskContainer {
	config, host := req.Config, req.Host
	c := &docker.TaskContainer{
		Image: config.Image, Labels: maps.Clone(config.Labels), Command: config.Entrypoint, Args: config.Cmd, Hostname: literal(config.Hostname),
		Dir: config.WorkingDir, User: config.User, Groups: host.GroupAdd, Init: host.Init, TTY: config.Tty, OpenStdin: config.OpenStdin, ReadOnly: host.ReadonlyRootfs,
		StopSignal: config.StopSignal, StopGracePeriod: new(time.Duration(*config.StopTimeout) * time.Second), Healthcheck: config.Healthcheck,
		DNSConfig: &docker.TaskDNS{Nameservers: host.DNS, Search: host.DNSSearch, Options: host.DNSOptions},
		Sysctls:   host.Sysctls, CapabilityAdd: host.CapAdd, CapabilityDrop: host.CapDrop, Ulimits: host.Ulimits, Mounts: taskMounts(host),
	}
	c.Labels[spec.LabelRole] = spec.RoleTask // so that nothing takes it for a plain container
	if len(host.SecurityOpt) > 0 {
		c.Privileges = &docker.Privileges{NoNewPrivileges: true}
	}
	for _, entry := range config.Env {
		name, value, _ := strings.Cut(entry, "=")
		c.Env = append(c.Env, name+"="+literal(value))
	}
	for _, entry := range host.ExtraHosts {
		name, address, _ := strings.Cut(entry, ":")
		c.Hosts = append(c.Hosts, address+" "+name)
	}
	return c
}

func taskMounts(host docker.HostConfig) []docker.Mount {
	mounts, inMemory := slices.Clone(host.Mounts), maps.Clone(host.Tmpfs)
	if host.ShmSize > 0 {
		inMemory = overlaid(map[string]string{"/dev/shm": "size=" + strconv.FormatInt(host.ShmSize, 10)}, inMemory)
	}
	for _, target := range slices.Sorted(maps.Keys(inMemory)) {
		mount := docker.Mount{Type: docker.TmpfsMount, Target: target, TmpfsOptions: &docker.TmpfsOptions{}}
		for option := range strings.SplitSeq(inMemory[target], ",") {
			switch key, value, _ := strings.Cut(option, "="); key {
			case "size":
				mount.TmpfsOptions.SizeBytes, _ = units.RAMInBytes(value) // a share of memory leaves the default
			case "mode":
				mode, _ := strconv.ParseUint(value, 8, 32)
				mount.TmpfsOptions.Mode = fs.FileMode(mode)
			case "ro":
				mount.ReadOnly = true
			}
		}
		mounts = append(mounts, mount)
	}
	for i, mount := range mounts {
		mounts[i].Source, mounts[i].Target = literal(mount.Source), literal(mount.Target)
	}
	return mounts
}

func overlaid(under, over map[string]string) map[string]string {
	maps.Copy(under, over)
	return under
}

func (t Target) taskRestart(service spec.Service) *docker.TaskRestart {
	restart := &docker.TaskRestart{Condition: "any", Delay: new(restartDelay)}
	switch {
	case service.Restart.Policy == "" && t.Spec().MustComplete(service.Name):
		restart.Condition = "none"
	case t.Spec().MayFinish(service):
		restart.Condition = "on-failure"
	}
	if service.Restart.Policy == "" {
		restart.Delay = new(unaskedRestartDelay)
	}
	if service.Restart.MaxAttempts > 0 {
		restart.MaxAttempts = new(uint64(service.Restart.MaxAttempts))
	}
	return restart
}

// pinOf holds a replica to the node that it was placed on.
func (d swarmDriver) pinOf(t Target, service string, replica int) *docker.TaskPlacement {
	placed := t.Current.Layout.Services[service]
	return &docker.TaskPlacement{Constraints: []string{"node.id==" + placed.Nodes[replica-1]}}
}

// rangeOf lets Swarm move a replica to any node that may take it. Widening a constraint restarts nothing.
func (d swarmDriver) rangeOf(t Target, service spec.Service, replica int) *docker.TaskPlacement {
	placed := t.Current.Layout.Services[service.Name]
	if placed.Roaming.Pinned {
		return d.pinOf(t, service.Name, replica)
	}
	constraints := []string{"node.platform.os==" + t.manager.Facts.OS}
	for _, constraint := range service.Spread.Constraints {
		constraints = append(constraints, constraint.String())
	}
	for constraint, wanted := range map[string]bool{
		d.nodes.WithAgent(): placed.Roaming.Agent, d.nodes.Fenced(): placed.Roaming.Fenced, "node.platform.arch==" + placed.Roaming.Arch: placed.Roaming.Arch != "",
	} {
		if wanted {
			constraints = append(constraints, constraint)
		}
	}
	siblings := map[string]int{}
	for _, id := range placed.Nodes[:service.Replicas] {
		if siblings[id]++; siblings[id] == placed.Roaming.MaxPerNode && id != placed.Nodes[replica-1] {
			constraints = append(constraints, "node.id!="+id)
		}
	}
	slices.Sort(constraints)
	return &docker.TaskPlacement{Constraints: constraints}
}
