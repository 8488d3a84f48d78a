package cluster

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

func TestAMembersFirstTaskWaitsForItsNodesFirewall(t *testing.T) {
	world.OneIn(t, 3)
	const fencing = "extend the firewalls to them"
	reached, resume := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(reached); <-resume })
	asked := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.FormValue("label") == fencing {
			hold()
		}
	}))
	t.Cleanup(asked.Close)
	server := (&world.Server{Program: world.Program("shc-faulty"), Flags: []string{world.SharedImages}, Env: []string{"SHC_TEST_FAULTS=" + asked.URL}}).OnLAN(t)
	agent, member := server.Join(t, world.Workers(t)[0]), server.Tenant(t, "acme")
	req := onSwarm(t, member, "site", expect.Files{"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], deploy: {endpoint_mode: dnsrr}}}"})
	req.Nodes = []string{"w1"}
	id := member.Submit(t, req)
	<-reached
	agent.Kill()
	world.Await(t, "the node to fall silent", func() bool { return server.Node(t, "w1").Status == "silent" })
	close(resume)

	world.Await(t, "the deployment to wait or end", func() bool { return server.Deployment(t, id).Status != "running" })
	waiting := server.Deployment(t, id)
	expect.Equal(t, "the deployment, and the step that it waits in", waiting.Status+" "+world.Step(t, waiting, fencing).Status, "pending running")
	expect.Equal(t, "the tasks on the node", agent.Docker(t, "ps", "-aq", "--filter", "label=shc.stack=site"), "")
	agent.Launch(t)
	expect.Equal(t, "the install", server.Ended(t, id).Status, "succeeded")
}
