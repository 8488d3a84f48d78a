// Command bench times shc beside Compose and bare Engine API calls, on one engine. See docs/benchmarks.md.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/docker"
	"shc/test/world"
)

func main() {
	log.SetFlags(0)
	o, err := parseOptions()
	must(err)
	world.Enter(func() int { return benchmark(o) })
}

func benchmark(o options) (exitCode int) {
	engine, err := docker.Connect(context.Background())
	must(err)
	info, err := engine.Info(context.Background())
	must(err)
	server := (&world.Server{Public: true}).Start(console{})
	field := field{shc{console{}, server}, compose{o.compose, engine}, floor{engine}}

	log.Print("warming up")
	server.Must(console{}, "install", "hello") // it stays, so that the environment is in use
	field.measure(gatewayScenario, 1)

	var results []result
	for _, s := range o.scenarios {
		log.Print("timing ", s.name)
		results = append(results, field.measure(s, o.runs))
	}
	printReport(o, info, results)
	missed := slices.ContainsFunc(results, result.missed)
	if o.proxies {
		log.Print("loading the gateway and Traefik")
		race := raceProxies(o, server)
		race.print(o)
		missed = missed || race.missed()
	}
	if o.replacement {
		log.Print("replacing shc under load")
		timeReplacement(o).print()
	}
	if o.repos {
		log.Print("timing repos")
		timings := timeRepos(o, server)
		timings.print()
		missed = missed || timings.missed()
	}
	if o.templates {
		log.Print("timing templates")
		timings := timeTemplates(o, server)
		timings.print()
		missed = missed || timings.missed()
	}
	if o.backup {
		log.Print("timing backups")
		raceBackups(o, server)
	}
	if o.tree {
		log.Print("timing a tree")
		race := raceTree(o, server, compose{o.compose, engine})
		race.print()
		missed = missed || race.missed()
	}
	if o.placement {
		log.Print("timing placement")
		timings := timePlacing(o)
		timings.print()
		missed = missed || timings.missed()
	}
	if o.swarm { // late, since its other engines stay
		log.Print("timing a swarm")
		race := raceSwarm(o)
		world.Docker(console{}, "swarm", "leave", "--force")
		race.print()
		missed = missed || race.missed()
	}
	if o.footprint { // these two come last, since their containers stay
		missed = measureFootprint() || missed
	}
	if o.console {
		log.Print("timing the console")
		missed = timeConsole(o) || missed
	}
	if missed {
		return 1
	}
	return 0
}

// field is shc, Compose and the floor, in that order.
type field [3]contender

// measure takes the contenders in turn, and lets another go first in each round.
func (f field) measure(s scenario, rounds int) result {
	var stacks [len(f)]stack
	var samples [len(f)]sample
	timeOne := timeInstall
	for i, c := range f {
		if stacks[i] = s.prepare(); s.edit != installs {
			timeOne = timeEdit
			must(c.up(stacks[i]))
		}
	}
	for round := range rounds {
		for turn := range f {
			i := (round + turn) % len(f)
			took, err := timeOne(f[i], &stacks[i])
			if err != nil {
				log.Fatalf("%s, %T: %v", s.name, f[i], err)
			}
			samples[i] = append(samples[i], took)
		}
	}
	for i, c := range f {
		if s.edit != installs {
			must(c.down(stacks[i]))
		}
	}
	return result{s, samples[0], samples[1], samples[2]}
}

func timed(c contender, s stack, act func(stack) error) (time.Duration, error) {
	start := time.Now()
	if err := act(s); err != nil {
		return 0, err
	}
	took := time.Since(start)
	if err := c.check(s); err != nil {
		return 0, fmt.Errorf("it returned before the app answered: %w", err)
	}
	return took, nil
}

func timeInstall(c contender, s *stack) (time.Duration, error) {
	took, err := timed(c, *s, c.up)
	return took, cmp.Or(err, c.down(*s))
}

// timeEdit also checks that exactly what was edited has been replaced, and nothing else restarted.
func timeEdit(c contender, s *stack) (time.Duration, error) {
	want := 0
	if s.edit == lastService {
		want, s.edition = 1, s.edition+1
		must(os.WriteFile(filepath.Join(s.dir, "compose.yaml"), []byte(s.composeFile()), 0o644))
	}
	before := starts()
	took, err := timed(c, *s, c.again)
	after := starts()
	if fresh := slices.DeleteFunc(slices.Clone(after), func(start string) bool { return slices.Contains(before, start) }); err == nil && (len(fresh) != want || len(after) != len(before)) {
		err = fmt.Errorf("%d containers started, and %d should have; there were %d and are %d", len(fresh), want, len(before), len(after))
	}
	return took, err
}

// starts lists every container of the engine with its last start.
func starts() []string {
	ids := strings.Fields(world.Docker(console{}, "ps", "--all", "--quiet"))
	return strings.Split(world.Docker(console{}, append([]string{"inspect", "--format", "{{.Id}} {{.State.StartedAt}}"}, ids...)...), "\n")
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// console stands in for a test. It needs no clean-up, since the world ends with the program.
type console struct{}

func (console) Helper()                           {}
func (console) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (console) Logf(format string, args ...any)   { log.Printf(format, args...) }
func (console) Failed() bool                      { return false }
func (console) Cleanup(func())                    {}
