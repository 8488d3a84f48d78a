package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"shc/modules/wire"
	"shc/test/world"
)

const (
	// How many times Traefik's requests a second the gateway must serve, and how many times its own memory Traefik's must be.
	rateTarget, memoryTarget = 1.1, 3
	// Short turns, so that a machine's changing speed falls on both alike.
	loadTime, turnsPerRun = "1s", 5
)

// proxy is a container that passes requests from a published port to the app.
type proxy struct {
	container string
	port      int
	rates     []float64
	// peak is its largest resident size, in MiB.
	peak float64
}

type race struct {
	gateway, traefik *proxy
	traefikVersion   string
}

// raceProxies puts Traefik where the gateway is: on a bridge of its own with a published port, and in the app's shared network.
func raceProxies(o options, server *world.Server) race {
	app := gatewayScenario.prepare()
	must(shc{console{}, server}.up(app))
	r := race{&proxy{container: "shc-gateway-" + server.Instance(console{}), port: server.HTTPPort}, startTraefik(o.traefik, server), o.traefikVersion}
	// An address of the node's. Loopback would go through the engine's own proxy, and time that.
	node := world.Docker(console{}, "network", "inspect", "--format", "{{(index .IPAM.Config 0).Gateway}}", r.traefik.container)
	both := []*proxy{r.gateway, r.traefik}
	for round := range o.runs*turnsPerRun + 1 {
		for turn := range both {
			p := both[(round+turn)%len(both)]
			if rate := p.load(node); round > 0 { // the first warms both up
				p.rates = append(p.rates, rate)
			}
		}
	}
	for _, p := range both {
		status, err := os.ReadFile("/proc/" + world.Docker(console{}, "inspect", "--format", "{{.State.Pid}}", p.container) + "/status")
		must(err)
		p.peak = number(`VmHWM:\s*(\d+) kB`, string(status)) / 1024
	}
	return r
}

func startTraefik(program string, server *world.Server) *proxy {
	var table wire.RouteTable
	stored, err := os.ReadFile(filepath.Join(server.DataDir, "gateway", "routes.json"))
	must(cmp.Or(err, json.Unmarshal(stored, &table)))
	endpoint := table.Routes[slices.IndexFunc(table.Routes, func(r wire.Route) bool { return r.Host == routedHost })].Endpoints[0]
	config := world.Folder(console{}, "traefik", map[string]string{"routes.yaml": "http:\n" +
		"  routers: {app: {rule: 'Host(`" + routedHost + "`)', service: app}}\n" +
		"  services: {app: {loadBalancer: {servers: [{url: 'http://" + endpoint + "'}]}}}\n"})
	p := &proxy{container: "traefik", port: world.Port()}
	world.Docker(console{}, "network", "create", p.container)
	args := []string{"create", "--name", p.container, "--network", p.container, "--publish", fmt.Sprint(p.port, ":8080"), "--volume", config + ":/config:ro", "--volume", program + ":/traefik:ro"}
	for _, libraries := range []string{"/lib", "/lib64"} { // its build may link the C library
		if _, err := os.Stat(libraries); err == nil {
			args = append(args, "--volume", libraries+":"+libraries+":ro")
		}
	}
	world.Docker(console{}, append(args, "--volume", "/usr:/usr:ro", world.Image, "/traefik", "--entrypoints.web.address=:8080",
		"--providers.file.filename=/config/routes.yaml", "--global.checknewversion=false")...)
	shared := world.Docker(console{}, "network", "ls", "--quiet", "--filter", "label=shc.role=shared")
	world.Docker(console{}, "network", "connect", shared, p.container)
	world.Docker(console{}, "start", p.container)
	world.Await(console{}, "Traefik to serve", func() bool { return answers(p.port, routedHost) == nil })
	return p
}

// load returns the requests a second, all of which must have succeeded.
func (p *proxy) load(node string) float64 {
	result := world.Run(exec.Command("wrk", "--threads", "1", "--connections", "32", "--duration", loadTime, "--header", "Host: "+routedHost, fmt.Sprintf("http://%s:%d/", node, p.port)))
	if result.Code != 0 || strings.Contains(result.Stdout, "Non-2xx") || strings.Contains(result.Stdout, "Socket errors") {
		log.Fatalf("%s: %s", p.container, result)
	}
	return number(`Requests/sec:\s*([\d.]+)`, result.Stdout)
}

func number(pattern, text string) float64 {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		log.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	value, err := strconv.ParseFloat(found[1], 64)
	must(err)
	return value
}

func (p *proxy) rate() string {
	return fmt.Sprintf("%.0f (%.0f–%.0f)", median(p.rates), slices.Min(p.rates), slices.Max(p.rates))
}

func (r race) ratios() (rate, memory float64) {
	return median(r.gateway.rates) / median(r.traefik.rates), r.traefik.peak / r.gateway.peak
}

func (r race) missed() bool {
	rate, memory := r.ratios()
	return rate < rateTarget || memory < memoryTarget
}

func (r race) print() {
	rate, memory := r.ratios()
	fmt.Printf("\n| Proxy | shc's gateway | Traefik %s | shc's lead | Target |\n|---|---|---|---|---|\n", r.traefikVersion)
	fmt.Printf("| Requests a second | %s | %s | %.2fx | %s |\n", r.gateway.rate(), r.traefik.rate(), rate, verdict(rate, rateTarget))
	fmt.Printf("| Peak resident memory, MiB | %.1f | %.1f | %.2fx | %s |\n", r.gateway.peak, r.traefik.peak, memory, verdict(memory, memoryTarget))
}
