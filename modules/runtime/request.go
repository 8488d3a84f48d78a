package runtime

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/storage"
)

// shape is a service with what only its node knows.
type shape struct {
	spec.Service
	imageRef, imageID string
	// fileRoots are the node's paths of the volumes whose files are mounted one by one.
	fileRoots map[string]string
}

func (t Target) shapeOf(ctx context.Context, service spec.Service) (shape, error) {
	ref, image, err := t.localImage(ctx, service.Image)
	if err != nil {
		return shape{}, err
	}
	s := shape{Service: withImageVolumes(service, image), imageRef: ref, imageID: image.ID, fileRoots: map[string]string{}}
	if check := cmp.Or(s.Health, &spec.HealthCheck{}); check.Interval == 0 && image.CheckInterval > 0 && image.CheckInterval < spec.ShortestCheck {
		s.Health = new(*check)
		s.Health.Interval = spec.Duration(spec.ShortestCheck)
	}
	// Many systems have no /etc/timezone, and the container is none the worse.
	s.Mounts = slices.DeleteFunc(s.Mounts, func(m spec.Mount) bool { return m.IsClock() && !t.Host.Has(m.HostPath) })
	for _, mount := range s.Mounts {
		if mount.File != "" && s.fileRoots[mount.Volume] == "" {
			volume, err := t.engine().OwnedVolume(ctx, t.volumeName(mount.Volume), t.dataOwner())
			if err != nil {
				return shape{}, err
			}
			s.fileRoots[mount.Volume] = volume.Mountpoint
		}
	}
	return s, nil
}

// withImageVolumes gives each VOLUME of the image a kept volume, unless something is mounted there.
func withImageVolumes(service spec.Service, image docker.Image) spec.Service {
	service.Mounts = slices.Clone(service.Mounts)
	for _, target := range image.Volumes {
		target = path.Clean("/" + target)
		_, inMemory := service.Tmpfs[target]
		if !inMemory && service.Name != "" && !slices.ContainsFunc(service.Mounts, func(m spec.Mount) bool { return m.Target == target }) {
			service.Mounts = append(service.Mounts, spec.Mount{Target: target, Volume: spec.AnonymousVolume(service.Name, target)})
		}
	}
	return service
}

// volumeOf returns the volume that a replica mounts under that name. One that the stack does not list is the image's.
func (t Target) volumeOf(name string, replica int) spec.Volume {
	volume, listed := t.Spec().Volume(name)
	volume.Name = name
	if (volume.PerReplica || !listed) && replica > 1 {
		volume.Name += "#" + strconv.Itoa(replica)
	}
	return volume
}

func (t Target) volumeName(name string) string { return storage.EngineName(t.Name, t.DataID, name) }

func (t Target) replicaRequest(s shape, replica int) (docker.ContainerRequest, error) {
	s.Replicas = 0 // a replica is the same however many there are
	described, err := json.Marshal(s.Service)
	if err != nil {
		return docker.ContainerRequest{}, err
	}
	hash := fmt.Sprintf("%.16x", sha256.Sum256(append(described, s.imageID...)))
	c := t.Current.Layout.Container(s.Name, replica)
	return t.request(s, t.nameOf(c), replica,
		spec.LabelRole, spec.RoleService, spec.LabelReplica, strconv.Itoa(replica), spec.LabelGeneration, generationLabel(c), spec.LabelHash, hash)
}

// An install's containers have none, whichever release made them.
func generationLabel(c spec.Container) string {
	return strings.TrimPrefix(strconv.Itoa(c.Generation), "0")
}

// request is the one way from a tenant's service to the engine: replicas and throwaways both take it.
func (t Target) request(s shape, name string, replica int, labels ...string) (docker.ContainerRequest, error) {
	if err := t.checkEngine(s.Service); err != nil {
		return docker.ContainerRequest{}, err
	}
	if s.NetworkMode == "" && len(s.Networks) == 0 {
		return docker.ContainerRequest{}, errs.InvalidCompose.Newf("service %s has no network, and the engine's own bridge is outside the firewall", s.Name)
	}
	req := docker.ContainerRequest{
		Name: name, Owner: t.owner(labels...), Platform: s.Platform,
		Config: configOf(s.Service), Host: t.hostConfigOf(s.Service),
	}
	req.Config.Image, req.Config.Labels = s.imageRef, t.labels(s.Labels, append(labels, spec.LabelService, s.Name)...)
	for _, attachment := range s.Networks {
		req.Endpoints = append(req.Endpoints, t.endpointOf(attachment))
	}
	var files []docker.Mount
	for _, mount := range s.Mounts {
		if mount.File == "" {
			req.Host.Mounts = append(req.Host.Mounts, t.mountOf(mount, replica))
			continue
		}
		source := path.Join(s.fileRoots[mount.Volume], path.Clean("/"+mount.File))
		files = append(files, docker.Mount{Type: docker.BindMount, Source: source, Target: mount.Target, ReadOnly: mount.ReadOnly})
	}
	err := policy.Recheck(reachOf(req), t.Spec().Grants)
	req.Host.Mounts = append(req.Host.Mounts, files...) // they are inside the stack's own volumes
	return req, err
}

