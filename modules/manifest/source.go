package manifest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/input"
)

// dict is compose-go's untyped form of a model.
type dict = map[string]any

// For all of a stack's compose files together.
const (
	maxInterpolated = 16 << 20
	maxRangedPorts  = 4096
)

var (
	plainReference = regexp.MustCompile(`\$\$|\$(\w+)|\$\{(\w+)\}`)
	portRange      = regexp.MustCompile(`(\d+)-(\d+)`)
)

// source is one compose file: interpolated, checked against the schema and in canonical form.
type source struct {
	root *input.Node
	// dir is where its relative paths start.
	dir   string
	raw   dict
	model dict
	// resets are the keys that !reset and !override take out of what the file is laid over.
	resets [][]string
}

// forgetDefaults keeps the library's required: true from being laid over an earlier file's false.
func (s *source) forgetDefaults() {
	for name := range section(s.raw, "services") {
		written := section(section(section(s.raw, "services"), name), "depends_on")
		for other := range written {
			if section(written, other)["required"] == nil {
				remove(s.model, []string{"services", name, "depends_on", other, "required"})
			}
		}
	}
}

// interpolation turns nodes into compose-go's values, filling in each ${…} once.
type interpolation struct {
	*composing
	env    map[string]string
	resets [][]string
}

func (i *interpolation) value(n *input.Node, keys []string) any {
	if n.Swallowed() && n.Tag != "!override" && holdsText(keys) {
		i.fault(n, input.SwallowedFault)
	}
	switch n.Kind {
	case input.Map:
		values := dict{}
		for _, item := range n.Items {
			at := slices.Concat(keys, []string{item.Key})
			if item.Tag == "!reset" || item.Tag == "!override" {
				i.resets = append(i.resets, at)
			}
			// A service or a field whose lines are all commented out says nothing, except that a null command is the image's.
			blank := item.Kind == input.Null && at[0] == "services" && item.Key != "command" && item.Key != "entrypoint"
			switch {
			case item.Tag == "!reset" || blank && len(at) == 3:
			case strings.HasPrefix(item.Key, "x-") && (len(at) == 1 || len(at) == 3): // anchors, and other tools' settings
			case blank && len(at) == 2:
				values[item.Key] = dict{}
			default:
				values[item.Key] = i.value(item, at)
			}
		}
		return values
	case input.List:
		values := make([]any, len(n.Items))
		for at, item := range n.Items {
			values[at] = i.value(item, keys)
		}
		return values
	case input.Scalar:
		return i.scalar(n, keys)
	default:
		return nil
	}
}

func (i *interpolation) scalar(n *input.Node, keys []string) any {
	if value := i.typed(n, keys); value != nil {
		return value
	}
	text := i.substitute(n)
	if len(keys) > 2 && keys[2] == "volumes" && strings.HasPrefix(n.Text, "$") && strings.HasPrefix(text, "/") {
		if first := plainReference.FindStringSubmatch(n.Text); first != nil && strings.HasPrefix(n.Text, first[0]+"/") && i.env[first[1]+first[2]] == "" {
			i.fault(n, "%s is not set, which would make this a path at the top of the node", first[0])
		}
	}
	if len(keys) > 2 && (keys[2] == "ports" || keys[2] == "expose") && !i.affordPorts(n, text) {
		return "1"
	}
	return text
}

