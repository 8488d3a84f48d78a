package main

import (
	"fmt"
	"log"
	"slices"

	"golang.org/x/sync/errgroup"
)

const atOnce = 20

// raceHundreds installs on an engine that is nearly empty, and on one that is full. Its margin is narrow, so it takes three times the runs.
func raceHundreds(b bench) (missed bool) {
	server := b.serve()
	field, one := b.field(server), scenario{name: "one", services: 1, nearBare: true}
	one.title = "The first stack"
	results := []result{field.measure(one, 3*b.runs), field.measureAtOnce(b.runs)}
	installSites(server, 2, manyStacks)
	one.title = "The 200th stack"
	results = append(results, field.measure(one, 3*b.runs))
	printResults(b.options, results)
	return slices.ContainsFunc(results, result.missed)
}

func (f field) measureAtOnce(rounds int) result {
	var stacks []stack
	for i := range atOnce {
		stacks = append(stacks, scenario{name: fmt.Sprint("one-", i), services: 1}.prepare())
	}
	var samples [len(f)]sample
	for round := range rounds {
		log.Print("installing ", atOnce, " at once")
		for turn := range f {
			i := (round + turn) % len(f)
			samples[i] = append(samples[i], clock(func() {
				var group errgroup.Group
				for _, s := range stacks {
					group.Go(func() error { return f[i].up(s) })
				}
				must(group.Wait())
			}))
			for _, s := range stacks {
				must(f[i].check(s))
			}
			for _, s := range stacks {
				must(f[i].down(s))
			}
		}
	}
	return result{scenario{title: fmt.Sprint(atOnce, " stacks at once"), target: 1}, samples[0], samples[1], samples[2]}
}
