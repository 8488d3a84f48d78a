package runtime

import (
	"slices"

	"shc/modules/stack"
)

// Degraded reports whether a stack should run, and is short of replicas that are well. finished has the one-shots, whose containers may have been pruned.
func Degraded(row stack.Stack, replicas []Replica, finished map[stack.ServiceKey]int) bool {
	return row.Status == stack.Running && slices.ContainsFunc(row.Summary.Services, func(service stack.ServiceSummary) bool {
		well := 0
		for _, r := range replicas {
			if r.Service == service.Name && (r.Running() && !r.Unhealthy || r.Finished && service.MayFinish) {
				well++
			}
		}
		if service.MayFinish {
			well = max(well, finished[stack.ServiceKey{StackID: row.ID, Service: service.Name}])
		}
		return well < service.Replicas*len(row.Nodes())
	})
}

// ByStack sorts replicas by the ids of their stacks.
func ByStack(replicas []Replica) map[string][]Replica {
	byStack := map[string][]Replica{}
	for _, replica := range replicas {
		byStack[replica.StackID] = append(byStack[replica.StackID], replica)
	}
	return byStack
}
