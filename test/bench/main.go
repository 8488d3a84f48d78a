// Command bench times shc beside Compose and bare Engine API calls, on one engine. See docs/benchmarks.md.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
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
	server := world.Serve(console{})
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
	if slices.ContainsFunc(results, result.missed) {
		return 1
	}
	return 0
}

// field is shc, Compose and the floor, in that order.
type field [3]contender

// measure takes the contenders in turn, and lets another go first in each round.
func (f field) measure(s scenario, rounds int) result {
	prepared := s.prepare(console{})
	var samples [len(f)]sample
	for round := range rounds {
		for turn := range f {
			i := (round + turn) % len(f)
			took, err := timeOnce(f[i], prepared)
			if err != nil {
				log.Fatalf("%s, %T: %v", s.name, f[i], err)
			}
			samples[i] = append(samples[i], took)
		}
	}
	return result{s, samples[0], samples[1], samples[2]}
}

func timeOnce(c contender, s stack) (time.Duration, error) {
	start := time.Now()
	if err := c.up(s); err != nil {
		return 0, err
	}
	took := time.Since(start)
	if err := c.check(s); err != nil {
		return 0, fmt.Errorf("it returned before the app answered: %w", err)
	}
	return took, c.down(s)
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
