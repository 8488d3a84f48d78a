package manifest

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// reader decodes shc's own files strictly, and gathers every fault.
type reader struct {
	faults []errs.Finding
	// bytes and values add up the files that have been parsed.
	bytes, values int
	overLimit     bool
}

// fields says what to do with each key that a mapping may have.
type fields map[string]func(*input.Node)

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
		if read := known[item.Key]; read != nil {
			read(item)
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

func (r *reader) text(into *string) func(*input.Node) {
	return func(n *input.Node) {
		if n.Kind == input.Scalar {
			*into = n.Text
		} else if n.Kind != input.Null {
			r.fault(n, "must be a single value; quote one that starts with [ or {")
		}
	}
}

func (r *reader) texts(into *[]string) func(*input.Node) {
	return func(n *input.Node) {
		for _, item := range list(n) {
			*into = append(*into, "")
			r.text(&(*into)[len(*into)-1])(item)
		}
	}
}

// parsed reads a value with parse, whose failure means that it is not what want says.
func parsed[V any](r *reader, into *V, want string, parse func(string) (V, bool)) func(*input.Node) {
	return func(n *input.Node) {
		var ok bool
		if *into, ok = parse(n.Text); !ok {
			r.fault(n, "must be %s", want)
		}
	}
}

func (r *reader) flag(into *bool) func(*input.Node) { return parsed(r, into, wantBool, parseBool) }

func (r *reader) duration(into *time.Duration) func(*input.Node) {
	return parsed(r, into, wantDuration, parseDuration)
}

const (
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
