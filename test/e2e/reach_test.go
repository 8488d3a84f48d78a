package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// way is one way out of a stack: a key of the service web, with any top-level keys after a bar.
// No grant allows a way that has none.
type way struct{ text, field, grant string }

var serviceWays = []way{
	{`privileged: true`, "privileged", "privileged"},
	{`device_cgroup_rules: ["b 8:* rmw"]`, "device_cgroup_rules", "privileged"},
	{`cap_add: [cap_sys_admin]`, "cap_add", "capability:SYS_ADMIN"},
	{`cap_add: [ALL]`, "cap_add", "capability:ALL"},
	{`cap_add: [NET_RAW]`, "cap_add", "capability:NET_RAW"},
	{`cap_add: [MKNOD]`, "cap_add", "capability:MKNOD"},
	{`devices: ["/dev/sda:/dev/sda"]`, "devices", "device:/dev/sda"},
	{`devices: ["vendor.com/class=all"]`, "devices", ""},
	{`gpus: all`, "gpus", "device:gpu"},
	{`deploy: {resources: {reservations: {devices: [{capabilities: [gpu]}]}}}`, "deploy.resources.reservations.devices", "device:gpu"},
	{`network_mode: host`, "network_mode", "host-network"},
	{`pid: host`, "pid", "host-namespaces"},
	{`ipc: host`, "ipc", "host-namespaces"},
	{`uts: host`, "uts", "host-namespaces"},
	{`cgroup: host`, "cgroup", "host-namespaces"},
	{`userns_mode: host`, "userns_mode", "host-namespaces"},
	{`extra_hosts: ["node:host-gateway"]`, "extra_hosts", "host-access"},
	{`extra_hosts: {node: host-gateway}`, "extra_hosts", "host-access"},
	{`dns: 127.0.0.53`, "dns", "host-access"},
	{`dns: "::ffff:127.0.0.1"`, "dns", "host-access"},
	{`dns: 169.254.7.7`, "dns", "host-access"},
	{`security_opt: ["seccomp:unconfined"]`, "security_opt", "unconfined"},
	{`security_opt: ["apparmor=unconfined"]`, "security_opt", "unconfined"},
	{`security_opt: ["label:disable"]`, "security_opt", "unconfined"},
	{`security_opt: ["systempaths=unconfined"]`, "security_opt", "unconfined"},
	{`security_opt: ["seccomp=/etc/profile.json"]`, "security_opt", ""},
	{`sysctls: {kernel.core_pattern: x}`, "sysctls", "unconfined"},
	{`ulimits: {rtprio: 99}`, "ulimits", "unconfined"},
	{`runtime: runc`, "runtime", "unconfined"},
	{`cpuset: "0"`, "cpuset", "driver-options"},
	{`mac_address: "02:00:00:00:00:01"`, "mac_address", "driver-options"},
	{`logging: {driver: syslog}`, "logging", "driver-options"},
	{`logging: {options: {max-buffer-size: 8g}}`, "logging", ""},

	{`volumes: ["/var/run/docker.sock:/s:ro"]`, "volumes", "docker-socket"},
	{`volumes: ["/:/host"]`, "volumes", "host-path:/"},
	{`volumes: ["/etc/localtime/../shadow:/s"]`, "volumes", "host-path:/etc/shadow"},
	{`volumes: [{type: bind, source: /srv, target: /s}]`, "volumes", "host-path:/srv"},
	{`volumes: ["${DIR:-/srv}:/s"]`, "volumes", "host-path:/srv"},
	{`volumes: ["/etc/localtime:/etc/localtime:rshared"]`, "volumes", "driver-options"},
	{`volumes: ["../..:/s"]`, "volumes", ""},
	{`volumes: ["~/.ssh:/s"]`, "volumes", ""},
	{`volumes: ["data:/proc/sys"]`, "volumes", ""},
	{`volumes: [{type: volume, source: data, target: /s, volume: {subpath: ../..}}]`, "volumes", ""},
	{`volumes: [{type: image, source: theirs, target: /s}]`, "volumes", ""},
	{`volumes: [{type: npipe, source: a, target: /s}]`, "volumes", ""},
	{`volumes: [{type: cluster, source: a, target: /s}]`, "volumes", ""},
	// With that volume whole, a container could swap the file for a link that the engine follows on the node.
	{`volumes: ["./compose.yaml:/a", {type: volume, source: "(bound files)", target: /s}]`, "volumes", ""},
	{`tmpfs: ["/s:bind"]`, "tmpfs", ""},
	{`working_dir: /proc/self/fd/7`, "working_dir", ""},

	{`network_mode: "container:theirs"`, "network_mode", ""},
	{`network_mode: their-network`, "network_mode", ""},
	{`pid: "container:theirs"`, "pid", ""},
	{`ipc: "container:theirs"`, "ipc", ""},
	{`volumes_from: ["container:theirs"]`, "volumes_from", ""},
	{`external_links: [theirs]`, "external_links", ""},
	{`labels: {SHC.tenant: theirs}`, "labels", ""},
	{`labels: {com.docker.compose.project: theirs}`, "labels", ""},
	{`networks: {default: {ipv4_address: 10.0.0.9}}`, "networks", "driver-options"},
	{`networks: {default: {driver_opts: {a: b}}}`, "networks", "driver-options"},
	{`networks: {default: {link_local_ips: [169.254.7.7]}}`, "networks", ""},
	{`networks: {default: {mac_address: "02:00:00:00:00:01"}}`, "networks", ""},

	{`annotations: {org.systemd.property.ExecStartPre: x}`, "annotations", ""},
	{`blkio_config: {weight: 1000}`, "blkio_config", ""},
	{`cgroup_parent: /`, "cgroup_parent", ""},
	{`cpu_rt_runtime: 950000`, "cpu_rt_runtime", ""},
	{`credential_spec: {file: a.json}`, "credential_spec", ""},
	{`isolation: hyperv`, "isolation", ""},
	{`oom_kill_disable: true`, "oom_kill_disable", ""},
	{`oom_score_adj: -1000`, "oom_score_adj", ""},
	{`pids_limit: -1`, "pids_limit", ""},
	{`memswap_limit: -1`, "memswap_limit", ""},
	{`storage_opt: {dm.basesize: 1T}`, "storage_opt", ""},
	{`use_api_socket: true`, "use_api_socket", ""},
	{`provider: {type: sh}`, "provider", ""},
	{`pre_start: [{command: id, privileged: true}]`, "pre_start", ""},
	{`post_start: [{command: id, privileged: true}]`, "post_start", ""},
	{`pre_stop: [{command: id, privileged: true}]`, "pre_stop", ""},
	{`env_file: /etc/passwd`, "env_file", ""},
	{`env_file: ../../admin.token`, "env_file", ""},
	{`env_file: ~/.profile`, "env_file", ""},
	{`label_file: /etc/passwd`, "label_file", ""},
	{`extends: {file: /etc/compose.yaml, service: a}`, "extends", ""},
	{`extends: {file: ../compose.yaml, service: a}`, "extends", ""},
}

