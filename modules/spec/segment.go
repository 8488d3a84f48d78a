package spec

import (
	"slices"
	"strings"
)

// IsSegment reports whether text is NETWORK/SEGMENT.
func IsSegment(text string) bool {
	network, segment, _ := strings.Cut(text, "/")
	return namePattern.MatchString(network) && namePattern.MatchString(segment)
}

// SegmentHost is a service's name on a segment. With no ending of its own, a stack called com could answer for any site.
func SegmentHost(stack, service string) string { return service + "." + stack + ".internal" }

// Segments returns those that any of the services joins, in order.
func (s *Stack) Segments() (segments []string) {
	for _, service := range s.Services {
		segments = append(segments, service.Segments...)
	}
	slices.Sort(segments)
	return slices.Compact(segments)
}
