package narrate

import (
	"fmt"
	"strings"
	"time"

	"shc/modules/wire"
)

// Gauge is how far a running step has come: by its own count, else against its deadline.
type Gauge struct {
	// Fraction means something only if Known.
	Fraction           float64
	Known              bool
	Clock, Text, Bytes string
}

// GaugeOf reads a step that is running.
func GaugeOf(step wire.Step, now time.Time) Gauge {
	var progress wire.Progress
	if step.Progress != nil {
		progress = *step.Progress
	}
	took := Took(step.StartedAt, nil, now)
	gauge := Gauge{Clock: took, Text: progress.Text}
	if step.StartedAt != nil && step.Deadline != nil && step.Deadline.After(*step.StartedAt) {
		allowed := step.Deadline.Sub(*step.StartedAt)
		gauge.Clock, gauge.Fraction, gauge.Known = took+" of "+Duration(allowed), float64(now.Sub(*step.StartedAt))/float64(allowed), true
	}
	if progress.Total <= 0 {
		return gauge
	}
	gauge.Fraction, gauge.Known = float64(progress.Done)/float64(progress.Total), true
	switch progress.Unit {
	case "seconds":
		gauge.Clock = took + " of " + Duration(time.Duration(progress.Total)*time.Second)
	case "bytes":
		gauge.Bytes = Bytes(progress.Done, progress.Total)
	}
	return gauge
}

// Took says how long something ran, or has run so far. It is empty for what has not started.
func Took(start, end *time.Time, now time.Time) string {
	if start == nil {
		return ""
	}
	if end != nil {
		now = *end
	}
	return Duration(now.Sub(*start))
}

// Duration is as exact as a person cares to know.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds())) // the server's clock may be ahead
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d%time.Minute < time.Second:
		return strings.TrimSuffix(d.Truncate(time.Second).String(), "0s")
	}
	return d.Truncate(time.Second).String()
}

// Bytes gives both amounts in one unit, or only the total once it is reached.
func Bytes(done, total int64) string {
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
