package build

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"shc/modules/manifest/recipe"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

var (
	stepStart = regexp.MustCompile(`^Step (\d+)/\d+ : `)
	// The builder says each of these in a message of its own.
	chatter = regexp.MustCompile(`^( ---> ([0-9a-f]{12}|Running in \w+|Removed intermediate container \w+|\[Warning\] .*)?|Removing intermediate container \w+|Successfully (built|tagged) \S+)\n$`)
	colour  = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// log shows each instruction as its author wrote it, and not as the engine was given it.
type log struct {
	*steps.LogWriter
	step  *steps.Step
	mask  func(string) string
	lines []recipe.Line
	// at is the instruction that is running, which is zero during one of shc's own.
	at errs.Finding
	// titled says that the line break after a step's title is yet to come.
	titled bool
}

func newLog(ctx context.Context, step *steps.Step, job Job, lines []recipe.Line) *log {
	mask := spec.NewMasker(job.Secrets).Text
	l := &log{LogWriter: step.Log(ctx).Masking(mask), step: step, mask: mask, lines: lines}
	l.print("Building " + job.Service + "\n")
	return l
}

func (l *log) print(text string) { _, _ = io.WriteString(l, text) } // it cannot fail

func (l *log) add(text string) {
	titled, title := l.titled, stepStart.FindStringSubmatch(text)
	switch l.titled = title != nil; {
	case title != nil:
		number, _ := strconv.Atoi(title[1]) // 0 if it is too large
		l.begin(number - 1)
	case titled && text == "\n" || chatter.MatchString(text) || l.at.Line == 0:
	default:
		l.print(colour.ReplaceAllString(text, ""))
	}
}

// begin takes an instruction's place among the lines. The engine adds some of its own at the end.
func (l *log) begin(index int) {
	before := l.at
	if l.at = (errs.Finding{}); index >= 0 && index < len(l.lines) {
		l.at = l.lines[index].At
	}
	if l.at.Line > 0 && l.at != before {
		l.End()
		l.print(l.at.String() + "\n")
		l.step.Report(steps.Progress{Done: int64(index), Total: int64(len(l.lines)), Text: fmt.Sprintf("%.80s", l.mask(l.at.Message))})
	}
}

func (l *log) place() string {
	if l.at.Line == 0 {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", l.at.File, l.at.Line)
}
