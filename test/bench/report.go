package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"shc/modules/platform/docker"
)

// sample is one contender's times in one scenario.
type sample []time.Duration

func median[V time.Duration | float64](values []V) V {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(values)-1)/2] + sorted[len(values)/2]) / 2
}

func (s sample) median() float64 { return median(s).Seconds() }

func (s sample) String() string {
	digits := 2
	if s.median() < 0.1 {
		digits = 3
	}
	return fmt.Sprintf("%.[1]*[2]f (%.[1]*[3]f–%.[1]*[4]f)", digits, s.median(), slices.Min(s).Seconds(), slices.Max(s).Seconds())
}

type result struct {
	scenario
	shc, compose, floor sample
}

func (r result) ratio() float64 { return r.compose.median() / r.shc.median() }

func (r result) missed() bool { return r.ratio() < r.target }

func verdict(ratio, target float64) string {
	if target == 0 {
		return "none"
	}
	return fmt.Sprintf("%gx, %s", target, outcome(ratio < target))
}

func printReport(o options, engine docker.Info, results []result) {
	fmt.Printf("Engine %s on %s/%s, %d cores (%s), %.0f GiB. Seconds: median (least–most), runs: %d.\n\n",
		engine.Version, engine.OS, engine.Arch, engine.CPUs, processor(), float64(engine.Memory)/(1<<30), o.runs)
	if len(results) == 0 {
		return
	}
	fmt.Printf("| Scenario | shc | Compose %s | Bare Engine API | Compose ÷ shc | Target |\n|---|---|---|---|---|---|\n", o.composeVersion)
	for _, r := range results {
		fmt.Printf("| %s | %s | %s | %s | %.2fx | %s |\n", r.title, r.shc, r.compose, r.floor, r.ratio(), verdict(r.ratio(), r.target))
	}
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		return string(model[1])
	}
	return "unnamed processor"
}

func outcome(missed bool) string {
	if missed {
		return "**missed**"
	}
	return "met"
}
