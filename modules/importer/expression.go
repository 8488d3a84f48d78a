package importer

import (
	"regexp"
	"strings"
)

// An expression is text in Compose's syntax, which app.yaml's defaults share: ${NAME} is a var, and $$ a dollar sign.

// Real templates nest two or three deep, and each level reads its text again.
const maxNesting = 10

var referenceBody = regexp.MustCompile(`^(\w+)(?:(:?[-?+])(.*))?$`)

// reference is one $NAME, ${NAME} or ${NAME:-ARGUMENT}.
type reference struct{ name, operator, argument string }

func (r reference) String() string { return "${" + r.name + r.operator + r.argument + "}" }

func (r reference) hasDefault() bool { return strings.HasSuffix(r.operator, "-") }

func (r reference) isRequired() bool { return strings.HasSuffix(r.operator, "?") }

func refer(name string) string { return reference{name: name}.String() }

func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// rewrite gives each reference to replace, those in an argument first.
func rewrite(expression string, replace func(reference) string) string {
	return rewriteTo(maxNesting, expression, replace)
}

func rewriteTo(depth int, rest string, replace func(reference) string) string {
	var out strings.Builder
	for at := strings.IndexByte(rest, '$'); at >= 0 && depth > 0; at = strings.IndexByte(rest, '$') {
		length, body := extent(rest[at:])
		if match := referenceBody.FindStringSubmatch(body); match != nil && body[0] > '9' {
			out.WriteString(rest[:at] + replace(reference{match[1], match[2], rewriteTo(depth-1, match[3], replace)}))
		} else {
			out.WriteString(rest[:at+length])
		}
		rest = rest[at+length:]
	}
	return out.String() + rest
}

// extent measures what starts with a dollar sign. body is empty if that is no reference.
func extent(text string) (length int, body string) {
	if strings.HasPrefix(text, "$$") {
		return 2, ""
	} else if !strings.HasPrefix(text, "${") {
		length = len(text) - len(strings.TrimLeftFunc(text[1:], isWordCharacter))
		return length, text[1:length]
	}
	for open := 0; length < len(text) && text[length] != '\n'; length++ {
		switch text[length] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return length + 1, text[2:length]
			}
		}
	}
	return length, ""
}

func isWordCharacter(c rune) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

func referencesIn(expression string) (found []reference) {
	rewrite(expression, func(r reference) string {
		found = append(found, r)
		return r.String()
	})
	return found
}

// soleReference returns the var that is the whole of an expression, or "".
func soleReference(expression string) string {
	if found := referencesIn(expression); len(found) == 1 && found[0].operator == "" && found[0].String() == expression {
		return found[0].name
	}
	return ""
}

var plainReference = regexp.MustCompile(`\$\$|\$\{\w+\}`)

// asTemplate turns an expression whose references are all plain into a Go template, and reports whether it has any.
func asTemplate(expression string) (template string, refers bool) {
	braces := strings.NewReplacer("{{", `{{"{{"}}`, "{$", `{{"{"}}$`)
	return plainReference.ReplaceAllStringFunc(braces.Replace(expression), func(match string) string {
		if match == "$$" {
			return "$"
		}
		refers = true
		return "{{." + match[2:len(match)-1] + "}}"
	}), refers
}
