package console

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"shc/modules/wire"
)

// How many of each container's past lines are shown, and how many are searched.
const shownLines, searchedLines = 300, 20000

// A longer line is cut, since a browser lays out all of it.
const maxLineBytes = 16 << 10

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`) })

// withoutEscapes drops the colours and cursor moves that programs write for terminals.
func withoutEscapes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return escapes().ReplaceAllString(text, "")
}

func followLogs(v *visit) (*page, error) {
	query, search := wire.LogQuery{Service: v.Value("service"), Follow: true, Tail: shownLines}, strings.ToLower(v.Value("search"))
	if search != "" {
		query.Tail = searchedLines
	}
	return v.stream(func(ctx context.Context, events events) error {
		return v.api.Logs(ctx, v.name(), query, func(line wire.LogLine) error {
			if line.Text = withoutEscapes(line.Text); !strings.Contains(strings.ToLower(line.Text), search) {
				return nil
			}
			if more := len(line.Text) - maxLineBytes; more > 0 {
				line.Text = strings.ToValidUTF8(line.Text[:maxLineBytes], "") + " … and " + strconv.Itoa(more) + " more bytes"
			}
			return events.send("line", line)
		})
	})
}
