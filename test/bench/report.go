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

func (s sample) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]).Seconds() / 2
}

func (s sample) String() string {
	return fmt.Sprintf("%.2f (%.2f–%.2f)", s.median(), slices.Min(s).Seconds(), slices.Max(s).Seconds())
}

type result struct {
	scenario
	shc, compose, floor sample
}

func (r result) ratio() float64 { return r.compose.median() / r.shc.median() }

func (r result) missed() bool { return r.ratio() < r.target }

func (r result) verdict() string {
	switch {
	case r.target == 0:
		return "none"
	case r.missed():
		return fmt.Sprintf("%gx, **missed**", r.target)
	}
	return fmt.Sprintf("%gx, met", r.target)
}

func printReport(o options, engine docker.Info, results []result) {
	fmt.Printf("Engine %s on %s/%s, %d cores (%s), %.0f GiB. Seconds: median (least–most), runs: %d.\n\n",
		engine.Version, engine.OS, engine.Arch, engine.CPUs, processor(), float64(engine.Memory)/(1<<30), o.runs)
	fmt.Printf("| Scenario | shc | Compose %s | Bare Engine API | Compose ÷ shc | Target |\n|---|---|---|---|---|---|\n", o.composeVersion)
	for _, r := range results {
		fmt.Printf("| %s | %s | %s | %s | %.2fx | %s |\n", r.title, r.shc, r.compose, r.floor, r.ratio(), r.verdict())
	}
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		return string(model[1])
	}
	return "unnamed processor"
}
