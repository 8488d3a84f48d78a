package docker

import (
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/go-connections/nat"
)

// The SDK's plain data types, under names that would survive a move to its successor.
type (
	Config           = container.Config
	HostConfig       = container.HostConfig
	HealthConfig     = container.HealthConfig
	LogConfig        = container.LogConfig
	Resources        = container.Resources
	Ulimit           = container.Ulimit
	DeviceMapping    = container.DeviceMapping
	DeviceRequest    = container.DeviceRequest
	RestartPolicy    = container.RestartPolicy
	RestartMode      = container.RestartPolicyMode
	NetworkMode      = container.NetworkMode
	PIDMode          = container.PidMode
	IPCMode          = container.IpcMode
	UTSMode          = container.UTSMode
	UserNSMode       = container.UsernsMode
	CgroupMode       = container.CgroupnsMode
	Container        = container.InspectResponse
	ContainerSummary = container.Summary

	Mount         = mount.Mount
	BindOptions   = mount.BindOptions
	TmpfsOptions  = mount.TmpfsOptions
	VolumeDriver  = mount.Driver
	VolumeOptions = mount.VolumeOptions
	Propagation   = mount.Propagation

	Port        = nat.Port
	PortSet     = nat.PortSet
	PortMap     = nat.PortMap
	PortBinding = nat.PortBinding

	Network         = network.Inspect
	AddressPool     = network.IPAMConfig
	EndpointConfig  = network.EndpointSettings
	EndpointAddress = network.EndpointIPAMConfig

	Volume = volume.Volume
)

// The types of mount.
const (
	BindMount   = mount.TypeBind
	VolumeMount = mount.TypeVolume
	TmpfsMount  = mount.TypeTmpfs
)
