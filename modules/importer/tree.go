package importer

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"shc/modules/platform/input"
)

func scalar(text string) *input.Node {
	return &input.Node{Kind: input.Scalar, Tag: "!!str", Text: text}
}

func listOf(texts ...string) *input.Node {
	list := &input.Node{Kind: input.List}
	for _, text := range texts {
		list.Items = append(list.Items, scalar(text))
	}
	return list
}

// under returns a mapping of the one key.
func under(key string, value *input.Node) *input.Node {
	mapping := &input.Node{Kind: input.Map}
	set(mapping, key, value)
	return mapping
}

func set(mapping *input.Node, key string, value *input.Node) {
	drop(mapping, func(other string) bool { return other == key })
	value.Key, mapping.Items = key, append(mapping.Items, value)
}

func drop(mapping *input.Node, unwanted func(key string) bool) {
	mapping.Items = slices.DeleteFunc(mapping.Items, func(item *input.Node) bool { return unwanted(item.Key) })
}

func textOf(n *input.Node) string {
	if n == nil || n.Kind != input.Scalar {
		return ""
	}
	return n.Text
}

func setText(n *input.Node, text string) {
	if n.Text != text {
		n.Text, n.Tag = text, "!!str"
	}
}

func isTrue(n *input.Node) bool { return strings.EqualFold(textOf(n), "true") }

// itemsOf takes a single value for a list of one.
func itemsOf(n *input.Node) []*input.Node {
	if n == nil {
		return nil
	} else if n.Kind == input.Scalar {
		return []*input.Node{n}
	}
	return n.Items
}

// scalars yields every single value at or below the node.
func scalars(n *input.Node) iter.Seq[*input.Node] {
	return func(yield func(*input.Node) bool) { eachScalar(n, yield) }
}

func eachScalar(n *input.Node, yield func(*input.Node) bool) bool {
	if n != nil && n.Kind == input.Scalar {
		return yield(n)
	}
	return !slices.ContainsFunc(itemsOf(n), func(item *input.Node) bool { return !eachScalar(item, yield) })
}

// setting is an entry of an environment, which may be a list or a mapping.
type setting struct {
	key, value string
	// bare says that it has no value, not even an empty one.
	bare bool
}

func settingsOf(environment *input.Node) (settings []setting) {
	for _, item := range itemsOf(environment) {
		if environment.Kind == input.Map {
			settings = append(settings, setting{item.Key, textOf(item), item.Kind == input.Null})
		} else {
			key, value, valued := strings.Cut(textOf(item), "=")
			settings = append(settings, setting{key, value, !valued})
		}
	}
	return settings
}

// sourceOf returns the node that a mount's source starts, in the short or the long form.
func sourceOf(mount *input.Node) *input.Node { return cmp.Or(mount.Get("source"), mount) }

// encoded keeps numbers as they were typed.
func encoded(n *input.Node) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case input.Null:
		out.Value = "null"
	case input.List:
		out = &yaml.Node{Kind: yaml.SequenceNode}
	case input.Map:
		out = &yaml.Node{Kind: yaml.MappingNode}
	case input.Scalar:
		if n.Tag != "!!int" && n.Tag != "!!float" && n.Tag != "!!bool" {
			out.SetString(n.Text)
		}
	}
	for _, item := range n.Items {
		if n.Kind == input.Map {
			out.Content = append(out.Content, encoded(scalar(item.Key)))
		}
		out.Content = append(out.Content, encoded(item))
	}
	return out
}
