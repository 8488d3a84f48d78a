package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/spec"
)

const (
	placedReplicas  = 1000
	placementTarget = 50 * time.Millisecond
)

// placing is the time to plan a stack of placedReplicas on as many nodes, and on ten times as many.
type placing struct {
	title    string
	services int
	// nodeShare is how full, in hundredths, the largest replica makes a node.
	nodeShare int64
	sizes     [2]sample
}

type placings []placing

func simulatedSwarm(random *rand.Rand, count int) plan.Swarm {
	swarm := plan.Swarm{Platform: spec.Platform{OS: "linux", Arch: []string{"amd64"}}}
	for i := range count {
		name := fmt.Sprint("node", i)
		node := placement.SwarmNode{
			Name: name, OS: "linux", Arch: "amd64", ID: name, Hostname: name, Role: "worker",
			NodeLabels: map[string]string{"zone": fmt.Sprint(i % 10)}, Free: placement.Resources{CPU: 4000 + random.Int64N(4000), Memory: 8<<30 + random.Int64N(8<<30)},
		}
		if i%50 == 0 {
			node.Closed = "it is drained"
		}
		swarm.Nodes = append(swarm.Nodes, node)
	}
	return swarm
}

func (p placing) stack(random *rand.Rand) *spec.Stack {
	st := &spec.Stack{}
	for i := range p.services {
		service := spec.Service{Name: fmt.Sprintf("s%04d", i), Replicas: placedReplicas / p.services, Image: "app"}
		service.Resources = spec.Resources{CPUReservation: 100 + random.Int64N(1000), MemoryReservation: 1 + random.Int64N(16<<30*p.nodeShare/100)}
		if i%2 == 0 {
			service.Spread = spec.Spread{Constraints: []spec.Constraint{{Key: "node.labels.zone", Not: true, Value: "3"}}, MaxPerNode: 2}
		}
		st.Services = append(st.Services, service)
	}
	return st
}

func timePlacing(o options) placings {
	all := placings{{title: "One service", services: 1, nodeShare: 25}, {title: "Ten services", services: 10, nodeShare: 25}, {title: "A hundred services, of up to 70% of a node", services: 100, nodeShare: 70}}
	for i, p := range all {
		for size, nodes := range []int{placedReplicas, 10 * placedReplicas} {
			for run := range o.runs {
				random := rand.New(rand.NewPCG(uint64(run), 0))
				swarm, st := simulatedSwarm(random, nodes), p.stack(random)
				began := time.Now()
				rollout, err := plan.OnSwarm(plan.Input{Before: plan.Side{Stack: &spec.Stack{}}, After: plan.Side{Stack: st}}, swarm)
				all[i].sizes[size] = append(all[i].sizes[size], time.Since(began))
				if must(err); len(rollout.Layout.Services["s0000"].Nodes) != placedReplicas/p.services {
					log.Fatal("not every replica was placed")
				}
			}
		}
	}
	return all
}

func (p placing) missed() bool { return median(p.sizes[0]) >= placementTarget }

func (all placings) missed() bool { return slices.ContainsFunc(all, placing.missed) }

func (all placings) print() {
	fmt.Printf("\n| Placing %d replicas, in milliseconds | On %[1]d nodes | On %d | Target |\n|---|---|---|---|\n", placedReplicas, 10*placedReplicas)
	for _, p := range all {
		fmt.Printf("| %s | %.1f | %.0f | %s, %s |\n", p.title, 1000*p.sizes[0].median(), 1000*p.sizes[1].median(), placementTarget, outcome(p.missed()))
	}
}
