package input

import (
	"regexp"
	"strconv"
	"strings"

	"shc/modules/platform/errs"
)

var lineInError = regexp.MustCompile(`line (\d+)(?:, column \d+)?: `)

func syntaxFault(name string, text []byte, err error) errs.Finding {
	fault := errs.Finding{File: name, Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if all := lineInError.FindAllStringSubmatchIndex(fault.Message, -1); all != nil {
		last := all[len(all)-1]
		fault.Line, _ = strconv.Atoi(fault.Message[last[2]:last[3]])
		fault.Message = fault.Message[last[1]:]
	}
	if strings.Contains(fault.Message, "unknown anchor") { // the rest may be a password
		fault.Message = "a value starts with *, and no anchor has that name; quote it"
	}
	// The parser may notice only on the line after.
	lines := strings.Split(string(text), "\n")
	for number := min(fault.Line, len(lines)); number >= max(1, fault.Line-1); number-- {
		if cause := slipIn(lines[number-1]); cause != "" {
			return errs.Finding{File: name, Line: number, Message: cause}
		}
	}
	return fault
}

const noBreakSpace = "has a no-break space, as text copied from a web page may; use a plain one"

// With that space, a mapping's only entry is a line of text, and YAML does not refuse it.
var joinedEntry = regexp.MustCompile(`^[\w.-]+:\x{a0}`)

// slipIn names what is hard to see in a line that YAML refuses.
func slipIn(line string) string {
	if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		return "is indented with a tab, and YAML takes only spaces"
	}
	return Pasted(line)
}

// Pasted names what copying from a page has left in a line that a parser refuses, or returns "".
func Pasted(line string) string {
	switch indented := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(indented, "\u00a0") || strings.Contains(line, ":\u00a0") || strings.Contains(line, "=\u00a0"):
		return noBreakSpace
	case strings.HasPrefix(indented, "```"):
		return "is a Markdown fence; remove it"
	}
	return ""
}
