package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// races sends several installs at once that want the same thing.
func races(t *testing.T, database Database) {
	const rivals = 6
	r := newRig(t, database)
	base := r.Upload(t, "", map[string]string{"compose.yaml": `
services:
  web: {image: "` + world.Image + `", command: [testapp], expose: [8080], mem_reservation: "${memory:-32m}"}
`})
	memory := world.Docker(t, "info", "--format", "{{.MemTotal}}")
	for _, race := range []struct {
		code  errs.Code
		names string
		want  func(*wire.StackRequest)
	}{
		{errs.StackExists, `"same"`, func(req *wire.StackRequest) { req.Name = "same" }},
		{errs.HostTaken, "same.example.com", func(req *wire.StackRequest) { req.Hosts = []string{"same.example.com"} }},
		{errs.PortTaken, fmt.Sprint(r.port), func(req *wire.StackRequest) { req.Ports = []string{fmt.Sprintf("%d/tcp", r.port)} }},
		{errs.NoCapacity, "free of", func(req *wire.StackRequest) { req.Vars = map[string]string{"memory": memory} }},
	} {
		earlier := len(r.Query(t, "SELECT id FROM deployments"))
		replies := make([]world.Reply, rivals)
		var group sync.WaitGroup
		for i := range replies {
			req := base
			req.Name = fmt.Sprintf("rival-%d", i)
			race.want(&req)
			group.Go(func() { replies[i] = r.Call(http.MethodPost, r.Scope()+"/stacks?wait=true", req) })
		}
		group.Wait()
		winner := requireWinners(t, 1, replies, race.code, race.names)[0]
		if deployments := r.Query(t, "SELECT id FROM deployments"); len(deployments) != earlier+1 {
			t.Errorf("%s: the losers left deployments: %v", race.code, deployments)
		}
		r.Uninstall(t, winner.Stack, true)
		r.RequireInventory(t, nil)
	}
}

func requireWinners(t *testing.T, want int, replies []world.Reply, code errs.Code, names string) []wire.Deployment {
	t.Helper()
	var winners []wire.Deployment
	for _, reply := range replies {
		if reply.Status == http.StatusOK {
			winners = append(winners, world.Decode[wire.Deployment](t, reply, http.StatusOK))
		} else if problem := world.Decode[wire.Problem](t, reply, code.Status()); problem.Code != code || !strings.Contains(problem.Detail, names) || problem.Hint == "" {
			t.Errorf("a loser got %+v, want %s naming %s", problem, code, names)
		}
	}
	if len(winners) != want {
		t.Fatalf("%s: %d installs won, want %d", code, len(winners), want)
	}
	return winners
}