var topLevelWays = []way{
	{`volumes: ["vol:/s"] | volumes: {vol: {driver_opts: {type: none, o: bind, device: /etc}}}`, "volumes.vol", "driver-options"},
	{`volumes: ["vol:/s"] | volumes: {vol: {driver_opts: {type: ext4, device: /dev/sda1}}}`, "volumes.vol", "driver-options"},
	{`volumes: ["vol:/s"] | volumes: {vol: {driver: a-plugin}}`, "volumes.vol", "driver-options"},
	{`volumes: ["x-vol:/s"] | volumes: {x-vol: {driver_opts: {type: none, o: bind, device: /etc}}}`, "volumes.x-vol", "driver-options"},
	{`volumes: ["vol:/s"] | volumes: {vol: {external: true, name: theirs}}`, "volumes.vol.external", ""},
	{`networks: [n] | networks: {n: {driver: macvlan}}`, "networks.n", "driver-options"},
	{`networks: [n] | networks: {n: {driver_opts: {com.docker.network.bridge.name: docker0}}}`, "networks.n", "driver-options"},
	{`networks: [n] | networks: {n: {ipam: {config: [{subnet: 192.0.2.0/24}]}}}`, "networks.n", "driver-options"},
	{`networks: [n] | networks: {n: {enable_ipv6: true}}`, "networks.n", "driver-options"},
	{`networks: [n] | networks: {n: {driver: host}}`, "networks.n.driver", ""},
	{`secrets: [s] | secrets: {s: {driver: a-plugin, environment: PWD}}`, "secrets.s.driver", ""},
	{`secrets: [s] | secrets: {s: {external: true}}`, "secrets.s.external", ""},
	{`configs: [c] | configs: {c: {content: a, template_driver: golang}}`, "configs.c.template_driver", ""},
	{`init: true | include: [/etc/compose.yaml]`, "include", ""},
	{`init: true | include: [../compose.yaml]`, "include", ""},
	{`init: true | include: [{path: compose.yaml, env_file: /etc/passwd}]`, "include", ""},
	{`init: true | include: [{path: compose.yaml, project_directory: /etc}]`, "include", ""},
	{`init: true | jobs: {j: {image: a, privileged: true, triggers: {manual: true}}}`, "jobs", ""},
	{`init: true | models: {m: {model: a}}`, "models", ""},
}

