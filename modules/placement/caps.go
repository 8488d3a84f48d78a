package placement

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/docker/go-units"

	"shc/modules/spec"
)

const (
	// LeastCPU and LeastMemory are the engine's smallest limits.
	LeastCPU    = 10
	LeastMemory = 6 << 20
	// MostBytes is far above any machine, and far below where sums overflow.
	MostBytes = 1 << 50
	// DefaultLimit is what a container with no memory limit is charged, unless the quota names another.
	DefaultLimit = 512 << 20
)

func memoryLimit(r spec.Resources, fallback int64) int64 {
	return cmp.Or(r.MemoryLimit, max(r.MemoryReservation, cmp.Or(fallback, DefaultLimit)))
}

// CapAll caps every service, and notes what the compose file did not ask for.
func CapAll(stack *spec.Stack, caps spec.Caps) {
	for i, before := range stack.Services {
		after := Cap(before, caps)
		note := func(key string, changed bool, message string) {
			if changed {
				stack.Notes = append(stack.Notes, spec.Note{Field: "services." + before.Name + "." + key, Message: message + ", because of the quota"})
			}
		}
		was, is := before.Resources, after.Resources
		note("cpus", is.CPULimit != was.CPULimit, fmt.Sprint("is ", float64(is.CPULimit)/1000))
		note("mem_limit", is.MemoryLimit != was.MemoryLimit, "is "+units.BytesSize(float64(is.MemoryLimit)))
		note("memswap_limit", is.MemorySwap != was.MemorySwap, "has no effect")
		note("logging", len(after.Logging.Options) != len(before.Logging.Options), "keeps the default size")
		stack.Services[i] = after
	}
}

// Cap turns quotas into a service's limits.
func Cap(service spec.Service, caps spec.Caps) spec.Service {
	r := &service.Resources
	if caps.CPU > 0 {
		r.CPULimit = min(cmp.Or(r.CPULimit, caps.CPU), caps.CPU)
	}
	if caps.Memory > 0 {
		r.MemoryLimit, r.MemorySwap = memoryLimit(*r, caps.DefaultMemory), 0
		if service.Replicas == 0 { // only hooks run like it, and no reservation would refuse them
			r.MemoryLimit = min(r.MemoryLimit, caps.Memory)
			r.MemoryReservation = min(r.MemoryReservation, r.MemoryLimit)
		}
	}
	if caps.Logs {
		service.Logging.Options = maps.Clone(service.Logging.Options)
		maps.DeleteFunc(service.Logging.Options, func(key, _ string) bool { return key == "max-size" || key == "max-file" })
	}
	return service
}