// checkEngine refuses what an older engine would ignore to the stack's harm.
func (t Target) checkEngine(service spec.Service) error {
	for _, mount := range service.Mounts {
		if mount.Subpath != "" && !t.engine().Speaks("1.45") {
			return errs.Unsupported.Newf("service %s mounts a subpath at %s, which needs Engine 26 or later", service.Name, mount.Target)
		}
	}
	return nil
}

func (t Target) endpointOf(a spec.Attachment) docker.Endpoint {
	endpoint := docker.Endpoint{Network: t.networkName(a.Network), Config: docker.EndpointConfig{Aliases: a.Aliases, DriverOpts: a.Options}}
	if a.IPv4 != "" || a.IPv6 != "" {
		endpoint.Config.IPAMConfig = &docker.EndpointAddress{IPv4Address: a.IPv4, IPv6Address: a.IPv6}
	}
	return endpoint
}

func (t Target) mountOf(m spec.Mount, replica int) docker.Mount {
	if m.HostPath != "" {
		return docker.Mount{
			Type: docker.BindMount, Source: m.HostPath, Target: m.Target, ReadOnly: m.ReadOnly,
			BindOptions: &docker.BindOptions{Propagation: docker.Propagation(m.Propagation), CreateMountpoint: m.Create},
		}
	}
	_, imported := t.Current.Request.Imports[m.Volume] // the engine would fill an empty one from the image
	return docker.Mount{
		Type: docker.VolumeMount, Source: t.volumeName(t.volumeOf(m.Volume, replica).Name), Target: m.Target, ReadOnly: m.ReadOnly,
		VolumeOptions: &docker.VolumeOptions{NoCopy: m.NoCopy || imported, Subpath: m.Subpath},
	}
}

// reachOf reads back from the final request everything that can reach the host.
func reachOf(req docker.ContainerRequest) spec.Service {
	h := req.Host
	reach := spec.Service{
		Name: req.Config.Labels[spec.LabelService], DNS: h.DNS, ExtraHosts: h.ExtraHosts, MACAddress: req.Config.MacAddress, //nolint:staticcheck // see configOf
		Logging:   spec.Logging{Driver: h.LogConfig.Type, Options: h.LogConfig.Config},
		Resources: spec.Resources{CPUSet: h.CpusetCpus},
		Isolation: spec.Isolation{
			Privileged: h.Privileged, CapAdd: h.CapAdd, SecurityOpt: h.SecurityOpt, Sysctls: h.Sysctls, Runtime: h.Runtime,
			PID: spec.Namespace(h.PidMode), IPC: spec.Namespace(h.IpcMode), UTS: spec.Namespace(h.UTSMode),
			UserNS: spec.Namespace(h.UsernsMode), Cgroup: spec.Namespace(h.CgroupnsMode), DeviceRules: h.DeviceCgroupRules,
		},
		NetworkMode: spec.Namespace(h.NetworkMode),
	}
	for _, mount := range h.Mounts {
		if mount.Type != docker.VolumeMount {
			reach.Mounts = append(reach.Mounts, spec.Mount{
				Target: mount.Target, HostPath: mount.Source, ReadOnly: mount.ReadOnly, Propagation: string(mount.BindOptions.Propagation),
			})
		}
	}
	for _, limit := range h.Ulimits {
		reach.Resources.Ulimits = append(reach.Resources.Ulimits, spec.Ulimit{Name: limit.Name})
	}
	for _, device := range h.Devices {
		reach.Isolation.Devices = append(reach.Isolation.Devices, spec.Device{Source: device.PathOnHost, Target: device.PathInContainer})
	}
	for _, gpu := range h.DeviceRequests {
		reach.Isolation.GPUs = append(reach.Isolation.GPUs, spec.DeviceRequest{Driver: gpu.Driver, Count: gpu.Count, IDs: gpu.DeviceIDs})
	}
	return reach
}
