package chaos

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"shc/modules/wire"
	"shc/test/expect"
)

// What each container reserves, and is limited to.
const (
	replicaCPU    = 20 // thousandths
	replicaMemory = 16 << 20
	replicaLimit  = 64 << 20
)

// app has a web that rolls, and a store that must never run twice. Hooks and jobs sign a ledger outside the stack.
var app = expect.Files{
	"app.yaml": `name: shop
version: 1.0.0
vars:
  owner: {required: true}
  ledger: {required: true}
  restart: {required: true}
  web: {required: true}
  store: {required: true}
  need: {default: ""}
  verdict: {default: "true"}
  password: {secret: true, generate: 24}
storage: {disk: 1MiB}
hooks:
  pre_install: {service: tool, run: 'echo pre_install >>/ledger/changes'}
  post_install: {exec: store, run: 'echo post_install >>/ledger/changes; $verdict'}
  pre_upgrade: {exec: store, run: 'echo pre_upgrade >>/ledger/changes'}
  post_upgrade: {exec: store, run: 'echo post_upgrade >>/ledger/changes; $verdict'}
  pre_uninstall: {exec: store, run: 'echo pre_uninstall >>/ledger/changes'}
jobs:
  inside: {exec: store, run: 'echo inside >>/ledger/jobs; sleep 0.5'}
  beside: {service: tool, run: 'echo beside >>/ledger/jobs; sleep 0.5'}
`,
	"compose.yaml": `x-service: &service
  image: IMAGE
  restart: "${restart}"
  deploy: {resources: {limits: {memory: 64m}, reservations: {memory: 16m, cpus: "0.02"}}}
services:
  web:
    <<: *service
    command: [testapp, -need, "${need}"]
    environment: {WHO: "${owner} ${web}"}
  store:
    <<: *service
    command: [testapp, -lock, /data/lock]
    environment: {WHO: "${owner} ${store}", PASSWORD: "${password}"}
    volumes: [data:/data, "${ledger}:/ledger"]
    secrets: SECRETS
  tool:
    <<: *service
    profiles: [tools]
    volumes: ["${ledger}:/ledger"]
volumes: {data: {}}
secrets: {password: {environment: password}}
`,
}

// appFor gives the store a secret file only on Swarm, where that is an object to keep track of. Elsewhere it costs a container each time.
func appFor(runtime string) expect.Files {
	files := maps.Clone(app)
	files["compose.yaml"] = strings.Replace(files["compose.yaml"], "SECRETS", map[string]string{"compose": "[]", "swarm": "[password]"}[runtime], 1)
	return files
}

var services = []string{"web", "store"}

// hooksOf has what a deployment signs the ledger with, once on each copy.
var hooksOf = map[verb][]string{
	install: {"pre_install", "post_install"}, reinstall: {"pre_install", "post_install"},
	upgrade: {"pre_upgrade", "post_upgrade"}, rollback: {"pre_upgrade", "post_upgrade"},
	uninstall: {"pre_uninstall"}, purge: {"pre_uninstall"},
}

// settings are what tells one revision from another.
type settings struct {
	// marks has, for each service, the mark of the attempt that last changed it.
	marks    map[string]int
	replicas int
}

func (s settings) replicasOf(service string) int {
	if service == "web" {
		return s.replicas
	}
	return 1
}

func (s slot) host(service string) string {
	return fmt.Sprintf("%s.%s.%s.test", service, s.name, s.tenant)
}

// who is what a service answers with.
func (s slot) who(with settings, service string) string {
	return fmt.Sprint(s, " ", with.marks[service])
}

func (s *stack) request(with settings, f flaw) wire.StackRequest {
	req := wire.StackRequest{
		Scale: map[string]int{"web": with.replicas},
		Vars: map[string]string{
			"owner": s.String(), "ledger": s.ledger, "restart": s.restart, "web": strconv.Itoa(with.marks["web"]), "store": strconv.Itoa(with.marks["store"]),
		},
	}
	switch f {
	case crashes:
		req.Vars["need"] = "127.0.0.1:1"
	case hookFails:
		req.Vars["verdict"] = "false"
	case overQuota:
		req.Scale["web"] = memoryQuota / replicaLimit
	case cancelled:
	}
	return req
}

func (s *stack) installRequest(with settings, f flaw) wire.StackRequest {
	req := s.request(with, f)
	req.Name, req.Bundle, req.Runtime, req.Nodes = s.name, s.bundle, s.runtime, s.nodes
	for _, service := range services {
		req.Hosts = append(req.Hosts, s.host(service)+"="+service+":8080")
	}
	return req
}