func (i *interpolation) substitute(n *input.Node) string {
	written, lookup := i.withReferences(n)
	if i.interpolated += input.Expansion(written, lookup); i.interpolated > maxInterpolated {
		i.tooLarge(n, "with their vars filled in, the compose files pass %d MiB", maxInterpolated>>20)
		return ""
	}
	if !strings.Contains(written, "$") {
		return written
	}
	if fault := input.Crowded(written); fault != "" {
		i.tooLarge(n, "%s", fault)
		return ""
	}
	for _, match := range plainReference.FindAllStringSubmatch(written, -1) {
		if _, set := lookup(match[1] + match[2]); !set && match[0] != "$$" && varName.MatchString(match[1]+match[2]) {
			i.note(n.Field, match[0]+" is not set, and counts as empty")
		}
	}
	text, err := template.SubstituteWithOptions(written, lookup, template.WithoutLogging)
	if missing, ok := errors.AsType[*template.MissingRequiredError](err); ok {
		reason := "set it with --var"
		if missing.Reason != "" {
			reason = strconv.Quote(missing.Reason)
		}
		i.fault(n, "the var %s is required: %s", missing.Variable, reason)
	} else if err != nil {
		i.fault(n, "has a ${…} that is not ${NAME}, ${NAME:-DEFAULT} or the like; write $$ for a dollar sign")
	}
	return text
}

// withReferences makes a var of each ${env:…} and ${file:…}, so that no value is interpolated again.
func (i *interpolation) withReferences(n *input.Node) (written string, lookup func(string) (string, bool)) {
	referred := map[string]string{}
	lookup = func(name string) (string, bool) {
		if value, ok := referred[name]; ok {
			return value, true
		}
		value, ok := i.env[name]
		return value, ok
	}
	if !strings.Contains(n.Text, "${") {
		return n.Text, lookup
	}
	written, faults := i.refs.replace(n.Text, path.Dir(n.File), func(value string) string {
		name := "shc_reference_" + strconv.Itoa(len(referred))
		referred[name] = value
		return "${" + name + "}"
	})
	for _, fault := range faults {
		if i.pass(n.Fault("%s", fault)) && written == "" {
			written = Unknown
		}
	}
	return written, lookup
}

// affordPorts comes first because the library makes an entry for every port of a range.
func (i *interpolation) affordPorts(n *input.Node, text string) bool {
	if match := portRange.FindStringSubmatch(text); match != nil {
		first, _ := parsePort(match[1])
		last, _ := parsePort(match[2])
		if i.rangedPorts += max(0, int(last)-int(first)); i.rangedPorts > maxRangedPorts {
			i.tooLarge(n, "the port ranges hold more than %d ports; use network_mode: host for so many", maxRangedPorts)
			return false
		}
	}
	return true
}

// The stages of compose-go's loader. Neither reads the disk or the environment, or interpolates again.
func composeOptions(checking bool) func(*loader.Options) {
	return func(o *loader.Options) {
		o.SetProjectName("stack", true)
		o.SkipInclude, o.SkipExtends, o.SkipResolveEnvironment, o.SkipResolveLabels, o.ResolvePaths = true, true, true, true, false
		o.SkipConsistencyCheck = true // it takes exponential time over depends_on
		o.SkipValidation, o.SkipInterpolation, o.SkipNormalization, o.SkipDefaultValues = !checking, !checking, checking, checking
		o.Profiles = []string{"*"}
		o.Interpolate.Substitute = func(text string, _ template.Mapping) (string, error) { return text, nil } // leaving only its casts
	}
}

func detailsOf(model dict, env map[string]string) types.ConfigDetails {
	env = maps.Clone(env) // the library writes to it
	if env == nil {
		env = map[string]string{}
	}
	return types.ConfigDetails{WorkingDir: "/", Environment: env, ConfigFiles: []types.ConfigFile{{Filename: "compose.yaml", Config: model}}}
}

// The library asserts types before its schema has checked them.
func unpanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("has a value of the wrong type (%v)", cause)
	}
}

func canonical(raw dict, env map[string]string) (model dict, err error) {
	defer unpanic(&err)
	return loader.LoadModelWithContext(context.Background(), detailsOf(raw, env), composeOptions(true))
}

func projectOf(model dict, env map[string]string) (project *types.Project, err error) {
	defer unpanic(&err)
	return loader.LoadWithContext(context.Background(), detailsOf(model, env), composeOptions(false))
}

// Warm compiles the compose schema, which the first install would otherwise wait for.
func Warm() { _, _ = canonical(dict{"services": dict{}}, nil) }
