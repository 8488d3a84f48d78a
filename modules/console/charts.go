package console

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"shc/modules/wire"
)

// A chart fills its box of 100 by 100 soon, and then takes in more of the past.
const shortestWindow, chartWindow = 10 * time.Second, 2 * time.Minute

// The style sheet has this many colours for lines.
const chartColours = 8

type chart struct {
	Title, Top, Middle string
	Seconds            int
	Lines              []chartLine
}

type chartLine struct {
	Name, Now string
	Colour    int
	// Path is SVG path data, with a gap wherever the service did not run.
	Path string
}

func followUsage(v *visit) (*page, error) {
	return v.stream(func(ctx context.Context, events events) error {
		var samples []wire.Usage
		return v.api.Usage(ctx, v.name(), func(now wire.Usage) error {
			samples = append(slices.DeleteFunc(samples, func(old wire.Usage) bool { return now.Time.Sub(old.Time) > chartWindow }), now)
			return events.sendParts("charts", chartsOf(samples))
		})
	})
}

func chartsOf(samples []wire.Usage) []chart {
	const mebibyte = 1 << 20
	return []chart{
		chartOf("CPU", samples, 8, func(u wire.ServiceUsage) float64 { return 100 * u.CPU }, func(n float64) string { return fmt.Sprint(math.Round(n*10)/10, "%") }),
		chartOf("Memory", samples, mebibyte, func(u wire.ServiceUsage) float64 { return float64(u.Memory) }, func(n float64) string { return size(int64(n)) }),
	}
}

// chartOf doubles top until every value is under it.
func chartOf(title string, samples []wire.Usage, top float64, value func(wire.ServiceUsage) float64, show func(float64) string) chart {
	var names []string
	for _, sample := range samples {
		for _, service := range sample.Services {
			for names = append(names, service.Name); value(service) > top; {
				top *= 2
			}
		}
	}
	now := samples[len(samples)-1].Time
	window := max(shortestWindow, now.Sub(samples[0].Time))
	drawn := chart{Title: title, Top: show(top), Middle: show(top / 2), Seconds: int(window.Round(time.Second).Seconds())}
	for colour, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		line, pen := chartLine{Name: name, Colour: colour % chartColours}, "M"
		var path strings.Builder
		for _, sample := range samples {
			at := slices.IndexFunc(sample.Services, func(u wire.ServiceUsage) bool { return u.Name == name })
			if at < 0 {
				line.Now, pen = "not running", "M"
				continue
			}
			age, height := now.Sub(sample.Time), value(sample.Services[at])
			fmt.Fprintf(&path, "%s%.1f %.1fh0", pen, 100-100*float64(age)/float64(window), 100-100*height/top) // h0 shows a lone point
			line.Now, pen = show(height), "L"
		}
		line.Path = path.String()
		drawn.Lines = append(drawn.Lines, line)
	}
	return drawn
}
