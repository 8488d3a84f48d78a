package docker

import (
	"context"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"
)

// ImageSummary is an image in a list.
type ImageSummary = image.Summary

// ListImages lists every image, the steps of builds too.
func (c *Client) ListImages(ctx context.Context) ([]ImageSummary, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	images, err := c.api.ImageList(ctx, image.ListOptions{All: true})
	placeholder := func(name string) bool { return strings.HasPrefix(name, "<none>") } // before API 1.43
	for i, found := range images {
		images[i].RepoTags, images[i].RepoDigests = slices.DeleteFunc(found.RepoTags, placeholder), slices.DeleteFunc(found.RepoDigests, placeholder)
	}
	return images, err
}

// RemoveImage removes an image with its names, and none of its parents. One that a container or another image needs stays.
func (c *Client) RemoveImage(ctx context.Context, found ImageSummary) (gone bool, _ error) {
	ctx, cancel := changing(ctx)
	defer cancel()
	_, err := c.api.ImageRemove(ctx, found.ID, image.RemoveOptions{})
	if IsConflict(err) && strings.Contains(err.Error(), "referenced in multiple repositories") { // force would also pass over stopped containers
		for _, name := range slices.Concat(found.RepoTags, found.RepoDigests, []string{found.ID}) {
			if _, err = c.api.ImageRemove(ctx, name, image.RemoveOptions{}); ignoreNotFound(err) != nil {
				break
			}
		}
	}
	if IsConflict(err) {
		return false, nil
	}
	return ignoreNotFound(err) == nil, ignoreNotFound(err)
}

// ContainersWith lists the containers that have the label, whatever its value.
func (c *Client) ContainersWith(ctx context.Context, label string) ([]ContainerSummary, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	return c.list(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", label))})
}

// ListVolumes lists the volumes that have the labels.
func (c *Client) ListVolumes(ctx context.Context, labels Labels) ([]*Volume, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.VolumeList(ctx, volume.ListOptions{Filters: labels.filter()})
	return found.Volumes, err
}
