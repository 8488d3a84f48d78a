package docker

import (
	"testing"

	"github.com/docker/docker/api/types/container"
)

func TestAReadingLeavesOutTheFileCache(t *testing.T) {
	for name, c := range map[string]struct {
		stats map[string]uint64
		want  int64
	}{
		"cgroup v1":               {map[string]uint64{"total_inactive_file": 30, "inactive_file": 10}, 70},
		"cgroup v2":               {map[string]uint64{"inactive_file": 10}, 90},
		"read after it has grown": {map[string]uint64{"inactive_file": 110}, 0},
	} {
		if got := readingOf(container.StatsResponse{MemoryStats: container.MemoryStats{Usage: 100, Stats: c.stats}}).Memory; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
