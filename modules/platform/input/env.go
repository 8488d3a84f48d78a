package input

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/sirupsen/logrus"

	"shc/modules/platform/errs"
)

// Quiet keeps compose-go from logging the names in users' files to the process's own stderr.
var Quiet = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

var (
	statementPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`#.*|(?:export\s+)?([^\s=:]+)[ \t]*[=:][ \t]*("(?s:\\.|[^"\\])*"|'(?s:\\.|[^'\\])*'|.*)|\S.*`)
	})
	referencePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{?(\w+)`) })
)

// Env reads an env file as Compose does. A reference is to a name in known, else to an earlier line.
func Env(name string, content []byte, known map[string]string) (map[string]string, []errs.Finding) {
	Quiet()
	decoded, faults := Text(name, content)
	if faults != nil {
		return nil, faults
	}
	text := string(Lines(decoded))
	values := map[string]string{}
	lookup := func(key string) (string, bool) {
		if value, ok := known[key]; ok {
			return value, true
		}
		value, ok := values[key]
		return value, ok
	}
	// A statement at a time, since each may double the one before, and since the library's errors quote secrets.
	size := 0
	for _, span := range statementPattern().FindAllStringIndex(text, -1) {
		statement := text[span[0]:span[1]]
		if statement[0] == '#' {
			continue
		}
		fault := func(message string) (map[string]string, []errs.Finding) {
			return nil, []errs.Finding{{File: name, Line: 1 + strings.Count(text[:span[0]], "\n"), Message: message}}
		}
		if crowded := Crowded(statement); crowded != "" {
			return fault(crowded)
		}
		if size += Expansion(statement, lookup); size > maxText {
			return fault(fmt.Sprintf("with its references filled in, the file passes %d MiB", maxText>>20))
		}
		parsed, err := dotenv.UnmarshalWithLookup(statement+"\n", lookup)
		if _, nameless := parsed[""]; err != nil || nameless {
			return fault("is not NAME=VALUE, or has an open quote or a bad ${…}; put a literal value in single quotes")
		}
		maps.Copy(values, parsed)
	}
	return values, nil
}

// Crowded describes a line with so many references that compose-go, whose time grows with their square, would stall.
func Crowded(text string) (fault string) {
	const most = 200
	for line := range strings.Lines(text) {
		if strings.Count(line, "${") > most {
			return fmt.Sprintf("has more than %d references to vars on one line", most)
		}
	}
	return ""
}

// Expansion bounds the work of filling in the references in text.
func Expansion(text string, lookup func(string) (string, bool)) int {
	if !strings.Contains(text, "$") {
		return len(text)
	}
	references := referencePattern().FindAllStringSubmatch(text, -1)
	size := len(text) + len(text)*len(references)/64 // the library scans the rest of the text again for each
	for _, reference := range references {
		value, _ := lookup(reference[1])
		size += len(value)
	}
	return size
}
