package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/schema"
	"github.com/compose-spec/compose-go/v2/types"
)

// Verdict is what becomes of a field.
type Verdict string

// The verdicts. A field that Compose's schema has and the table lacks has none.
const (
	Taken     Verdict = "taken"
	Rewritten Verdict = "rewritten"
	NoEffect  Verdict = "no effect"
	Refused   Verdict = "refused"
)

// Field is one row of the table, in Markdown.
type Field struct {
	// Path is as in a compose file, with * for a name that the author chooses. Lists add nothing to it.
	Path    []string
	Verdict Verdict
	// Detail says how it is rewritten, or why it is refused.
	Detail string
	// These say which values are refused, need a grant, and are refused on Swarm.
	Limits, Grants, NotOnSwarm string
}

// Counts reports whether the field has an effect.
func (f Field) Counts() bool { return f.Verdict == Taken || f.Verdict == Rewritten }

// Fields lists what Compose's schema lets a file have, less what lies below a field that does not count.
func Fields() ([]Field, error) {
	var root schemaNode
	if err := json.Unmarshal([]byte(schema.Schema), &root); err != nil {
		return nil, err
	}
	return root.fieldsOf(&root, reflect.TypeFor[types.Project](), nil), nil
}

type schemaNode struct {
	Ref               string                 `json:"$ref"`
	Definitions       map[string]*schemaNode `json:"$defs"`
	Properties        map[string]*schemaNode `json:"properties"`
	PatternProperties map[string]*schemaNode `json:"patternProperties"`
	Items             *schemaNode            `json:"items"`
	OneOf             []*schemaNode          `json:"oneOf"`
	AllOf             []*schemaNode          `json:"allOf"`
}

// forms returns the node and each that stands for it: in its short and long syntax, alone and in a list.
func (root *schemaNode) forms(n *schemaNode) []*schemaNode {
	if n == nil {
		return nil
	}
	forms := []*schemaNode{n}
	for _, other := range slices.Concat(n.OneOf, n.AllOf, []*schemaNode{n.Items, root.Definitions[strings.TrimPrefix(n.Ref, "#/$defs/")]}) {
		forms = append(forms, root.forms(other)...)
	}
	return forms
}

func (root *schemaNode) fieldsOf(n *schemaNode, model reflect.Type, path []string) (fields []Field) {
	properties, entry := map[string]*schemaNode{}, &schemaNode{}
	for _, form := range root.forms(n) {
		maps.Copy(properties, form.Properties)
		entry.OneOf = slices.AppendSeq(entry.OneOf, maps.Values(form.PatternProperties))
	}
	switch model.Kind() {
	case reflect.Pointer, reflect.Slice:
		return root.fieldsOf(n, model.Elem(), path)
	case reflect.Map:
		return root.fieldsOf(entry, model.Elem(), append(slices.Clip(path), "*"))
	case reflect.Struct:
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			field := table()[model.Name()].field(append(slices.Clip(path), key))
			fields = append(fields, field)
			if inner, modelled := fieldWithKey(model, key); modelled && field.Counts() {
				fields = append(fields, root.fieldsOf(properties[key], inner.Type, field.Path)...)
			}
		}
	default:
	}
	return fields
}

func fieldWithKey(model reflect.Type, key string) (reflect.StructField, bool) {
	for _, field := range reflect.VisibleFields(model) {
		if keyOf(field) == key {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func (c classes) field(path []string) Field {
	key := path[len(path)-1]
	return Field{
		Path: path, Verdict: c.verdict(key), Detail: cmp.Or(c.rewritten[key], c.refused[key], c.refusedInUse[key]),
		Limits: c.limits[key], Grants: c.grants[key], NotOnSwarm: c.notOnSwarm[key],
	}
}

func (c classes) verdict(key string) Verdict {
	switch {
	case among(c.taken, key):
		return Taken
	case c.rewritten[key] != "":
		return Rewritten
	case among(c.inert, key) || among(c.implied, key):
		return NoEffect
	case c.refused[key]+c.refusedInUse[key] != "":
		return Refused
	}
	return ""
}

func quoted(words string) string { return "`" + strings.Join(strings.Fields(words), "`, `") + "`" }
