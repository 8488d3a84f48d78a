package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shc/test/world"
)

// raceStacks times the scenarios that bring a stack up, or change one.
func raceStacks(b bench) (missed bool) {
	field, results := b.field(b.serve()), []result{}
	for _, s := range b.scenarios {
		log.Print("timing ", s.name)
		results = append(results, field.measure(s, b.runs))
	}
	printResults(b.options, results)
	return slices.ContainsFunc(results, result.missed)
}

// field has had one untimed round.
func (b bench) field(server *world.Server) field {
	f := field{shc{console{}, server}, compose{b.compose, b.engine}, floor{b.engine}}
	f.measure(gatewayScenario, 1)
	return f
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
