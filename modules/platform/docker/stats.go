package docker

import (
	"context"
	"encoding/json"
	"time"

	"github.com/docker/docker/api/types/container"
)

// Reading is what a container has used, at one moment of its engine's clock.
type Reading struct {
	// At is zero for a container that does not run.
	At time.Time
	// CPU is the total since it started.
	CPU time.Duration
	// Memory leaves out the file cache that the kernel can take back.
	Memory int64
}

// Read takes one reading. Older engines answer only at their next round of all containers, which is up to a second away.
func (c *Client) Read(ctx context.Context, id string) (Reading, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	reply, err := c.api.ContainerStatsOneShot(ctx, id)
	if err != nil {
		return Reading{}, err
	}
	defer reply.Body.Close()
	var stats container.StatsResponse
	err = json.NewDecoder(reply.Body).Decode(&stats)
	return readingOf(stats), err
}

func readingOf(stats container.StatsResponse) Reading {
	memory := stats.MemoryStats
	cache, v1 := memory.Stats["total_inactive_file"]
	if !v1 {
		cache = memory.Stats["inactive_file"]
	}
	held := min(memory.Usage-min(cache, memory.Usage), mostBytes)
	return Reading{stats.Read, time.Duration(stats.CPUStats.CPUUsage.TotalUsage), int64(held)}
}
