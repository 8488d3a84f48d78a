package docker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"
)

// LiveMount is a volume or a path that a container has mounted now.
type LiveMount struct {
	Container string
	Labels    Labels
	// Volume is empty for a bind. Path is on the engine's machine.
	Volume, Path string
	ReadOnly     bool
}

// RunningMounts lists those of every container that runs, is paused or is restarting, whoever's it is.
func (c *Client) RunningMounts(ctx context.Context) (mounts []LiveMount, _ error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	running, err := c.api.ContainerList(ctx, container.ListOptions{})
	volumes, unread := c.api.VolumeList(ctx, volume.ListOptions{})
	paths := map[string]string{}
	for _, v := range volumes.Volumes {
		paths[v.Name] = PathOf(*v)
	}
	for _, one := range running {
		name := strings.TrimPrefix(slices.Concat(one.Names, []string{one.ID})[0], "/")
		for _, m := range one.Mounts {
			mounts = append(mounts, LiveMount{name, one.Labels, m.Name, cmp.Or(paths[m.Name], m.Source), !m.RW})
		}
	}
	return mounts, cmp.Or(err, unread)
}

// PathOf is where a volume's files are on the engine's machine. One that binds a folder has them there.
func PathOf(v Volume) string {
	if strings.Contains(v.Options["o"], "bind") {
		return v.Options["device"]
	}
	return v.Mountpoint
}
