package manifest

import (
	"encoding/json"

	"shc/modules/wire"
)

// schema is the part of JSON Schema that shc's files need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	// Others is false, or the schema of the keys that are not listed.
	Others      any                `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

func scalar() *schema { return &schema{Type: []string{"string", "number", "boolean", "null"}} }

func anAction() *schema { return &schema{Ref: "#/definitions/action"} }

func listOf(item func() *schema) func() *schema {
	return func() *schema { return &schema{Type: []string{"array"}, Items: item()} }
}

func either(first, second func() *schema) func() *schema {
	return func() *schema { return &schema{AnyOf: []*schema{first(), second()}} }
}

func oneOrMany(item func() *schema) func() *schema { return either(item, listOf(item)) }

func (f field) shaped(shape schema) field {
	return field{f.read, func() *schema { return new(shape) }}
}

// about gives the field the sentence that an editor shows.
func (f field) about(description string) field {
	return field{f.read, func() *schema {
		described := f.schema()
		described.Description = description
		return described
	}}
}

func (known fields) schema() *schema {
	object := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Patterns: map[string]*schema{"^x-": {}}, Others: false}
	for key, f := range known {
		object.Properties[key] = f.schema()
	}
	return object
}

// Schemas returns the JSON Schemas of app.yaml, NAME.job.yaml, NAME.exporter.yaml, shc.yaml and network.yaml, as app, job, exporter, stack and network.
// They come from the tables that the files are read with.
func Schemas() map[string][]byte {
	r, app := &reader{}, newApp("")
	actions := newActions(r, app)
	encoded := map[string][]byte{}
	for name, root := range map[string]*schema{
		"app": app.fields(r, actions).schema(), "job": actions.jobSchema(), "exporter": new(exporter).fields(r).schema(),
		"stack": new(DeployFile).fields(r).schema(), "network": networkFields(r, new(wire.Network)).schema(),
	} {
		if root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "An shc "+name; name == "app" || name == "job" {
			root.Definitions = map[string]*schema{"action": actions.schemaWith(nil)}
		}
		text, _ := json.MarshalIndent(root, "", "  ") // plain data always encodes
		encoded[name] = append(text, '\n')
	}
	return encoded
}
