package policy

import (
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const maxSegments = 16

// joinAsked takes the request's segments, each of which is NETWORK/SEGMENT[=SERVICE].
func (a *admission) joinAsked() {
	for _, text := range a.Segments {
		segment, only, named := strings.Cut(strings.TrimSpace(text), "=")
		if _, found := a.stack.Service(only); !spec.IsSegment(segment) || named && !found {
			a.faults = append(a.faults, errs.Finding{Field: "segments", Message: text[:min(len(text), 200)] + " is not NETWORK/SEGMENT, or NETWORK/SEGMENT=SERVICE for one of the stack's services"})
			continue
		}
		for i, service := range a.stack.Services {
			if named && service.Name == a.stack.NetworkOwner(only) || !named && service.NetworkMode == "" {
				a.stack.Services[i].Segments = append(a.stack.Services[i].Segments, segment)
			}
		}
	}
	for i := range a.stack.Services {
		service := &a.stack.Services[i]
		slices.Sort(service.Segments)
		if service.Segments = slices.Compact(service.Segments); len(service.Segments) > 0 {
			a.join(service)
		}
	}
	if len(a.stack.Segments()) > maxSegments {
		a.refuse([]string{"networks"}, "a stack may join %d segments", maxSegments)
	}
}
