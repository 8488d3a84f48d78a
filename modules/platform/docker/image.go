package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"
)

// A pull may take any time, as long as the engine keeps reporting.
const pullSilence = 5 * time.Minute

// Image is what shc needs to know of a local image.
type Image struct {
	ID       string
	Digests  []string
	OS, Arch string
	Created  time.Time
	Volumes  []string
	// Ports are the TCP ports that it exposes.
	Ports []uint16
	// CheckInterval is that of the image's own health check, or 0.
	CheckInterval time.Duration
	// Triggers says that it has ONBUILD instructions.
	Triggers bool
	Env      []string
}

// Image inspects a local image.
func (c *Client) Image(ctx context.Context, ref string) (Image, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.ImageInspect(ctx, ref)
	if err != nil {
		return Image{}, err
	}
	img := Image{ID: found.ID, Digests: found.RepoDigests, OS: found.Os, Arch: found.Architecture}
	img.Created, _ = time.Parse(time.RFC3339Nano, found.Created) // an image need not say
	if found.Config != nil {
		img.Volumes, img.Triggers, img.Env = slices.Sorted(maps.Keys(found.Config.Volumes)), len(found.Config.OnBuild) > 0, found.Config.Env
		for port := range found.Config.ExposedPorts {
			if port := Port(port); port.Proto() == "tcp" && port.Int() > 0 {
				img.Ports = append(img.Ports, uint16(port.Int()))
			}
		}
		slices.Sort(img.Ports)
		if check := found.Config.Healthcheck; check != nil {
			img.CheckInterval = check.Interval
		}
	}
	return img, nil
}

// PullEvent is one line of the engine's account of a pull.
type PullEvent struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Progress struct {
		Current int64 `json:"current"`
		Total   int64 `json:"total"`
	} `json:"progressDetail"`
	Failure *struct {
		Message string `json:"message"`
	} `json:"errorDetail"`
}

// Login is a user of a registry. The zero one is anonymous.
type Login struct{ User, Password string }

func (l Login) header() string {
	encoded, _ := registry.EncodeAuthConfig(registry.AuthConfig{Username: l.User, Password: l.Password}) // plain data always encodes
	return encoded
}

// Digest asks the image's registry what the reference stands for now. It never looks at local images.
func (c *Client) Digest(ctx context.Context, ref string, login Login) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout) // the silence may be the registry's
	defer cancel()
	found, err := c.api.DistributionInspect(ctx, ref, login.header())
	return string(found.Descriptor.Digest), err
}

// Pull fetches an image from its registry.
func (c *Client) Pull(ctx context.Context, ref, platform string, login Login, report func(PullEvent)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(pullSilence, func() { cancel(errors.New("the pull made no progress for " + pullSilence.String())) })
	defer silence.Stop()
	stream, err := c.api.ImagePull(ctx, ref, image.PullOptions{Platform: platform, RegistryAuth: login.header()})
	if err == nil {
		err = readEvents(stream, func(event PullEvent) {
			silence.Reset(pullSilence)
			report(event)
		})
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Import makes an image of a tar archive. changes are Dockerfile instructions.
func (c *Client) Import(ctx context.Context, ref string, archive io.Reader, changes ...string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	stream, err := c.api.ImageImport(ctx, image.ImportSource{Source: archive, SourceName: "-"}, ref, image.ImportOptions{Changes: changes})
	if err != nil {
		return err
	}
	return readEvents(stream, func(PullEvent) {})
}

// readEvents reads to the end, because a failure can come inside a 200 reply.
func readEvents(stream io.ReadCloser, report func(PullEvent)) error {
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event PullEvent
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event.Failure != nil:
			return errors.New(event.Failure.Message)
		}
		report(event)
	}
}

// Tag gives a local image another name.
func (c *Client) Tag(ctx context.Context, ref, name string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return c.api.ImageTag(ctx, ref, name)
}

// SaveImage copies a local image, as the archive that `docker save` writes.
func (c *Client) SaveImage(ctx context.Context, id string, to io.Writer) error {
	archive, err := c.api.ImageSave(ctx, []string{id})
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = io.Copy(to, archive)
	return err
}

// CopyImage gives another engine a local image, with its id, and with its name if ref is one.
func (c *Client) CopyImage(ctx context.Context, ref string, to *Client) error {
	archive, err := c.api.ImageSave(ctx, []string{ref})
	if err != nil {
		return err
	}
	defer archive.Close()
	loaded, err := to.api.ImageLoad(ctx, archive, client.ImageLoadWithQuiet(true))
	if err != nil {
		return err
	}
	return readEvents(loaded.Body, func(PullEvent) {})
}
