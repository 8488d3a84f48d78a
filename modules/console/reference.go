package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"shc/modules/wire"
)

// These are the parts of an OpenAPI document that the reference shows.
type (
	document struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]*schema }
	}
	operation struct {
		Method, Path string
		ID           string `json:"operationId"`
		Summary      string
		Tags         []string
		Parameters   []parameter
		RequestBody  *body
		Responses    map[string]body
		Access       struct {
			Role        string
			WholeTenant bool `json:"whole_tenant"`
		} `json:"x-access"`
	}
	parameter struct {
		Name, In, Description string
		Schema                *schema
	}
	body struct {
		Description string
		Content     map[string]struct{ Schema *schema }
	}
	schema struct {
		Ref                 string `json:"$ref"`
		Type, Default       json.RawMessage
		Format, Description string
		Enum, Required      []string
		Items               *schema
		OneOf, AnyOf        []*schema
		Properties          map[string]*schema
		// Values is a schema, or false.
		Values json.RawMessage `json:"additionalProperties"`
	}
)

// Name is that of the schema that this one refers to.
func (s *schema) Name() string { return strings.TrimPrefix(path.Base(s.Ref), ".") }

func (s *schema) Choices() []*schema { return slices.Concat(s.OneOf, s.AnyOf) }

func (s *schema) Requires(name string) bool { return slices.Contains(s.Required, name) }

// MapOf returns the schema of a map's values, or nil.
func (s *schema) MapOf() (values *schema) {
	if json.Unmarshal(s.Values, &values) != nil {
		return nil
	}
	return values
}

// Plain names a simple type.
func (s *schema) Plain() string {
	if s.Format == "date-time" {
		return "time"
	}
	return cmp.Or(strings.NewReplacer(`[`, "", `]`, "", `"`, "", `,`, " or ").Replace(string(s.Type)), "any")
}

// Short leaves out the start that most paths share.
func (o operation) Short() string {
	return strings.TrimPrefix(strings.Replace(o.Path, "/api/v1/tenants/{tenant}/environments/{environment}/", "…/", 1), "/api/v1")
}

// Example is the call as a command.
func (o operation) Example() string {
	command := fmt.Sprintf(`curl -X %s "$SHC_URL%s"`, o.Method, o.Path)
	if o.Access.Role != "none" {
		command += " \\\n  -H \"Authorization: Bearer $SHC_TOKEN\""
	}
	if o.RequestBody != nil && len(o.RequestBody.Content) > 0 {
		command += fmt.Sprintf(" \\\n  -H 'Content-Type: %s' --data-binary @FILE", slices.Min(slices.Collect(maps.Keys(o.RequestBody.Content))))
	}
	return command
}

type chapter struct {
	Title      string
	Operations []operation
}

type referenceView struct {
	Chapters []chapter
	Schemas  map[string]*schema
}

// reference keeps its page, which is the same for everyone.
type reference struct{ rendered atomic.Pointer[[]byte] }

func (r *reference) page(v *visit) (*page, error) {
	if r.rendered.Load() == nil {
		text, err := renderReference(v)
		if err != nil {
			return nil, err
		}
		r.rendered.Store(&text)
	}
	sendHTML(v.w, http.StatusOK, *r.rendered.Load())
	return nil, nil
}

func renderReference(v *visit) ([]byte, error) {
	var read document
	text, err := v.api.OpenAPI(v.ctx)
	if err = cmp.Or(err, json.Unmarshal(text, &read)); err != nil {
		return nil, err
	}
	return render("reference", view{v, &page{Title: "API reference", Data: referenceView{read.chapters(), read.Components.Schemas}}})
}

func (d document) chapters() []chapter {
	byTag := map[string][]operation{}
	for _, address := range slices.Sorted(maps.Keys(d.Paths)) {
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if op, has := d.Paths[address][method]; has {
				op.Method, op.Path = strings.ToUpper(method), address
				tag := strings.Join(op.Tags, ", ")
				byTag[tag] = append(byTag[tag], op)
			}
		}
	}
	return wire.Each(slices.Sorted(maps.Keys(byTag)), func(tag string) chapter { return chapter{tag, byTag[tag]} })
}
