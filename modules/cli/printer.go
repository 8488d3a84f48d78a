package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
	"shc/modules/platform/yamlout"
)

const (
	formatTable = "table"
	formatJSON  = "json"
	formatYAML  = "yaml"
)

// printer writes data to standard output as --format and --transform ask.
type printer struct {
	screen.Screen
	format, expression string
	transform          *gojq.Code
	// streaming keeps each JSON value on one line.
	streaming bool
	documents int
}

func (p *printer) prepare() error {
	if p.format != formatTable && p.format != formatJSON && p.format != formatYAML {
		return errs.BadRequest.Newf("--format %q is not table, json or yaml", p.format)
	}
	if p.expression == "" {
		return nil
	}
	query, err := gojq.Parse(p.expression)
	if err == nil {
		p.transform, err = gojq.Compile(query)
	}
	if err != nil {
		return errs.BadRequest.Newf("--transform is not a jq expression: %v", err)
	}
	return nil
}

func (p *printer) forPeople() bool { return p.format == formatTable && p.transform == nil }

// print writes value for programs, or lines for people.
func (p *printer) print(value any, lines ...screen.Line) error {
	switch {
	case p.forPeople():
		return p.Print(lines...)
	case p.transform != nil:
		return p.printTransformed(value)
	}
	return p.encode(value)
}

func (p *printer) printTransformed(value any) error {
	input, err := untyped(value)
	for results := p.transform.Run(input); err == nil; {
		result, more := results.Next()
		if !more {
			break
		}
		switch result := result.(type) {
		case error:
			if halt, ok := errors.AsType[*gojq.HaltError](result); ok && halt.Value() == nil {
				return nil
			}
			return errs.BadRequest.Newf("--transform failed: %v", result).Hint("the command itself has run; --format json shows what the expression is given")
		case string:
			err = p.Verbatim(result + "\n")
		default:
			encoded, _ := gojq.Marshal(result) // it takes all that gojq makes, NaN too
			err = p.encode(json.RawMessage(encoded))
		}
	}
	return err
}

// untyped returns value as the maps and slices that gojq works on.
func untyped(value any) (plain any, err error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err = decoder.Decode(&plain)
	return plain, err
}

func (p *printer) encode(value any) error {
	if p.format != formatYAML {
		return writeJSON(p.Screen, value, !p.streaming)
	}
	document, err := yamlout.Marshal(value)
	if err != nil {
		return err
	}
	if p.documents++; p.documents > 1 {
		document = append([]byte("---\n"), document...)
	}
	return p.Verbatim(string(document))
}

// writeJSON also escapes the control characters that JSON allows and terminals obey.
func writeJSON(to screen.Screen, value any, indent bool) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if indent {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r != '\n' && screen.Unsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return to.Verbatim(safe.String())
}
