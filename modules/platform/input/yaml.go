// Package input reads the YAML and env files that users write, within limits, and keeps each value's line.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

// ReadStart reads enough of a file to tell that it is too large.
func ReadStart(folder fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(folder, name); errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is no regular file, or a link that cannot be followed")
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Text decodes a file: UTF-8, or UTF-16 with a byte order mark.
func Text(name string, content []byte) ([]byte, []errs.Finding) {
	if len(content) > MaxBytes {
		return nil, []errs.Finding{{File: name, Message: fmt.Sprintf("is larger than %d MiB", MaxBytes>>20)}}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	number := 0
	for line := range bytes.Lines(text) {
		if number++; err != nil || !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, []errs.Finding{{File: name, Line: number, Message: "is not UTF-8 text; save the file as UTF-8"}}
		}
	}
	return text, nil
}

// Lines returns text with a line feed at the end of each line, whatever it was saved with.
func Lines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

var lineInError = regexp.MustCompile(`line (\d+)(?:, column \d+)?: `)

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

func syntaxFault(name string, text []byte, err error) errs.Finding {
	fault := errs.Finding{File: name, Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if all := lineInError.FindAllStringSubmatchIndex(fault.Message, -1); all != nil {
		last := all[len(all)-1]
		fault.Line, _ = strconv.Atoi(fault.Message[last[2]:last[3]])
		fault.Message = fault.Message[last[1]:]
	}
	if strings.Contains(fault.Message, "unknown anchor") { // the rest may be a password
		fault.Message = "a value starts with *, and no anchor has that name; quote it"
	}
	// The parser may notice only on the line after.
	lines := strings.Split(string(text), "\n")
	for number := min(fault.Line, len(lines)); number >= max(1, fault.Line-1); number-- {
		if cause := slipIn(lines[number-1]); cause != "" {
			return errs.Finding{File: name, Line: number, Message: cause}
		}
	}
	return fault
}

const noBreakSpace = "has a no-break space, as text copied from a web page may; use a plain one"

// With that space, a mapping's only entry is a line of text, and YAML does not refuse it.
var joinedEntry = regexp.MustCompile(`^[\w.-]+:\x{a0}`)

// slipIn names what is hard to see in a line that YAML refuses.
func slipIn(line string) string {
	if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
		return "is indented with a tab, and YAML takes only spaces"
	}
	return Pasted(line)
}

// Pasted names what copying from a page has left in a line that a parser refuses, or returns "".
func Pasted(line string) string {
	switch indented := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(indented, "\u00a0") || strings.Contains(line, ":\u00a0") || strings.Contains(line, "=\u00a0"):
		return noBreakSpace
	case strings.HasPrefix(indented, "```"):
		return "is a Markdown fence; remove it"
	}
	return ""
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
