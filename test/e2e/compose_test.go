package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestAnOrdinaryComposeProject(t *testing.T) {
	server, port := world.Serve(t), world.Port()
	req := upload(t, server, "s", files{
		".env": "COLOUR=blue\nCOMPOSE_PROFILES=extra\n",
		"docker-compose.yml": `
version: "3.8"
include: [parts/cache.yaml]
services:
  web:
    extends: {file: base.yaml, service: base}
    container_name: frontend
    user: "1000:1000"
    working_dir: /tmp
    read_only: true
    tmpfs: [/run]
    env_file: [web.env]
    environment: [COLOUR, "SIZE=small"]
    ports: ["127.0.0.1:${PORT}:8080"]
    networks: [front, back]
    volumes: ["./site:/site:ro", "./uploads:/uploads", "./motd:/etc/motd"]
    configs: [{source: settings, target: /etc/app/settings}]
    secrets: [key]
    mem_limit: 64m
    cpus: 0.5
  sidecar: {image: IMAGE, command: [testapp, -port, "9000"], expose: [9000], network_mode: "service:web"}
  worker: {image: IMAGE, command: [testapp], expose: [8080], networks: [back], deploy: {replicas: 2}, profiles: [extra]}
  debug: {image: never/pulled, profiles: [debug]}
networks: {front: {}, back: {internal: true}}
configs: {settings: {content: "colour=${COLOUR}"}}
secrets: {key: {file: ./key.txt}}
`,
		"docker-compose.override.yml": "services:\n  web:\n    environment: {SIZE: large}\n",
		"base.yaml":                   "services:\n  base: {image: IMAGE, command: [testapp], labels: {team: docs}}\n",
		"parts/cache.yaml":            "services:\n  cache: {image: IMAGE, command: [testapp], expose: [8080], networks: [front], volumes: [./seed:/seed]}\n",
		"parts/seed/a":                "seeded", "site/index.html": "home", "motd": "welcome", "key.txt": "the key", "web.env": "MODE=production\n",
	})
	req.Vars = map[string]string{"PORT": fmt.Sprint(port)}
	server.Install(t, req)

	var replicas []string
	for _, service := range stackOf(t, server, "s").Services {
		replicas = append(replicas, fmt.Sprint(service.Name, service.Running))
	}
	requireEqual(t, "what runs", strings.Join(replicas, " "), "cache1 sidecar1 web1 worker2")
	requireEqual(t, "web's view", inside(t, server, "s", "web", `
		echo $COLOUR $SIZE $MODE $(id -u) $(pwd) $(cat /site/index.html) $(cat /etc/motd) $(cat /etc/app/settings) $(cat /run/secrets/key)
		touch /uploads/a /run/a 2>&1
		touch /site/a 2>/dev/null || touch /a 2>/dev/null || echo read-only
		for peer in worker:8080 cache:8080 127.0.0.1:9000; do testapp -get http://$peer >/dev/null; done`),
		"blue large production 1000 /tmp home welcome colour=blue the key\nread-only")
	requireEqual(t, "cache's view", inside(t, server, "s", "cache", "cat /seed/a; testapp -get http://frontend:8080 >/dev/null"), "seeded")
	requireEqual(t, "the published port", world.Accepts(fmt.Sprint("127.0.0.1:", port)), true)
	const settings = `{{.HostConfig.Memory}} {{.HostConfig.NanoCpus}} {{.HostConfig.PidsLimit}} {{.HostConfig.CapDrop}} {{.HostConfig.LogConfig.Config}}` +
		` {{index .Config.Labels "team"}} {{index .Config.Labels "shc.tenant"}} {{index .Config.Labels "shc.stack"}} {{index .Config.Labels "shc.service"}}`
	requireEqual(t, "web's settings", world.Docker(t, "inspect", "--format", settings, containerOf(t, server, "s", "web")),
		"67108864 500000000 4096 [CAP_NET_RAW] map[max-file:3 max-size:10m] docs default s web")
	networks := world.Docker(t, "inspect", "--format", "{{range $name, $_ := .NetworkSettings.Networks}}{{$name}} {{.IPPrefixLen}} {{end}}", containerOf(t, server, "s", "worker"))
	if fields := strings.Fields(networks); len(fields) != 2 || !strings.HasPrefix(fields[0], "s-back-") || fields[1] != "25" {
		t.Errorf("the worker's networks are %q", networks)
	}
	server.Uninstall(t, "s", true)
	server.RequireInventory(t, nil)
}

func TestASharedVolumeIsFilledByTheFirstServiceInOrder(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/code:1", "mkdir /www; echo code > /www/index")
	world.Derive(t, "shc-test/front:1", "mkdir /www; echo placeholder > /www/index")
	server.Install(t, upload(t, server, "s", compose(`
services:
  a-front: {image: "shc-test/front:1", command: [testapp], expose: [8080], volumes: ["www:/www"], depends_on: [z-code]}
  z-code: {image: "shc-test/code:1", command: [testapp], expose: [8080], volumes: ["www:/www"]}
`)))
	requireEqual(t, "the page", inside(t, server, "s", "a-front", "cat /www/index"), "code")
}

