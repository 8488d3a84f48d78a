package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/docker/docker/api/types/build"
)

// BuildRequest describes a build by the classic builder. The engine's BuildKit takes no limits and no network.
type BuildRequest struct {
	Tag, Dockerfile, Network string
	Args, Labels             map[string]string
	ExtraHosts               []string
	// CPU is in thousandths. Zero is no limit.
	Memory, CPU, ShmSize int64
	NoCache              bool
}

// BuildError is a build that the engine ended. ExitCode is that of the command that failed, if one did.
type BuildError struct {
	Message  string `json:"message"`
	ExitCode int    `json:"code"`
}

func (e *BuildError) Error() string { return e.Message }

// Build makes an image of a tar archive, and returns its id. The end of ctx stops the build.
func (c *Client) Build(ctx context.Context, req BuildRequest, archive io.Reader, printed func(string)) (id string, _ error) {
	const period = 100_000
	args := map[string]*string{}
	for name, value := range req.Args {
		args[name] = &value
	}
	reply, err := c.api.ImageBuild(ctx, archive, build.ImageBuildOptions{
		Version: build.BuilderV1, Tags: []string{req.Tag}, Dockerfile: req.Dockerfile, BuildArgs: args, Labels: req.Labels,
		NetworkMode: req.Network, ExtraHosts: req.ExtraHosts, NoCache: req.NoCache, Remove: true, ForceRemove: true,
		Memory: req.Memory, MemorySwap: req.Memory, ShmSize: req.ShmSize, CPUPeriod: period, CPUQuota: req.CPU * period / 1000,
	})
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	for decoder := json.NewDecoder(reply.Body); ; {
		var event struct {
			Stream  string      `json:"stream"`
			Failure *BuildError `json:"errorDetail"`
		}
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF):
			built, err := c.Image(ctx, req.Tag)
			return built.ID, err
		case err != nil:
			return "", err
		case event.Failure != nil:
			return "", event.Failure
		}
		printed(event.Stream)
	}
}
