package chaos

import (
	"net/http"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// A run meets these only now and then.
func TestFaultsThatRunsHaveFound(t *testing.T) {
	world.OneIn(t, 8)
	server := (&world.Server{Flags: []string{world.SharedImages}}).OnLAN(t)
	w1, member := world.Workers(t)[0], server.Tenant(t, "acme")
	server.Join(t, w1)
	req := expect.Upload(t, member, "notes", expect.Files{
		"app.yaml":     "name: notes\njobs: {tidy: {exec: web, run: 'true'}}\n",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], volumes: [data:/data]}}\nvolumes: {data: {}}\n",
	})
	req.Runtime, req.Nodes = "swarm", []string{w1.Name}
	member.Install(t, req)

	t.Run("a link that has died unnoticed is not blamed on the firewall", func(t *testing.T) {
		plug := w1.PullCable(t)
		reply := member.Call(http.MethodPost, member.Scope()+"/stacks/notes/jobs/tidy/runs", nil)
		if plug(); reply.Status != http.StatusAccepted { // as it is once the server has noticed
			expect.Problem(t, reply, errs.NodeAway)
		}
	})

	t.Run("a task that ended with its engine does not keep its volume", func(t *testing.T) {
		first := w1.Docker(t, "ps", "--quiet", "--filter", "is-task=true")
		w1.KillEngine(t)()
		world.Await(t, "another task", func() bool {
			now := w1.Docker(t, "ps", "--quiet", "--filter", "is-task=true")
			return now != "" && now != first && server.Node(t, w1.Name).Status == "ready"
		})
		member.Uninstall(t, "notes", true)
		server.RequireInventory(t, nil)
	})

	expect.Equal(t, "the list of no leftovers", strings.TrimSpace(server.Call(http.MethodGet, "/api/v1/leftovers", nil).Body), "[]")
}