func TestGrantsLetAStackReachTheHost(t *testing.T) {
	server, port := world.Serve(t), world.Port()
	dir := filepath.Join(world.Folder(t, "srv", nil), "made-by-the-engine")
	req := upload(t, server, "s", compose(fmt.Sprintf(`
services:
  app: {image: IMAGE, command: [testapp, -port, "%d"], network_mode: host, expose: [%[1]d], cap_add: [NET_RAW], volumes: ["%s:/srv"]}
`, port, dir)))
	failure(t, server, req, errs.GrantNeeded, "host-network", "host-path:", "capability:NET_RAW")
	req.Allow = []string{"host-network", "host-path:" + filepath.Dir(dir), "capability:NET_RAW"}
	server.Install(t, req)
	inside(t, server, "s", "app", "echo out > /srv/note")
	if note, err := os.ReadFile(filepath.Join(dir, "note")); string(note) != "out\n" || !world.Accepts(fmt.Sprint("127.0.0.1:", port)) {
		t.Errorf("the host sees %q (%v)", note, err)
	}
	req.Name = "rival"
	failure(t, server, req, errs.PortTaken, fmt.Sprint(port), `stack "s"`)
}

func TestAPortThatAnotherProgramHoldsIsNamed(t *testing.T) {
	server, port := world.Serve(t), world.Port()
	holder, err := net.Listen("tcp", fmt.Sprint(":", port))
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	failure(t, server, upload(t, server, "s", compose(fmt.Sprintf("services:\n  web: {image: IMAGE, command: [testapp], ports: [\"%d:8080\"]}\n", port))),
		errs.PortTaken, "another program", fmt.Sprint(port))
	server.RequireInventory(t, nil)
}

func TestSubnetsKeepClearOfOtherNetworks(t *testing.T) {
	world.Docker(t, "network", "create", "--subnet", "10.99.0.0/22", "someone-elses")
	defer world.Docker(t, "network", "rm", "someone-elses")
	server := (&world.Server{Flags: []string{"--subnet-pool", "10.99.0.0/21"}}).Start(t)
	server.Install(t, upload(t, server, "s", compose("services:\n  web: {image: IMAGE, command: [testapp], expose: [8080]}\n")))
	requireWords(t, inside(t, server, "s", "web", "hostname -i"), "10.99.4.")
	failure(t, server, wire.StackRequest{App: "hello"}, errs.NoSubnet, "/22", "--subnet-pool")
}

func TestPullsShowEachLayer(t *testing.T) {
	server, ref := world.Serve(t), world.Registry(t)+"/team/app:1"
	world.Derive(t, ref, "head -c 3000000 /dev/urandom > /blob")
	world.Docker(t, "push", ref)
	world.Docker(t, "rmi", ref)
	req := upload(t, server, "s", compose("services:\n  web: {image: \"${image}\", command: [testapp], expose: [8080]}\n"))
	req.Vars = map[string]string{"image": ref}
	id := server.Install(t, req).ID
	server.Signal(syscall.SIGKILL)
	stored := server.Start(t).Deployment(t, id)
	requireWords(t, fmt.Sprint(world.Step(t, stored, "create web").Parts), "web-1", "created")
	requireWords(t, expect.Conditions(world.Step(t, stored, "wait for web")), "container runs: passed")
	var results []string
	for _, layer := range world.Step(t, stored, "get image").Parts {
		results = append(results, layer.Result)
	}
	if !slices.Equal(results, []string{"already present", "pulled"}) {
		t.Errorf("the layers were %q", results)
	}
	server.Uninstall(t, "s", true)

	req.Vars["image"] = world.Registry(t) + "/team/app:2"
	failure(t, server, req, errs.PullFailed, "not found")
	server.RequireInventory(t, nil)
}

func TestTheNodesTimeZoneNeedsNoGrant(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", compose(`
services:
  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ["/etc/localtime:/etc/localtime", "/etc/timezone:/etc/timezone"]}
`)))
	for _, name := range []string{"/etc/localtime", "/etc/timezone"} {
		_, absent := os.Stat(name)
		requireEqual(t, name+" is mounted read-only", strings.Contains(inside(t, server, "s", "web", "cut -d' ' -f5,6 /proc/self/mountinfo"), name+" ro"), absent == nil)
	}
}

func TestALinkOutOfTheFolderIsNotUploaded(t *testing.T) {
	server, app := world.Serve(t), world.Folder(t, "app", compose(webService).Filled())
	if err := os.Symlink(filepath.Join(server.DataDir, "admin.token"), filepath.Join(app, "token")); err != nil {
		t.Fatal(err)
	}
	requireWords(t, server.Run("install", app).Stderr, string(errs.InvalidBundle), "cannot read token")
	requireEqual(t, "the number of bundles", len(server.Query(t, "SELECT digest FROM bundles")), 0)
}
