// Package tree shows a deployment's steps: once, live on a terminal, or as plain lines.
package tree

import (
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
