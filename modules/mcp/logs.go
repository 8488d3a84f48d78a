package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"shc/modules/wire"
)

const (
	usualLines, mostLines = 100, 1000
	// In bytes.
	longestLine, longestLog = 2000, 48 << 10
)

type logSearch struct {
	stackName
	Service string `json:"service,omitempty" jsonschema:"Only this service."`
	Lines   int    `json:"lines,omitempty" jsonschema:"How many of the newest lines: 100 by default, and at most 1000."`
}

type logTail struct {
	Lines   []string `json:"lines" jsonschema:"Oldest first. Each is TIME SERVICE.REPLICA TEXT."`
	Omitted bool     `json:"omitted,omitempty" jsonschema:"There are older lines."`
}

func (t tools) addLogs() {
	add(t, "read_logs", reads, "Read the newest lines that a stack's containers wrote. For a failed install, whose containers are gone, use get_deployment.", readLogs)
}

func readLogs(ctx context.Context, c call, in logSearch) (logTail, error) {
	wanted := within(in.Lines, usualLines, mostLines)
	// One more than is wanted shows that there are older ones. Each container sends as many, so they are merged as they come.
	var newest []wire.LogLine
	err := c.Logs(ctx, in.Stack, wire.LogQuery{Service: in.Service, Tail: wanted + 1}, func(line wire.LogLine) error {
		line.Text = start(line.Text, longestLine)
		at := len(newest)
		for at > 0 && newest[at-1].Time.After(line.Time) {
			at--
		}
		newest = slices.Insert(newest, at, line)
		newest = newest[max(0, len(newest)-wanted-1):]
		return nil
	})
	tail, room := logTail{Lines: []string{}}, longestLog
	for _, line := range slices.Backward(newest) {
		text := fmt.Sprintf("%s %s.%d %s", line.Time.UTC().Format(time.RFC3339), line.Service, line.Replica, line.Text)
		if room -= len(text); room < 0 || len(tail.Lines) == wanted {
			tail.Omitted = true
			break
		}
		tail.Lines = append(tail.Lines, text)
	}
	slices.Reverse(tail.Lines)
	return tail, err
}

// start and end cut a text to about size bytes.
func start(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

func end(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-size:], "")
}
