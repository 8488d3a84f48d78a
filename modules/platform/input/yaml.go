// Package input reads the YAML and env files that users write, within limits, and keeps each value's line.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"shc/modules/platform/errs"
)

// The limits of one file. Nodes and text are counted with aliases expanded.
const (
	MaxBytes  = 1 << 20
	MaxValues = 100_000
	maxText   = 8 << 20
	maxDepth  = 40
)

// Kind is the shape of a Node.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a YAML value with aliases and merge keys resolved. A nil Node is an absent one.
type Node struct {
	Kind     Kind
	Tag      string
	anchored bool
	// Text is a scalar as it was typed: 1.10 and 010 stay as they are.
	Text  string
	Items []*Node
	// Key is the node's name in its mapping, and Field the whole path to it.
	Key, Field string
	File       string
	Line       int
	// size is set on a file's root.
	size int
}

// Size is the number of values in the file whose root this is. It is over MaxValues if the file passed any limit.
func (n *Node) Size() int { return n.size }

var standardTag = regexp.MustCompile(`^!!(str|int|float|bool|timestamp|binary|merge)$`)

// SwallowedFault quotes nothing, since such a value is most often a password.
const SwallowedFault = "starts with ! or &, which YAML would drop; quote it"

// Swallowed reports whether YAML took a single value's first word for a tag, or all of it for an anchor.
func (n *Node) Swallowed() bool {
	return n.Kind == Scalar && !standardTag.MatchString(n.Tag) || n.Kind == Null && n.anchored && n.Text == ""
}

// Get returns a mapping's entry.
func (n *Node) Get(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	if at := slices.IndexFunc(n.Items, func(item *Node) bool { return item.Key == key }); at >= 0 {
		return n.Items[at]
	}
	return nil
}

// Under makes a file's root the value of a key, and returns the new root.
func (n *Node) Under(key string) *Node {
	var rename func(*Node)
	rename = func(inner *Node) {
		inner.Field = strings.TrimSuffix(key+"."+inner.Field, ".")
		for _, item := range inner.Items {
			rename(item)
		}
	}
	rename(n)
	n.Key = key
	return &Node{Kind: Map, Items: []*Node{n}, File: n.File, Line: n.Line, size: n.size}
}

// Fault describes what is wrong with the node.
func (n *Node) Fault(format string, args ...any) errs.Finding {
	if n == nil {
		n = &Node{}
	}
	return errs.Finding{File: n.File, Line: n.Line, Field: n.Field, Message: fmt.Sprintf(format, args...)}
}

// YAML parses a file of one document. An empty one is Null.
func YAML(name string, content []byte) (*Node, []errs.Finding) {
	return new(expansion).parse(name, content)
}

// SplicedYAML also lets << take a list, as PHP's parser does. The mapping becomes that list, with its own entries as KEY=VALUE.
func SplicedYAML(name string, content []byte) (*Node, []errs.Finding) {
	return (&expansion{splices: true}).parse(name, content)
}

func (e *expansion) parse(name string, content []byte) (*Node, []errs.Finding) {
	text, faults := Text(name, content)
	if faults != nil {
		return nil, faults
	}
	root := &Node{File: name, Line: 1}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if root.size = e.nodes; e.over {
				root.size = MaxValues + 1
			}
			return root, e.faults
		case err != nil:
			return nil, []errs.Finding{syntaxFault(name, text, err)}
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root.Kind != Null:
			return nil, []errs.Finding{{File: name, Line: document.Line, Message: "a second document starts here; keep one a file"}}
		default:
			e.fill(root, document.Content[0], 0)
		}
	}
}

type expansion struct {
	nodes, text   int
	faults        []errs.Finding
	over, splices bool
}

func (e *expansion) fill(n *Node, from *yaml.Node, depth int) {
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	e.nodes, e.text = e.nodes+1, e.text+len(from.Value)+len(n.Field)
	if !e.over && (e.nodes > MaxValues || e.text > maxText || depth > maxDepth) {
		e.over, e.faults = true, append(e.faults, errs.Finding{File: n.File, Line: n.Line, Message: fmt.Sprintf(
			"with its aliases expanded, the file passes %d values, %d MiB or %d levels", MaxValues, maxText>>20, maxDepth)})
	}
	switch n.Tag, n.anchored, n.Text = from.ShortTag(), from.Anchor != "", from.Value; {
	case e.over || n.Tag == "!!null":
	case from.Kind == yaml.ScalarNode:
		if n.Kind = Scalar; from.Style == 0 && from.Line > n.Line && joinedEntry.MatchString(from.Value) {
			e.faults = append(e.faults, errs.Finding{File: n.File, Line: from.Line, Field: n.Field, Message: noBreakSpace})
		}
	case from.Kind == yaml.SequenceNode:
		n.Kind = List
		for i, item := range from.Content {
			child := &Node{Field: fmt.Sprintf("%s[%d]", n.Field, i), File: n.File, Line: item.Line}
			e.fill(child, item, depth+1)
			n.Items = append(n.Items, child)
		}
	default:
		e.fillMap(n, from, depth)
	}
}

func (e *expansion) fillMap(n *Node, from *yaml.Node, depth int) {
	n.Kind = Map
	lines := map[string]int{}
	var merged []*yaml.Node
	for pair := range slices.Chunk(from.Content, 2) {
		key := pair[0]
		child := &Node{Key: key.Value, Field: strings.TrimPrefix(n.Field+"."+key.Value, "."), File: n.File, Line: key.Line}
		switch first, twice := lines[key.Value]; {
		case key.ShortTag() == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, pair[1])
		case key.Kind != yaml.ScalarNode:
			e.faults = append(e.faults, child.Fault("a key must be plain text; quote a value that starts with {"))
		case twice:
			e.faults = append(e.faults, child.Fault("is given twice, first on line %d", first))
		default:
			e.fill(child, pair[1], depth+1)
			lines[key.Value], n.Items = key.Line, append(n.Items, child)
		}
	}
	for _, source := range merged {
		other := &Node{Field: n.Field, File: n.File, Line: source.Line}
		if e.fill(other, source, depth+1); other.Kind == List && e.splices {
			n.splice(other.Items)
			continue
		} else if other.Kind != Map && !e.over {
			e.faults = append(e.faults, other.Fault("<< takes a mapping"))
		}
		for _, item := range other.Items {
			if _, given := lines[item.Key]; !given {
				lines[item.Key], n.Items = item.Line, append(n.Items, item)
			}
		}
	}
}

func (n *Node) splice(first []*Node) {
	for _, item := range n.Items {
		if item.Key != "" && item.Kind == Null {
			item.Text = item.Key
		} else if item.Key != "" {
			item.Text = item.Key + "=" + item.Text
		}
		item.Kind, item.Tag, item.Key = Scalar, "!!str", ""
	}
	n.Kind, n.Items = List, slices.Concat(first, n.Items)
}
