package cluster

import (
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestWhatSwarmDoesBehindThePlanFailsIt(t *testing.T) {
	world.OneIn(t, 3)
	server := new(world.Server).OnLAN(t)
	started := func(req wire.StackRequest, service string) (deployment, container string) {
		deployment = server.Submit(t, req)
		world.Await(t, service+" to start", func() bool {
			container = world.Docker(t, "ps", "-q", "--filter", "label=shc.stack="+req.Name, "--filter", "label=shc.service="+service)
			return container != ""
		})
		return deployment, container
	}
	requireUndone := func(deployment string, words ...string) {
		t.Helper()
		ended := server.Ended(t, deployment)
		expect.Equal(t, "the end", ended.Status+" "+ended.Rollback, "failed done")
		expect.Equal(t, "the code", ended.Error.Code, errs.StackFailed)
		expect.Words(t, ended.Error.Message, words...)
	}
	const onManager = "deploy: {placement: {constraints: [node.role==manager]}}"

	// Someone else takes the room between the preflight and the task.
	late := sized(t, server, "late", 1, 60, ", placement: {constraints: [node.hostname==w1]}")
	deployment, gate := started(onSwarm(t, server, "robbed", ofServices(
		"  gate: {image: IMAGE, command: [sh, -c, 'until [ -e /open ]; do sleep 0.1; done; sleep 0.2'], "+onManager+"}\n",
		late[:len(late)-2]+", depends_on: {gate: {condition: service_completed_successfully}}}\n",
	)), "gate")
	foreign(t, server, "w1", 60)
	world.Docker(t, "exec", gate, "touch", "/open")
	requireUndone(deployment, "service late", "stays pending", "insufficient resources")
	server.RequireInventory(t, nil)

	req := onSwarm(t, server, "undone", ofServices("  web: {image: IMAGE, command: [testapp, -delay, 1h], expose: [8080], "+onManager+"}\n"))
	req.Hosts = []string{"undone.localhost"}
	deployment, _ = started(req, "web")
	world.Docker(t, "service", "rollback", "--detach", world.Docker(t, "service", "ls", "-q", "--filter", "label=shc.stack=undone"))
	requireUndone(deployment, "service web", "was rolled back by Swarm")
	// Swarm forgets a task that it rolls back before that has stopped.
	world.Await(t, "nothing to be left", func() bool { return len(server.Inventory(t)) == 0 })
}
