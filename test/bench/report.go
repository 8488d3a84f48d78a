package main

import (
	"context"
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

// percentile is the least time that so many in a hundred do not pass.
func (s sample) percentile(share int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)*share+99)/100-1]
}

// milliseconds gives the median and that percentile.
func (s sample) milliseconds(share int) string {
	if len(s) == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f (%.1f)", 1000*s.median(), 1000*s.percentile(share).Seconds())
}

func (s sample) String() string {
	if len(s) == 0 {
		return ""
	}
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

func (r result) overhead() float64 { return r.shc.median() / r.floor.median() }

func (r result) missed() bool {
	return r.ratio() < r.target || r.nearBare && r.overhead() > mostOverhead
}

func (r result) verdict() string {
	if r.nearBare {
		return fmt.Sprintf("%gx bare, %s", mostOverhead, outcome(r.missed()))
	}
	return verdict(r.ratio(), r.target)
}

func verdict(ratio, target float64) string {
	if target == 0 {
		return "none"
	}
	return fmt.Sprintf("%gx, %s", target, outcome(ratio < target))
}

func printMachine(o options, engine *docker.Client) {
	info, err := engine.Info(context.Background())
	must(err)
	fmt.Printf("\nEngine %s on %s/%s, %d cores (%s), %.0f GiB. Seconds: median (least–most), runs: %d.\n",
		info.Version, info.OS, info.Arch, info.CPUs, processor(), float64(info.Memory)/(1<<30), o.runs)
}

func printResults(o options, results []result) {
	fmt.Printf("\n| Scenario | shc | Compose %s | Bare Engine API | shc ÷ bare | Compose ÷ shc | Target |\n|---|---|---|---|---|---|---|\n", o.composeVersion)
	for _, r := range results {
		fmt.Printf("| %s | %s | %s | %s | %.2fx | %.2fx | %s |\n", r.title, r.shc, r.compose, r.floor, r.overhead(), r.ratio(), r.verdict())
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
