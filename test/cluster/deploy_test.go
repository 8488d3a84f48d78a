package cluster

import (
	"strings"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

func TestBuiltImagesAndSegmentsReachOtherNodes(t *testing.T) {
	world.OneIn(t, 5)
	server, _, _ := withAgents(t, new(world.Server))
	built := func(word string) expect.Files {
		return expect.Files{
			"compose.yaml": "services: {web: {build: ., command: [testapp], expose: [8080], healthcheck: {test: [CMD, 'true']}}}",
			"Dockerfile":   "FROM IMAGE\nRUN echo " + word + " > /word",
		}
	}
	exec := func(stack, script string) string {
		return strings.TrimSpace(server.Must(t, "stack", "exec", stack, "web", "--", "sh", "-c", script))
	}
	server.Must(t, "network", "grant", "shop/near", "far", "beside", "spread")
	server.Must(t, "network", "grant", "shop/wide", "far", "spread", "--swarm")

	far := onNodes(t, server, "far", built("far"), "w1")
	far.Segments = []string{"shop/near", "shop/wide"}
	server.Install(t, far)
	beside := expect.Upload(t, server, "beside", built("beside"))
	beside.Segments = []string{"shop/near"}
	server.Install(t, beside)
	expect.Equal(t, "where a stack of the same segment goes", nodesOf(t, server, "beside", "web"), "w1")
	expect.Equal(t, "what it reads there", exec("beside", "testapp -get http://web.far.internal:8080/file/word"), "far")
	expect.Refusal(t, server, "upgrade beside --node w2", 4, "segment shop/near is on node w1")

	spread := onSwarm(t, server, "spread", built("spread"))
	spread.Scale, spread.Segments = map[string]int{"web": 3}, []string{"shop/wide"}
	server.Install(t, spread)
	expect.Equal(t, "where the built image runs", nodesOf(t, server, "spread", "web"), "local w1 w2")
	expect.Equal(t, "what the Swarm stack reads", exec("spread", "testapp -get http://web.far.internal:8080/file/word"), "far")
	expect.Equal(t, "what it serves", exec("far", "testapp -get http://web.spread.internal:8080/file/word"), "spread")
	expect.Equal(t, "what a stack of another segment reaches", exec("beside", "testapp -reach web.spread.internal:8080"), "")
	expect.Refusal(t, server, "upgrade spread --segment shop/near", 4, "swarm: true")

	for _, stack := range []string{"spread", "beside", "far"} {
		server.Uninstall(t, stack, true)
	}
	server.Must(t, "network", "remove", "shop")
	expect.Equal(t, "the segments' networks", world.Docker(t, "network", "ls", "-q", "--filter", "label=shc.role=segment"), "")
}
