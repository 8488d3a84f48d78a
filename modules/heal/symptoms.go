package heal

import (
	"fmt"
	"slices"
	"strings"

	"shc/modules/app"
	"shc/modules/platform/docker"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
)

// symptomsOf describes what looks amiss with a stack, from its summary alone. Only its sealed revision can
// say whether that is damage, so the same text must mean the same answer.
func (w *ward) symptomsOf(row stack.Stack, look app.Look) string {
	var found []string
	replicas := look.Replicas[row.ID]
	for _, replica := range replicas {
		if looksAmiss(row, replica, look.Fates) || row.Status == stack.Running && w.links[replica.ID].lost {
			found = append(found, fmt.Sprint(replica.ID, " ", replica.State, " ", w.links[replica.ID].now))
		}
	}
	for _, service := range row.Summary.Services {
		for _, number := range spec.UpTo(service.Replicas) {
			if row.Status == stack.Running && !slices.ContainsFunc(replicas, func(r runtime.Replica) bool { return r.Service == service.Name && r.Number == number }) {
				found = append(found, fmt.Sprint("no ", service.Name, " ", number))
			}
		}
	}
	if found == nil {
		return ""
	}
	return fmt.Sprintln(row.Deployment, row.Status, look.EngineStart, found)
}

func looksAmiss(row stack.Stack, replica runtime.Replica, fates map[stack.ReplicaKey]stack.Fate) bool {
	switch {
	case row.Status == stack.Stopped:
		return !row.OnSwarm() && replica.Running()
	case row.Status != stack.Running:
		return false
	}
	return replica.Unstarted() || replica.CutShort(fates) || !row.OnSwarm() && (replica.State == "exited" || replica.State == "dead")
}

// links has, by container id, how many networks each running one is in.
type links map[string]link

type link struct {
	now, most int
	// lost says that it has left one of them.
	lost bool
}

func (old links) with(containers []docker.ContainerSummary) links {
	next := make(links, len(containers))
	for _, c := range containers {
		if c.State != "running" {
			continue
		}
		joined, first := c.NetworkSettings.Networks, c.HostConfig.NetworkMode
		most := max(len(joined), old[c.ID].most)
		next[c.ID] = link{len(joined), most, len(joined) < most || joined[first] == nil && !strings.HasPrefix(first, "container:")}
	}
	return next
}
