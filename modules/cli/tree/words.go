// Package tree shows a deployment's steps: once, live on a terminal, or as plain lines.
package tree

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"shc/modules/cli/screen"
	"shc/modules/wire"
)

const (
	pending   = "pending"
	running   = "running"
	succeeded = "succeeded"
	failed    = "failed"
	skipped   = "skipped"
	cancelled = "cancelled"

	barCells = 16
	// Tick is how often a live tree's spinner and clocks move.
	Tick = 100 * time.Millisecond
)

// Actions yields the steps that are not blocks, in the tree's order.
func Actions(steps []wire.Step) iter.Seq[wire.Step] {
	return func(yield func(wire.Step) bool) {
		for step := range All(steps) {
			if len(step.Steps) == 0 && !yield(step) {
				return
			}
		}
	}
}

// All yields blocks and actions, in the tree's order.
func All(steps []wire.Step) iter.Seq[wire.Step] {
	return func(yield func(wire.Step) bool) { walk(steps, yield) }
}

func walk(steps []wire.Step, yield func(wire.Step) bool) bool {
	for _, step := range steps {
		if !yield(step) || !walk(step.Steps, yield) {
			return false
		}
	}
	return true
}

func label(step wire.Step) string {
	if step.Phase != "" {
		return step.Phase + ": " + step.Label
	}
	return step.Label
}

func mark(status string, now time.Time) screen.Span {
	switch status {
	case running:
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		return screen.Cyan.Of(string(spinner[now.Nanosecond()/int(Tick)%len(spinner)]))
	case succeeded:
		return screen.Green.Of("✓")
	case failed:
		return screen.Red.Of("✗")
	case cancelled:
		return screen.Yellow.Of("⊘")
	case skipped:
		return screen.Dim.Of("-")
	}
	return screen.Dim.Of("·")
}

func bar(fraction float64) string {
	full := int(min(max(fraction, 0), 1) * barCells)
	return strings.Repeat("█", full) + strings.Repeat("░", barCells-full)
}

// Took says how long something ran, or has run so far. It is empty for what has not started.
func Took(start, end *time.Time, now time.Time) string {
	if start == nil {
		return ""
	}
	if end != nil {
		now = *end
	}
	return duration(now.Sub(*start))
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds())) // the server's clock may be ahead
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(Tick).Seconds())
	case d%time.Minute < time.Second:
		return strings.TrimSuffix(d.Truncate(time.Second).String(), "0s")
	}
	return d.Truncate(time.Second).String()
}

func bytesOf(done, total int64) string {
	unit, size := "KiB", float64(1<<10)
	for _, larger := range []string{"MiB", "GiB"} {
		if float64(total) >= size*1024 {
			unit, size = larger, size*1024
		}
	}
	if done == total {
		return fmt.Sprintf("%.1f %s", float64(total)/size, unit)
	}
	return fmt.Sprintf("%.1f of %.1f %s", float64(done)/size, float64(total)/size, unit)
}

// Status is a deployment's status, with what became of its clean-up.
func Status(d wire.Deployment) string {
	switch {
	case d.RollingBack:
		return "rolling back"
	case d.SilentNode != "":
		return d.Status + ", node " + d.SilentNode + " is silent"
	case d.Rollback == "done":
		return d.Status + ", rolled back"
	case d.Rollback == "stuck":
		return d.Status + ", rollback stuck"
	case d.Rollback == skipped:
		return d.Status + ", left in place"
	}
	return d.Status
}