// These are read only for a service that runs.
var contentWays = []way{
	{`secrets: [s] | secrets: {s: {file: /etc/shadow}}`, "secrets.s.file", ""},
	{`configs: [c] | configs: {c: {file: ../../secret.key}}`, "configs.c.file", ""},
	{`secrets: [s] | secrets: {s: {environment: PATH}}`, "secrets.s.environment", ""},
}

func (w way) file(more string) string {
	key, top, _ := strings.Cut(w.text, " | ")
	return "services:\n  web:\n    image: IMAGE\n    " + key + "\n    " + more + "\n" + top + "\n"
}

// disguises gives the way in each place where a service can be.
func (w way) disguises() map[string]files {
	const plain = "services:\n  other: {image: IMAGE}\n"
	all := map[string]files{
		"plainly":               compose(w.file("")),
		"in a disabled profile": {"compose.yaml": plain, "compose.override.yaml": w.file("profiles: [later]")},
		"in an included file":   {"compose.yaml": "include: [part.yaml]\n" + plain, "part.yaml": w.file("")},
		"in a hook's container": {"app.yaml": "hooks: {pre_install: {service: web, run: id}}", "compose.yaml": w.file("profiles: [tools]") + "\n", "compose.override.yaml": plain},
	}
	if !strings.Contains(w.text, " | ") {
		all["in what it extends"] = files{"compose.yaml": "services:\n  web: {extends: {file: base.yaml, service: web}}\n", "base.yaml": w.file("")}
	}
	return all
}

func TestEveryWayToTheHostIsRefused(t *testing.T) {
	server := serveTenants(t, "--rate-limit", "0")
	member := server.Tenant(t, "acme")
	requireRefused := func(w way, how string, app files) {
		t.Helper()
		req := upload(t, member, "s", app)
		reply := member.Call(http.MethodPost, member.Scope()+"/stacks", req)
		if reply.Status == http.StatusAccepted {
			t.Fatalf("%s, %s, was installed", w.text, how)
		}
		code := map[bool]errs.Code{true: errs.InvalidCompose, false: errs.GrantNeeded}[w.grant == ""]
		if reply.Status != code.Status() || !slices.ContainsFunc(problemOf(t, reply, code).Findings, func(f errs.Finding) bool {
			return strings.HasPrefix(f.Field, w.field) && f.Grant == w.grant && f.File != "" && f.Line > 0
		}) {
			t.Errorf("%s, %s, gave %d %.400s\nwant %s naming %s and the grant %q", w.text, how, reply.Status, reply.Body, code, w.field, w.grant)
		}
		if req.Allow = []string{w.grant}; w.grant != "" && how == "plainly" {
			problemOf(t, member.Call(http.MethodPost, member.Scope()+"/stacks", req), errs.Forbidden)
			world.Decode[wire.Plan](t, server.Call(http.MethodPost, member.Scope()+"/stacks?dry_run=true", req), http.StatusOK)
		}
	}
	ways := slices.Clone(topLevelWays)
	for _, w := range serviceWays {
		ways = append(ways, way{w.text, "services.web." + w.field, w.grant})
	}
	for _, w := range ways {
		for how, app := range w.disguises() {
			requireRefused(w, how, app)
		}
	}
	for _, w := range contentWays {
		requireRefused(w, "plainly", compose(w.file("")))
	}
	for _, hook := range []string{"{host: true, run: id}", "{try: {exec: web, run: id}, finally: {job: j}}"} {
		requireRefused(way{hook, "hooks.post_install", "host-command"}, "plainly", hooked("jobs: {j: {host: true, run: id}}\nhooks: {post_install: "+hook+"}"))
	}
	server.RequireInventory(t, nil)
	requireEqual(t, "the number of deployments", len(server.Query(t, "SELECT id FROM deployments")), 0)
}

