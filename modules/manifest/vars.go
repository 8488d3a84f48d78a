package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// vars are merged vars by name.
type vars map[string]spec.Var

func (vs vars) values() map[string]string {
	values := make(map[string]string, len(vs))
	for name, v := range vs {
		values[name] = v.Value
	}
	return values
}

func (vs vars) sorted() []spec.Var {
	return slices.SortedFunc(maps.Values(vs), func(a, b spec.Var) int { return strings.Compare(a.Name, b.Name) })
}

// Unknown stands, in a linted request, for a value that only the server has. It would do for most fields.
const Unknown = "10245"

// AsKnown returns a stack's shown vars as a linted request can have them.
func AsKnown(shown map[string]string) map[string]string {
	known := map[string]string{}
	for name, value := range shown {
		if !strings.HasPrefix(name, "shc_") && value != "" {
			if value == spec.Masked {
				value = Unknown
			}
			known[name] = value
		}
	}
	return known
}

// merging takes, for each var: a plug's value, the request's, a kept secret, a generated one, or the default.
type merging struct {
	reader
	in       Input
	declared map[string]*variable
	merged   vars
	entering []string
	filled   int
	notes    []spec.Note
	// passing has the vars whose whole default is the reference that is its key.
	passing map[string][]string
}

// mergeVars adds to own, which holds shc's vars. An app with no app.yaml takes any var, over its .env.
func (a *App) mergeVars(in Input, own vars, dotEnv map[string]string) (vars, []spec.Note, error) {
	m := &merging{in: in, declared: a.byName, merged: own, passing: map[string][]string{}}
	for _, v := range a.vars {
		m.passing[textOf(v.fallback)] = append(m.passing[textOf(v.fallback)], v.name)
	}
	for _, name := range slices.Sorted(maps.Keys(in.Request.Vars)) {
		fault := cmp.Or(checkVarName(name), CheckValue(in.Request.Vars[name]))
		if a.declared && m.declared[name] == nil {
			fault = "the app declares no such var; its vars are: " + cmp.Or(listed(m.declared), "none")
		}
		if fault != "" {
			m.faults = append(m.faults, errs.Finding{Field: "vars." + name[:min(len(name), 200)], Message: fault})
		}
	}
	if !a.declared {
		m.takeAll(dotEnv)
	}
	for _, v := range a.vars {
		m.resolve(v)
	}
	m.checkPlugs(a)
	if err := errs.InvalidVars.Faults("the vars do not suit the app", m.faults); err != nil {
		return m.merged, m.notes, errs.From(err, errs.InvalidVars).Hint("correct each: vars are set with --var, and plugs are connected with --integrate")
	}
	return m.merged, m.notes, nil
}

func (m *merging) takeAll(dotEnv map[string]string) {
	for i, source := range []map[string]string{dotEnv, m.in.Kept, m.in.Request.Vars} {
		for name, value := range source {
			if !strings.HasPrefix(name, "shc_") {
				m.merged[name] = spec.Var{Name: name, Value: value, Secret: true, Default: i == 0}
			}
		}
	}
}

func (m *merging) resolve(v *variable) spec.Var {
	if merged, done := m.merged[v.name]; done {
		return merged
	}
	_, fromSecret := m.in.Request.Secrets[v.name]
	fromSecret = fromSecret || slices.Contains(m.in.Request.SecretVars, v.name)
	merged := spec.Var{Name: v.name, Secret: v.secret || fromSecret}
	given, isGiven := m.in.Request.Vars[v.name]
	kept, isKept := m.in.Kept[v.name]
	plug, _ := v.plugged()
	link, connected := spec.LinkOf(m.in.Links, plug)
	switch {
	case m.in.linting() && (plug != "" && !isGiven || isGiven && given == Unknown || v.required && v.fallback == nil && !m.in.Whole):
		m.merged[v.name] = spec.Var{Name: v.name, Value: v.sample(len(m.merged))}
		return m.merged[v.name]
	case connected:
		merged = m.fromPlug(v, link, isGiven)
	case isGiven:
		merged.Value = given
	case isKept && v.secret:
		merged.Value = kept
	case v.generator != nil:
		if merged.Value = m.earlier(v); merged.Value == "" {
			merged.Value = m.generate(v)
		}
	case v.fallback != nil && plug == "":
		value, secret := m.fill(v, v.fallback)
		merged = spec.Var{Name: v.name, Value: value, Secret: v.secret || secret, Default: true}
	default:
		merged.Default = true
	}
	var want string
	switch {
	case merged.Value == "" && v.required:
		m.fault(v.at, "is required")
	case merged.Value != "" || v.kind == "bool" && !merged.Default:
		if merged.Value, want = v.check(merged.Value); want != "" {
			m.fault(v.at, "must be %s", want)
		}
	}
	merged.Default = merged.Default || fromSecret && !v.secret // like any var that the app does not declare secret, it is not kept
	m.merged[v.name] = merged
	return merged
}

// fill fills in the other vars that a part of v's declaration names. The value is secret if one of them is.
func (m *merging) fill(v *variable, part *input.Node) (value string, secret bool) {
	if part == nil {
		return "", false
	} else if slices.Contains(m.entering, v.name) {
		m.fault(part, "the defaults go in a circle: %s → %s", strings.Join(m.entering, " → "), v.name)
		return "", false
	}
	m.entering = append(m.entering, v.name)
	defer func() { m.entering = m.entering[:len(m.entering)-1] }()
	value, secret, fault := expand(part.Text, func(name string) (spec.Var, bool) {
		if declared := m.declared[name]; declared != nil {
			return m.resolve(declared), true
		}
		other, known := m.merged[name]
		return other, known
	})
	if m.filled += len(value); m.filled > maxInterpolated {
		m.tooLarge(part, "with their vars filled in, the defaults pass %d MiB", maxInterpolated>>20)
		return "", secret
	} else if fault != "" {
		m.fault(part, "%s", fault)
	}
	return value, secret
}

// expand fills in each ${name} of one of app.yaml's values, or says why it cannot. The value is secret if one of those is.
func expand(text string, find func(string) (spec.Var, bool)) (value string, secret bool, fault string) {
	unknown := false
	lookup := func(name string) (string, bool) {
		v, known := find(name)
		secret, unknown = secret || v.Secret, unknown || !known
		return v.Value, known
	}
	if input.Crowded(text) != "" || input.Expansion(strings.ReplaceAll(text, "$$", "  "), lookup) > 2*maxValue {
		return "", secret, "is too long"
	}
	unknown = false // that also saw the defaults that are not taken
	value, err := template.SubstituteWithOptions(text, lookup, template.WithoutLogging)
	if fault = CheckValue(value); err != nil || unknown {
		fault = "has a $ that names no var of the app; write $$ for a dollar sign"
	}
	if fault != "" {
		return "", secret, fault
	}
	return value, secret, ""
}

func (vs vars) expand(text string) (value string, secret bool, fault string) {
	return expand(text, func(name string) (spec.Var, bool) { v, known := vs[name]; return v, known })
}
