package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Linux refuses to start a program with a longer variable.
const maxValue = 120 << 10

var varName = spec.MustForm(`^[A-Za-z_][A-Za-z0-9_]*$`, 200)

// variable is a var's declaration.
type variable struct {
	name, kind, description string
	fallback                *input.Node // the default
	values                  []string
	pattern                 *regexp.Regexp
	required, secret        bool
	generator               *generator
	at                      *input.Node
}

func checkVarName(name string) string {
	switch {
	case !varName.MatchString(name):
		return "a var's name is letters, digits and underscores, and does not start with a digit"
	case strings.HasPrefix(name, "shc_"):
		return "names that start with shc_ are shc's own"
	}
	return ""
}

func (v *variable) fields(r *reader) fields {
	return fields{
		"type":        r.oneOf(&v.kind, "string", "int", "bool", "enum", "size", "duration"),
		"description": r.text(&v.description),
		"values":      r.texts(&v.values).about("An enum's choices."),
		"required":    r.flag(&v.required).about("The value may not be empty."),
		"secret":      r.flag(&v.secret).about("The value is masked everywhere, and kept with the stack's data."),
		"default":     r.node(&v.fallback).about("It may name other vars as ${name}, or be integration+PLUG://KEY."),
		"generate":    v.generatorField(r).about("Makes a secret, once: a length, or a kind and a length."),
		"pattern": parsed(r, &v.pattern, "a regular expression", func(text string) (*regexp.Regexp, bool) {
			pattern, err := regexp.Compile("^(?:" + text + ")$")
			return pattern, err == nil
		}).about("A regular expression for the whole value."),
	}
}

func (a *App) varsField(r *reader) field {
	return r.named(func() *schema { return new(variable).fields(r).schema() }, func(item *input.Node) {
		v := &variable{name: item.Key, at: item}
		r.mapping(item, v.fields(r))
		v.infer()
		switch fault := checkVarName(v.name); {
		case fault != "":
			r.fault(item, "%s", fault)
		case a.byName[v.name] != nil:
			r.fault(item, "is also declared at %s:%d", a.byName[v.name].at.File, a.byName[v.name].at.Line)
			return
		case (v.kind == "enum") != (len(v.values) > 0):
			r.fault(item, "values go with type enum, which needs them")
		case v.generator != nil && v.fallback != nil:
			r.fault(item, "cannot have both a default and generate")
		}
		a.vars, a.byName[v.name] = append(a.vars, v), v
	})
}

// infer takes a missing type from the other keys.
func (v *variable) infer() {
	switch {
	case v.kind != "":
	case len(v.values) > 0:
		v.kind = "enum"
	case v.fallback != nil && v.fallback.Tag == "!!bool":
		v.kind = "bool"
	default:
		v.kind = "string"
	}
	v.secret = v.secret || v.generator != nil
}

// sample stands in for a value that only an install has. Each number gives another, since two vars may be ports.
func (v *variable) sample(number int) string {
	if len(v.values) > 0 {
		return v.values[0]
	}
	return cmp.Or(map[string]string{"bool": "true", "size": "1GiB", "duration": "1m"}[v.kind], strconv.Itoa(1024+number))
}

// CheckValue says why the value cannot be a var's, if it cannot.
func CheckValue(value string) string {
	switch {
	case len(value) > maxValue:
		return fmt.Sprintf("is longer than %d KiB, which no environment can hold", maxValue>>10)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return "holds a NUL or is not UTF-8; encode it, with base64 say"
	}
	return ""
}

// check returns the value in its type's spelling, or what it should have been.
func (v *variable) check(value string) (checked, want string) {
	var ok bool
	switch v.kind {
	case "int":
		_, err := strconv.ParseInt(value, 10, 64)
		ok, want = err == nil, "a whole number"
	case "bool":
		var truth bool
		truth, ok = parseBool(value)
		value, want = strconv.FormatBool(truth), wantBool
	case "enum":
		ok, want = slices.Contains(v.values, value), "one of "+strings.Join(v.values, ", ")
	case "size":
		_, ok = parseSize(value)
		want = wantSize
	case "duration":
		_, ok = parseDuration(value)
		want = wantDuration
	default:
		ok = true
	}
	if ok && v.pattern != nil && !v.pattern.MatchString(value) {
		ok, want = false, "a match for "+v.at.Get("pattern").Text
	}
	if ok {
		want = ""
	}
	return value, want
}

// describeVars keeps the file's order.
func (a *App) describeVars() []wire.AppVar {
	var vars []wire.AppVar
	for _, v := range a.vars {
		shown := wire.AppVar{
			Name: v.name, Type: v.kind, Description: v.description, Values: v.values, Pattern: textOf(v.at.Get("pattern")),
			Required: v.required, Secret: v.secret, Generated: v.generator != nil,
		}
		if shown.Plug, _ = v.plugged(); !v.secret {
			shown.Default = cmp.Or(v.fallback, &input.Node{}).Text
		}
		vars = append(vars, shown)
	}
	return vars
}
