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

	t.Run("a container that Swarm has forgotten does not keep its volume", func(t *testing.T) {
		world.Await(t, "the node to return", func() bool { return server.Node(t, w1.Name).Status == "ready" })
		// A crash of the engine leaves one only sometimes, so this is a task's twin that Swarm never knew.
		task := w1.Docker(t, "ps", "--latest", "--quiet", "--filter", "is-task=true")
		like := w1.Docker(t, "inspect", task, "--format", `{{range $key, $value := .Config.Labels}}--label={{$key}}={{$value}} {{end}}--volume={{(index .Mounts 0).Name}}:/data`)
		w1.Docker(t, append(strings.Fields("create "+like), world.Image, "true")...)
		member.Uninstall(t, "notes", true)
		server.RequireInventory(t, nil)
	})

	expect.Equal(t, "the list of no leftovers", strings.TrimSpace(server.Call(http.MethodGet, "/api/v1/leftovers", nil).Body), "[]")
}
