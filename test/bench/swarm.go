package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/docker"
	"shc/test/world"
)

const (
	swarmName                    = "swarm"
	swarmServices, swarmReplicas = 3, 2
	swarmTarget                  = 3.0
)

// swarmRace is one stack on three engines, deployed by shc and by the engine's own client.
type swarmRace struct {
	shc, stackDeploy, floor sample
	client                  string
}

func swarmFile() string {
	var file strings.Builder
	file.WriteString("version: \"3.8\"\nservices:\n")
	for i := range swarmServices {
		fmt.Fprintf(&file, "  %s: {image: %s, command: [testapp], deploy: {replicas: %d, endpoint_mode: dnsrr}}\n", serviceName(i), world.Image, swarmReplicas)
	}
	return file.String()
}

func raceSwarm(o options) (race swarmRace) {
	t := console{}
	server := new(world.Server).OnLAN(t)
	for _, worker := range world.Workers(t) {
		server.Join(t, worker)
	}
	dir := world.Folder(t, swarmName, map[string]string{"compose.yaml": swarmFile()})
	deploy := func(detach string) {
		world.Docker(t, "stack", "deploy", "--detach="+detach, "--resolve-image", "never", "-c", filepath.Join(dir, "compose.yaml"), swarmName)
	}
	removeStack := func() { world.Docker(t, "stack", "rm", swarmName) }
	contenders := []struct {
		times    *sample
		up, down func()
	}{
		{&race.shc, func() { server.Must(t, "install", dir, "--runtime", "swarm") }, func() { server.Uninstall(t, swarmName, true) }},
		{&race.stackDeploy, func() { deploy("false") }, removeStack},
		{&race.floor, func() {
			deploy("true")
			// world.Await asks ever less often, which would add to the time.
			for running, began := allRun(), time.Now(); !running() && time.Since(began) < time.Minute; {
				time.Sleep(10 * time.Millisecond)
			}
		}, removeStack},
	}
	for round := -1; round < o.runs; round++ { // the first warms up
		for turn := range contenders {
			c, began := contenders[(round+1+turn)%len(contenders)], time.Now()
			if c.up(); round >= 0 {
				*c.times = append(*c.times, time.Since(began))
			}
			if !allRun()() {
				log.Fatal("a deploy to the swarm returned before all of its tasks ran")
			}
			c.down()
			world.Await(t, "the swarm to be empty", func() bool {
				return tasksAnywhere() == "" && world.Docker(t, "network", "ls", "-q", "--filter", "name="+swarmName+"_") == ""
			})
		}
	}
	race.client = world.Docker(t, "version", "--format", "{{.Client.Version}}")
	return race
}

func allRun() func() bool {
	engine, err := docker.Connect(context.Background())
	must(err)
	return func() bool {
		tasks, err := engine.Tasks(context.Background(), nil)
		must(err)
		return len(slices.DeleteFunc(tasks, func(task docker.Task) bool { return task.Status.State != "running" })) == swarmServices*swarmReplicas
	}
}

func tasksAnywhere() string {
	list := []string{"ps", "-aq", "--filter", "is-task=true"}
	var found strings.Builder
	found.WriteString(world.Docker(console{}, list...))
	for _, worker := range world.Workers(console{}) {
		found.WriteString(worker.Docker(console{}, list...))
	}
	return found.String()
}

func (r swarmRace) ratio() float64 { return r.stackDeploy.median() / r.shc.median() }

func (r swarmRace) missed() bool { return r.ratio() < swarmTarget }

func (r swarmRace) print() {
	fmt.Printf("\n| Swarm, in seconds | shc | `docker stack deploy` %s | Until its tasks run | Its ÷ shc | Target |\n|---|---|---|---|---|---|\n", r.client)
	fmt.Printf("| %d services of %d replicas, on three nodes | %s | %s | %s | %.2fx | %s |\n",
		swarmServices, swarmReplicas, r.shc, r.stackDeploy, r.floor, r.ratio(), verdict(r.ratio(), swarmTarget))
}
