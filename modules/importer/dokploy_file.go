package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// The library's time grows with the square of a table's keys, and each mended backslash costs another reading.
const maxEntries, maxMended = 3000, 50

var (
	noMounts = regexp.MustCompile(`(?m)^[ \t]*mounts[ \t]*=[ \t]*\[[ \t]*\]`)
	envLine  = regexp.MustCompile(`(?s)^\s*(?:export\s+)?([\w.-]+)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?))(?:[ \t]+#.*)?\s*$`)
)

// blueprint is a template.toml. Real ones give several of its keys in more than one type.
type blueprint struct {
	Variables map[string]any
	Config    struct{ Env, Domains, Mounts any }
}

type domain struct{ service, host, port, path string }

func (b blueprint) domains() (domains []domain) {
	for _, table := range tablesOf(b.Config.Domains) {
		text := func(key string) string {
			if table[key] == nil {
				return ""
			}
			return fmt.Sprint(table[key])
		}
		domains = append(domains, domain{text("serviceName"), text("host"), text("port"), text("path")})
	}
	return domains
}

// settings has each key of the .env once, with its last value. An env that is written after [[config.domains]] lands
// in a domain, though it is meant for config.
func (b blueprint) settings() (settings []setting) {
	var all []setting
	for _, table := range tablesOf(b.Config.Domains) {
		all = append(all, dokployEnv(table["env"])...)
	}
	places := map[string]int{}
	for _, s := range append(all, dokployEnv(b.Config.Env)...) {
		if at, given := places[s.key]; given {
			settings[at] = s
		} else {
			places[s.key], settings = len(settings), append(settings, s)
		}
	}
	return settings
}

// readBlueprint forgives two slips that published templates have: mounts = [] before [[config.mounts]],
// and a backslash that escapes nothing.
func readBlueprint(d *draft) (b blueprint) {
	text := d.read(d.template.Path)
	if len(d.faults) == 0 && len(bytes.TrimSpace(text)) == 0 { // the app would install, with no passwords
		d.faults = append(d.faults, errs.Finding{File: dokployFile, Line: 1, Message: "is empty"})
	}
	if at := bytes.Index(text, []byte("[[config.mounts]]")); at >= 0 {
		text = slices.Concat(noMounts.ReplaceAll(text[:at], nil), text[at:])
	}
	entries := bytes.Count(text, []byte("=")) + bytes.Count(text, []byte("["))
	within(entries, maxEntries, "equals signs and brackets")
	err := toml.Unmarshal(text, &b)
	for mended := 0; err != nil; mended++ {
		fault := errs.Finding{File: dokployFile, Message: "is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		var column int
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, column = placed.Position()
		}
		start, line := lineAt(text, fault.Line)
		at := bytes.LastIndexByte(line[:min(column, len(line))], '\\')
		if at < 0 || mended == maxMended || mended*entries > 3*maxEntries || !strings.Contains(fault.Message, "escape") {
			fault.Message = cmp.Or(input.Pasted(string(line)), fault.Message)
			d.faults = append(d.faults, fault)
			break
		}
		text, b = slices.Insert(text, start+at, '\\'), blueprint{}
		err = toml.Unmarshal(text, &b)
	}
	return b
}

func lineAt(text []byte, number int) (start int, line []byte) {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return start, line
		}
		start += len(line)
	}
	return start, nil
}

// tablesOf takes one table, or an array of them.
func tablesOf(value any) (tables []map[string]any) {
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	for _, item := range items {
		if table, ok := item.(map[string]any); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

// dokployEnv reads a table, or an array of lines or of tables, as the .env that Dokploy makes of it.
func dokployEnv(env any) (settings []setting) {
	var lines []string
	items, _ := env.([]any)
	for _, item := range items {
		if line, ok := item.(string); ok {
			lines = append(lines, line)
		}
	}
	for _, table := range tablesOf(env) {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			lines = append(lines, fmt.Sprint(key, "=", table[key]))
		}
	}
	for _, line := range lines {
		if match := envLine.FindStringSubmatch(line); match != nil {
			settings = append(settings, setting{key: match[1], value: strings.ReplaceAll(match[2], `\n`, "\n") + match[3] + match[4]})
		}
	}
	return settings
}
