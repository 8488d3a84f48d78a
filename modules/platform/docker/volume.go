package docker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/volume"
)

// VolumeRequest describes a volume to create.
type VolumeRequest struct {
	Name    string
	Owner   Labels
	Labels  Labels
	Driver  string
	Options map[string]string
}

// EnsureVolume creates the volume unless it exists. One that existed keeps its labels.
func (c *Client) EnsureVolume(ctx context.Context, req VolumeRequest) (Volume, error) {
	ctx, cancel := changing(ctx)
	defer cancel()
	made, err := c.api.VolumeCreate(ctx, volume.CreateOptions{Name: req.Name, Labels: req.Labels, Driver: req.Driver, DriverOpts: req.Options})
	if err == nil && !req.Owner.On(made.Labels) { // Engine 20.10 leaves out those of a volume from before its restart
		return c.OwnedVolume(ctx, req.Name, req.Owner)
	}
	return made, err
}

// OwnedVolume inspects the volume of that name, if it has the owner's labels.
func (c *Client) OwnedVolume(ctx context.Context, name string, owner Labels) (Volume, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.VolumeInspect(ctx, name)
	if err == nil && !owner.On(found.Labels) {
		return Volume{}, fmt.Errorf("volume %s: %w", name, ErrNotOurs)
	}
	return found, err
}

// RemoveVolume deletes a volume that no container uses. Absent counts as removed.
func (c *Client) RemoveVolume(ctx context.Context, name string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return ignoreNotFound(c.api.VolumeRemove(ctx, name, false))
}

// AwaitNone waits a moment for the containers that have the labels to go, as Swarm removes them some time after their tasks.
func (c *Client) AwaitNone(ctx context.Context, labels Labels, chosen func(ContainerSummary) bool) error {
	return settle(ctx, func() (bool, error) {
		found, err := c.Containers(ctx, labels)
		return slices.ContainsFunc(found, chosen), err
	})
}

// The engine walks every volume's files.
const usageTimeout = 30 * time.Minute

// DiskUse adds up the bytes in the volumes and containers' own layers that have the labels, by their value of one label.
func (c *Client) DiskUse(ctx context.Context, labels Labels, by string) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	usage, err := c.api.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.VolumeObject, types.ContainerObject}})
	sizes := map[string]int64{}
	add := func(object map[string]string, size int64) {
		if labels.On(object) && size > 0 { // one that the engine cannot measure is -1
			sizes[object[by]] = min(sizes[object[by]]+min(size, mostBytes), mostBytes)
		}
	}
	for _, v := range usage.Volumes {
		if v.UsageData != nil {
			add(v.Labels, v.UsageData.Size)
		}
	}
	for _, container := range usage.Containers {
		add(container.Labels, container.SizeRw)
	}
	return sizes, err
}

// Sparse files can claim any size, and sums must not overflow.
const mostBytes = 1 << 50
