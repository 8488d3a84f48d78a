package manifest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// reader decodes shc's own files strictly, and gathers every fault.
type reader struct {
	faults []errs.Finding
	// bytes and values add up the files that have been parsed.
	bytes, values int
	overLimit     bool
}

// field reads one key's value, and describes it to editors.
type field struct {
	read   func(*input.Node)
	schema func() *schema
}

// fields has each key that a mapping may have.
type fields map[string]field

func (r *reader) fault(n *input.Node, format string, args ...any) {
	r.faults = append(r.faults, n.Fault(format, args...))
}

// entries returns the items of a mapping.
func (r *reader) entries(n *input.Node) []*input.Node {
	if n.Kind != input.Map && n.Kind != input.Null {
		r.fault(n, "must be a mapping")
		return nil
	}
	return n.Items
}

func (r *reader) mapping(n *input.Node, known fields) {
	for _, item := range r.entries(n) {
		if f, found := known[item.Key]; found {
			f.read(item)
		} else if !strings.HasPrefix(item.Key, "x-") { // a place for anchors
			r.fault(item, "is not a known key; the keys here are %s", listed(known))
		}
	}
}

func listed[V any](names map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

// list takes a single value for a list of one.
func list(n *input.Node) []*input.Node {
	if n.Kind == input.List || n.Kind == input.Null {
		return n.Items
	}
	return []*input.Node{n}
}

func (r *reader) object(known fields) field {
	return field{func(n *input.Node) { r.mapping(n, known) }, known.schema}
}

// named reads a mapping whose keys the author chooses. item describes each value.
func (r *reader) named(item func() *schema, read func(*input.Node)) field {
	return field{
		read: func(n *input.Node) {
			for _, entry := range r.entries(n) {
				read(entry)
			}
		},
		schema: func() *schema { return &schema{Type: []string{"object", "null"}, Others: item()} },
	}
}

func (r *reader) text(into *string) field {
	return field{schema: scalar, read: func(n *input.Node) {
		switch {
		case n.Swallowed():
			r.fault(n, input.SwallowedFault)
		case n.Kind == input.Scalar:
			*into = n.Text
		case n.Kind != input.Null:
			r.fault(n, "must be a single value; quote one that starts with [ or {")
		}
	}}
}

func (r *reader) texts(into *[]string) field {
	return field{schema: oneOrMany(scalar), read: func(n *input.Node) {
		for _, item := range list(n) {
			*into = append(*into, "")
			r.text(&(*into)[len(*into)-1]).read(item)
		}
	}}
}

// node keeps a single value with its line, for one that is judged later.
func (r *reader) node(into **input.Node) field {
	return field{schema: scalar, read: func(n *input.Node) {
		if r.text(new(string)).read(n); n.Kind == input.Scalar {
			*into = n
		}
	}}
}

// parsed reads a value with parse, whose failure means that it is not what want says.
func parsed[V any](r *reader, into *V, want string, parse func(string) (V, bool)) field {
	return field{schema: scalar, read: func(n *input.Node) {
		if value, ok := parse(n.Text); ok && (n.Kind == input.Scalar || n.Kind == input.Null) {
			*into = value
		} else {
			r.fault(n, "must be %s", want)
		}
	}}
}

func (r *reader) flag(into *bool) field {
	return parsed(r, into, wantBool, parseBool).shaped(schema{Type: []string{"boolean"}})
}

func (r *reader) duration(into *time.Duration) field {
	return parsed(r, into, wantDuration, parseDuration)
}

func (r *reader) oneOf(into *string, choices ...string) field {
	chosen := func(text string) (string, bool) { return text, slices.Contains(choices, text) }
	return parsed(r, into, "one of "+strings.Join(choices, ", "), chosen).shaped(schema{Enum: choices})
}

func (r *reader) name(into *string) field {
	return parsed(r, into, wantName, func(text string) (string, bool) { return text, spec.CheckName("", text) == nil })
}

func (r *reader) prose(into *string, most int) field {
	return parsed(r, into, fmt.Sprintf("text of at most %d bytes", most), func(text string) (string, bool) {
		return text, len(text) <= most && CheckValue(text) == ""
	})
}

func (r *reader) tags(into *[]string) field {
	words := r.texts(into)
	return field{schema: words.schema, read: func(n *input.Node) {
		if words.read(n); len(*into) > spec.MaxTags || slices.ContainsFunc(*into, func(tag string) bool { return !spec.IsTag(tag) }) {
			*into = nil
			r.fault(n, "must be a list of up to %d tags, each of 1 to 60 bytes with no comma", spec.MaxTags)
		}
	}}
}

func (r *reader) urlPath(into *string) field {
	return parsed(r, into, "a path that starts with /", func(text string) (string, bool) {
		return text, strings.HasPrefix(text, "/") && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' })
	})
}

var keyName = spec.MustForm(`^[A-Za-z0-9][A-Za-z0-9_-]*$`, 63)

// claim gives a name to the first that asks for it, and reports whether that is n.
func (r *reader) claim(taken map[string]*input.Node, name string, n *input.Node) bool {
	switch first := taken[name]; {
	case !keyName.MatchString(name):
		r.fault(n, "%.80q is not a name of up to 63 letters, digits, dashes and underscores", name)
	case first != nil:
		r.fault(n, "%s is also declared at %s:%d", name, first.File, first.Line)
	default:
		taken[name] = n
		return true
	}
	return false
}

// require reports the keys that a mapping lacks.
func (r *reader) require(n *input.Node, keys ...string) bool {
	lacks := slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) == nil || n.Get(key).Kind == input.Null })
	if lacks {
		r.fault(n, "needs %s", strings.Join(keys, " and "))
	}
	return !lacks
}

const (
	wantName     = "1 to 40 lower-case letters, digits and dashes, with a letter first and no dash last"
	wantBool     = "true or false"
	wantDuration = "a duration such as 90s or 5m"
	wantSize     = "a size such as 512MiB"
	wantPort     = "a port from 1 to 65535"
)

func parseBool(text string) (value, ok bool) {
	text = strings.ToLower(text)
	value = slices.Contains([]string{"true", "yes", "on", "1"}, text)
	return value, value || slices.Contains([]string{"false", "no", "off", "0"}, text)
}

func parseDuration(text string) (time.Duration, bool) {
	duration, err := time.ParseDuration(text)
	return duration, err == nil && duration >= 0
}

func parseSize(text string) (int64, bool) {
	size, err := units.RAMInBytes(text)
	return size, err == nil && size >= 0 && size < math.MaxInt64/2
}

func parsePort(text string) (uint16, bool) {
	port, err := strconv.ParseUint(text, 10, 16)
	return uint16(port), err == nil && port > 0
}
