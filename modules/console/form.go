package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// field is one input. Its Name is what the API's findings call it.
type field struct {
	Name, Label string
	// Kind is a type of input, select, textarea, or empty for a line of text.
	Kind                     string
	Value, Placeholder, Help string
	Options                  []option
	Required                 bool
	Errors                   []string
	// codes are the refusals that are about this field as a whole.
	codes []errs.Code
}

type option struct{ Value, Label string }

type group struct {
	Title string
	// Folded groups open when they have something to show.
	Folded, Open bool
	Fields       []field
}

type form struct {
	Groups []group
	// Refusal has the findings that belong to no field.
	Refusal *errs.Error
}

// fill gives the fields what was sent in them, and the faults that were found in that.
func (v *visit) fill(groups ...group) form {
	filled := form{Groups: slices.DeleteFunc(groups, func(g group) bool { return len(g.Fields) == 0 })}
	if v.Refusal != nil {
		filled.Refusal = new(*v.Refusal)
		filled.Refusal.Findings = slices.Clone(v.Refusal.Findings)
	}
	for g := range filled.Groups {
		group := &filled.Groups[g]
		for f := range group.Fields {
			field := &group.Fields[f]
			if sent := v.text(field.Name); v.r.Method == http.MethodPost {
				group.Open, field.Value = group.Open || sent != field.Value, sent
			}
			if strings.Contains(field.Value, "\n") { // an input would drop the line ends
				field.Kind = "textarea"
			}
			field.claim(filled.Refusal)
			group.Open = group.Open || field.Errors != nil
		}
	}
	return filled
}

// claim moves the refusal's findings about the field to it.
func (f *field) claim(refusal *errs.Error) {
	if refusal == nil {
		return
	}
	whole := slices.Contains(f.codes, refusal.Code)
	refusal.Findings = slices.DeleteFunc(refusal.Findings, func(finding errs.Finding) bool {
		switch {
		case finding.Field == f.Name:
			f.Errors = append(f.Errors, finding.Message)
		case whole || finding.File == f.Name:
			f.Errors = append(f.Errors, finding.String())
		default:
			return false
		}
		return true
	})
	if whole && f.Errors == nil {
		f.Errors = []string{refusal.Message}
	}
	for i, fault := range f.Errors {
		f.Errors[i] = narrate.Console().Words(fault)
	}
}

// words splits a field at spaces, commas and line ends. It gives nil for none.
func (v *visit) words(name string) []string {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(v.text(name), ",", " ")))
}

// under returns the sent fields whose names have the prefix, by the rest of their names.
func (v *visit) under(prefix string) map[string]string {
	found := map[string]string{}
	for name := range v.r.PostForm {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = v.text(name)
		}
	}
	return found
}

func optionsOf(values ...string) []option {
	return wire.Each(values, func(value string) option { return option{value, cmp.Or(value, "—")} })
}
