// Package vars reads --var and --var-file. Values are literal, and no error quotes one: it may be a secret.
package vars

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// Read merges the files in order, then the NAME=VALUE pairs. It reports every fault at once.
func Read(files, pairs []string) (map[string]string, error) {
	merged := map[string]string{}
	var faults []errs.Finding
	for _, path := range files {
		f := readFile(path)
		maps.Copy(merged, f.values)
		faults = append(faults, f.faults...)
	}
	for i, pair := range pairs {
		switch name, value, found := strings.Cut(pair, "="); {
		case !found || name == "":
			faults = append(faults, errs.Finding{Field: fmt.Sprintf("--var number %d", i+1), Message: "is not NAME=VALUE"})
		case !utf8.ValidString(pair):
			faults = append(faults, errs.Finding{Field: "--var " + name, Message: "is not UTF-8 text; encode binary values, as base64 for one"})
		default:
			merged[name] = value
		}
	}
	if len(faults) > 0 {
		return nil, errs.InvalidVars.Newf("cannot read the vars").With(faults...)
	}
	return merged, nil
}

type file struct {
	path   string
	values map[string]string
	lines  map[string]int
	faults []errs.Finding
}

func readFile(path string) *file {
	f := &file{path: path, values: map[string]string{}, lines: map[string]int{}}
	content, err := os.ReadFile(path)
	var text []byte
	text, f.faults = input.Text(path, content)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case err != nil:
		f.fault(0, "", strings.TrimPrefix(err.Error(), "open "+path+": "))
	case f.faults != nil:
	case extension == ".yaml" || extension == ".yml":
		f.readYAML(text)
	case extension == ".json":
		f.readJSON(text)
	default:
		f.readDotenv(string(text))
	}
	return f
}

func (f *file) fault(line int, name, message string) {
	f.faults = append(f.faults, errs.Finding{File: f.path, Line: line, Field: name, Message: message})
}

func (f *file) set(line int, name, value string) {
	if first, again := f.lines[name]; again {
		f.fault(line, name, fmt.Sprintf("is given twice, first on line %d", first))
		return
	}
	f.values[name], f.lines[name] = value, line
}

const (
	notMapping = "must be one mapping of names to values"
	notScalar  = "must be text, a number or a boolean; quote it to pass it as text"
)
