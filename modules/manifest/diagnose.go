package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// Each field costs a run of the loader.
const maxDiagnosed = 3000

var (
	libraryPrefix = regexp.MustCompile(`^validating compose\.yaml:\s*|(?s)^decoding failed.*?\n\n|'services\[[^']*'\s*`)
	unknownKey    = regexp.MustCompile(`additional properties '([^']*)'.* not allowed`)
	anyReference  = regexp.MustCompile(`\$\$|\$\{?(\w+)`)
)

// diagnose finds the lines behind the library's error, which has none and names only one fault,
// by loading each field on its own.
func (c *composing) diagnose(cause error, sources ...*source) {
	before, tried := len(c.faults), 0
	var try func(n *input.Node, value any, wrap func(any) dict, depth int)
	try = func(n *input.Node, value any, wrap func(any) dict, depth int) {
		if tried++; tried > maxDiagnosed || !c.inTime(n) {
			return
		}
		model, err := canonical(wrap(value), nil)
		if err == nil {
			_, err = projectOf(model, nil)
		}
		if err == nil {
			return
		}
		found := len(c.faults)
		if values, isMap := value.(dict); isMap && (depth < 2 || depth == 2 && strings.HasPrefix(n.Field, "services.")) {
			for _, item := range n.Items {
				if inner, kept := values[item.Key]; kept {
					try(item, inner, func(v any) dict { return wrap(dict{item.Key: v}) }, depth+1)
				}
			}
		}
		if len(c.faults) == found {
			c.faults = append(c.faults, c.withUnset(c.faultOf(n, err)))
		}
	}
	for _, s := range sources {
		try(s.root, s.raw, func(v any) dict { model, _ := v.(dict); return model }, 0)
	}
	if len(c.faults) == before {
		c.faults = append(c.faults, c.faultOf(sources[0].root, cause))
	}
}

func (c *composing) faultOf(n *input.Node, err error) errs.Finding {
	message := strings.TrimSpace(libraryPrefix.ReplaceAllString(err.Error(), ""))
	if strings.HasSuffix(message, "false schema") {
		return n.Fault("Compose has no key %q here", n.Key)
	}
	match := unknownKey.FindStringSubmatch(message)
	if match == nil {
		// The library quotes values escaped or in pieces, which masking would miss.
		if names := c.secretsIn(n); len(names) > 0 {
			return n.Fault("is not valid with the value of %s, which is secret and so not shown", strings.Join(names, " or "))
		}
		return n.Fault("%s", strings.TrimPrefix(message, n.Field+" "))
	}
	if unknown := descendant(n, match[1]); unknown != nil {
		n = unknown
	}
	return n.Fault("Compose has no key %q here", match[1])
}

// secretsIn names the secret vars that the node, or any below it, refers to.
func (c *composing) secretsIn(n *input.Node) (names []string) {
	for _, match := range anyReference.FindAllStringSubmatch(n.Text, -1) {
		if v := c.vars[match[1]]; v.Secret && v.Value != "" {
			names = append(names, v.Name)
		}
	}
	if HasReference([]byte(n.Text)) {
		names = append(names, "its ${env:…} or ${file:…}")
	}
	for _, item := range n.Items {
		names = append(names, c.secretsIn(item)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withUnset adds what is most often the cause: a var that counted as empty.
func (c *composing) withUnset(fault errs.Finding) errs.Finding {
	for _, note := range c.notes {
		if strings.HasPrefix(note.Field, fault.Field) && strings.HasPrefix(note.Message, "$") {
			fault.Message += "; " + note.Message
		}
	}
	return fault
}

func descendant(n *input.Node, key string) *input.Node {
	if n.Key == key {
		return n
	}
	for _, item := range n.Items {
		if found := descendant(item, key); found != nil {
			return found
		}
	}
	return nil
}

// locate returns the deepest place that any file has for the keys. A later file wins a tie.
func (c *composing) locate(keys ...string) errs.Finding {
	var best *input.Node
	bestDepth := -1
	var roots []*input.Node
	if written := c.app.written[spec.HookAt(keys...)]; written != nil { // policy also asks for actions
		best = written
	} else {
		for _, s := range slices.Backward(c.sources) {
			roots = append(roots, s.root)
		}
	}
	for _, n := range roots {
		depth := 0
		for ; depth < len(keys) && n.Get(keys[depth]) != nil; depth++ {
			n = n.Get(keys[depth])
		}
		if depth > bestDepth {
			best, bestDepth = n, depth
		}
	}
	found := best.Fault("")
	found.Field = strings.Join(keys, ".")
	return found
}

func (c *composing) faultAt(keys []string, format string, args ...any) {
	found := c.locate(keys...)
	found.Message = fmt.Sprintf(format, args...)
	c.faults = append(c.faults, found)
}
