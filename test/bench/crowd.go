package main

import (
	"fmt"
	"log"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"shc/modules/bundle"
	"shc/modules/wire"
	"shc/test/world"
)

const (
	crowdSize      = 1000
	crowdTenant    = "acme"
	installsAtOnce = 12
	// This stack has a host, a volume and a second revision, and its app has a newer version.
	shownStack, shownApp = "stack-0500", "app-0500"
)

// crowd is one environment with a thousand running stacks, each of an app of its own.
type crowd struct {
	server, operator, admin *world.Server
	// deployment installed shownStack.
	deployment string
	setUp      time.Duration
}

// crowdApp gives few apps a network, since a thousand bridges take the engine long and no page looks at them.
func crowdApp(i int, version string) map[string]string {
	name := fmt.Sprintf("app-%04d", i)
	app := fmt.Sprintf("name: %s\nversion: %s\ndescription: App number %d of a large catalogue\ntags: [group-%d]\n", name, version, i, i%20) +
		"vars:\n  title: {default: A title}\n  password: {generate: 32}\njobs: {report: {exec: web, run: date}}\n"
	// With the usual reservations, two cores would hold 200.
	service := "services:\n  web:\n    image: " + world.Image + "\n    environment: [title, password]\n    stop_signal: SIGKILL\n" +
		"    deploy: {resources: {reservations: {cpus: '0.001', memory: 6M}, limits: {memory: 32M}}}\n"
	if i%20 == 0 {
		app, service = app+"web: {service: web, port: 8080}\n", service+"    command: [httpd, -f, -p, '8080']\n"
	} else {
		service += "    command: [sleep, 1d]\n    network_mode: none\n"
	}
	if i%5 == 0 {
		service += "    volumes: [data:/data]\nvolumes: {data: {}}\n"
	}
	folder := name + "/" + version
	return map[string]string{folder + "/app.yaml": app, folder + "/compose.yaml": service}
}

func (c *crowd) addApps() {
	halves := [2]map[string]string{{}, {}}
	for i := range crowdSize {
		maps.Copy(halves[i%2], crowdApp(i, "1.0.0"))
	}
	maps.Copy(halves[0], crowdApp(crowdSize/2, "1.1.0"))
	onDisk := wire.RepoRequest{Name: "on-disk", Source: world.Folder(console{}, "on-disk", halves[0])}
	files, err := bundle.FromFS(os.DirFS(world.Folder(console{}, "indexed", halves[1])))
	must(err)
	archive, err := files.Pack()
	must(err)
	world.Decode[wire.Repo](console{}, c.operator.Call(http.MethodPut, c.operator.Scope()+"/repos/indexed/archive", archive), http.StatusOK)
	world.Decode[wire.Repo](console{}, c.operator.Call(http.MethodPost, c.operator.Scope()+"/repos", onDisk), http.StatusCreated)
}

func gatherCrowd() *crowd {
	// The pages are asked for faster than a tenant may.
	server := (&world.Server{Flags: []string{world.SharedImages, "--rate-limit=0", fmt.Sprint("--tenant-deployments=", installsAtOnce)}}).Start(console{})
	c := &crowd{server: server, operator: server.In(crowdTenant, "production"), admin: server.Tenant(console{}, crowdTenant)}
	server.Must(console{}, "quota", "set", crowdTenant, "--stacks", "2000", "--memory", "64GiB")
	c.setUp = clock(func() {
		c.addApps()
		c.installAll()
	})
	c.operator.Upgrade(console{}, shownStack, wire.UpgradeRequest{Vars: map[string]string{"title": "Another title"}})
	if running := len(strings.Fields(world.Docker(console{}, "ps", "--quiet", "--filter", "label=shc.role=service", "--filter", "label=shc.tenant="+crowdTenant))); running != crowdSize {
		log.Fatalf("%d containers run, and %d should", running, crowdSize)
	}
	return c
}

func (c *crowd) installAll() {
	var group errgroup.Group
	group.SetLimit(installsAtOnce)
	for i := range crowdSize {
		group.Go(func() error {
			req := wire.StackRequest{Name: fmt.Sprintf("stack-%04d", i), App: fmt.Sprintf("app-%04d", i), Version: "1.0.0"}
			if installed := c.operator.Install(console{}, req); req.Name == shownStack {
				c.deployment = installed.ID
			}
			if (i+1)%100 == 0 {
				log.Printf("installed %d stacks", i+1)
			}
			return nil
		})
	}
	must(group.Wait())
}