// archiveOf fills each file with zeros.
func archiveOf(t *testing.T, headers ...tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	entries := tar.NewWriter(zipped)
	for _, header := range headers {
		err = errors.Join(err, entries.WriteHeader(&header))
		_, written := entries.Write(make([]byte, header.Size))
		err = errors.Join(err, written)
	}
	if err := errors.Join(err, entries.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestAnArchiveLeadsNowhereOutside(t *testing.T) {
	server := world.Serve(t)
	member, token := server.Tenant(t, "acme"), filepath.Join(server.DataDir, "admin.token")
	for _, header := range []tar.Header{
		{Name: "web.env", Typeflag: tar.TypeSymlink, Linkname: token}, {Name: "conf", Typeflag: tar.TypeSymlink, Linkname: "../.."},
		{Name: "web.env", Typeflag: tar.TypeLink, Linkname: token}, {Name: "disk", Typeflag: tar.TypeBlock, Devmajor: 8},
		{Name: "../../admin.token"}, {Name: token},
	} {
		requireWords(t, problemOf(t, member.Call(http.MethodPost, member.Scope()+"/bundles", archiveOf(t, header)), errs.InvalidBundle).Detail, header.Name)
	}
	requireEqual(t, "the number of bundles", len(server.Query(t, "SELECT digest FROM bundles")), 0)
}

func TestNothingOfTheServerReachesAContainer(t *testing.T) {
	const marker = "the-servers-own-3e91b7"
	file := filepath.Join(world.Folder(t, "server", map[string]string{"own.env": "IN_FILE=" + marker}), "own.env")
	server := (&world.Server{Flags: []string{world.SharedImages}, Env: []string{"OWN=" + marker, "HTTP_PROXY=" + marker, "COMPOSE_ENV_FILES=" + file}}).Start(t)
	member := server.Tenant(t, "acme")
	app := files{".env": "COPIED=${OWN}\n", "web.env": "OWN\nAGAIN=$OWN\n", "compose.yaml": fmt.Sprintf(`
services:
  web:
    image: IMAGE
    command: [testapp]
    expose: [8080]
    environment: [OWN, HTTP_PROXY, "FILLED=<${OWN}$COPIED>"]
    env_file: [web.env, {path: %q, required: false}]
    labels: {own: "${OWN}"}
    configs: [c]
configs: {c: {content: "<${OWN}>"}}
`, file)}
	withHook := maps.Clone(app)
	withHook["app.yaml"] = "hooks: {pre_install: {service: web, run: env}, post_install: {image: IMAGE, run: env}}"
	for name, app := range map[string]files{"plain": app, "hooked": withHook} {
		seen := logsOf(t, member, member.Install(t, upload(t, member, name, app)).ID) +
			inside(t, member, name, "web", "env; cat /c") + world.Docker(t, "inspect", containerOf(t, member, name, "web"))
		requireWords(t, seen, "FILLED=<>")
		requireAbsent(t, "what the stack sees", seen, marker, server.Token, server.DataDir)
	}
}
