package expect

import (
	"net/http"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/world"
)

// Usage returns the one line that comes without follow.
func Usage(t *testing.T, server *world.Server, stack string) wire.Usage {
	t.Helper()
	return world.Decode[wire.Usage](t, server.Call(http.MethodGet, server.Scope()+"/stacks/"+stack+"/usage", nil), http.StatusOK)
}

// Listed returns the names in a list, with spaces between them.
func Listed[V any](t *testing.T, server *world.Server, path string, name func(V) string) string {
	t.Helper()
	var names []string
	for _, item := range world.Decode[[]V](t, server.Call(http.MethodGet, path, nil), http.StatusOK) {
		names = append(names, name(item))
	}
	return strings.Join(names, " ")
}

// Conditions returns those of a step, a line each, without their replicas' names.
func Conditions(step wire.Step) string {
	var lines []string
	for _, part := range step.Parts {
		if _, name, _ := strings.Cut(part.Name, ": "); part.Condition {
			lines = append(lines, name+": "+part.Result)
		}
	}
	return strings.Join(lines, "\n")
}

// Fields returns those that a refusal's findings name.
func Fields(problem wire.Problem) string {
	var fields []string
	for _, finding := range problem.Findings {
		fields = append(fields, finding.Field)
	}
	return strings.Join(fields, " ")
}
