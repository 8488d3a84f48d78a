package importer

import (
	"cmp"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"shc/modules/platform/input"
)

const (
	capAppName    = "$$cap_appname"
	capRootDomain = "$$cap_root_domain"
)

var (
	// What the replacer leaves of a placeholder that it does not know, with each dollar doubled.
	capLeftOver = regexp.MustCompile(`\$\$\$\$cap_(?:gen_random_(hex|base64|alnum)\((\d+)\)|(\w+))`)
	jsRegexp    = regexp.MustCompile(`(?s)^/(.*)/([a-z]*)$`)
	// Go has no lookarounds, and without them a pattern only allows more.
	lookaround = regexp.MustCompile(`\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|[^()\\])*\)`)
)

// caproverValues turns CapRover's plain replacement of text into expressions.
type caproverValues struct {
	*draft
	// written has each declaration by its var, and ids each var by its placeholder.
	written  map[*variable]*input.Node
	ids      map[string]*variable
	replacer *strings.Replacer
	fixing   *strings.Replacer
}

func newCaproverValues(d *draft, declarations []*input.Node) *caproverValues {
	v := &caproverValues{draft: d, written: map[*variable]*input.Node{}, ids: map[string]*variable{}}
	fixed := map[string]string{capAppName: "app"}
	for _, declaration := range declarations {
		if id := textOf(declaration.Get("id")); id != "" && v.ids[id] == nil && id != capAppName && id != capRootDomain {
			v.ids[id] = d.declareLike(strings.TrimPrefix(strings.TrimLeft(id, "$"), "cap_"))
			v.written[v.ids[id]], fixed[id] = declaration, v.ids[id].name
		}
	}
	v.fixing = longestFirst(fixed)
	return v
}

// longestFirst is needed since one id may start another.
func longestFirst(replacements map[string]string) *strings.Replacer {
	var pairs []string
	for _, old := range slices.SortedFunc(maps.Keys(replacements), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, old, replacements[old])
	}
	return strings.NewReplacer(pairs...)
}

// fixed returns a service's name with words for its placeholders, since a key of a compose file takes no vars.
func (v *caproverValues) fixed(name string) string { return v.fixing.Replace(name) }

// declare takes the subdomain of each public service, and fills in the vars.
func (v *caproverValues) declare(subdomains map[string]string) {
	host := address("host", "")
	replacements := map[string]string{"$": "$$", capAppName: refer("shc_stack"), capRootDomain: host, capAppName + "." + capRootDomain: host}
	for service, subdomain := range subdomains {
		replacements[service+"."+capRootDomain] = address("host", subdomain)
	}
	for id, declared := range v.ids {
		replacements[id] = refer(declared.name)
	}
	v.replacer = longestFirst(replacements)
	for _, declared := range slices.Clone(v.vars) {
		n := v.written[declared]
		v.assign(declared, v.expand(declared.name, textOf(n.Get("defaultValue"))))
		declared.Description = v.shown(strings.Trim(strings.TrimRight(textOf(n.Get("label")), ".:")+": "+textOf(n.Get("description")), ": \n"))
		declared.check(textOf(n.Get("validRegex")))
	}
}

// expand names the secrets that it makes after use. A placeholder that is not declared becomes an empty var.
func (v *caproverValues) expand(use, text string) string {
	return capLeftOver.ReplaceAllStringFunc(v.replacer.Replace(text), func(left string) string {
		match := capLeftOver.FindStringSubmatch(left)
		if length, _ := strconv.Atoi(match[2]); match[1] != "" {
			return v.generated(use, generator{Kind: match[1], Length: length})
		}
		v.ids[left] = cmp.Or(v.ids[left], v.byName[match[3]])
		if v.ids[left] == nil {
			v.ids[left] = v.declareLike(match[3])
		}
		return refer(v.ids[left].name)
	})
}

// shown returns prose with the names that its placeholders have here.
func (v *caproverValues) shown(text string) string {
	return strings.ReplaceAll(v.withOwnURLs(v.replacer.Replace(text)), "$$", "$")
}

// check takes a JavaScript literal, which a value need only contain a match for.
func (v *variable) check(written string) {
	match := jsRegexp.FindStringSubmatch(strings.TrimSpace(written))
	if match == nil || len(written) > 2000 || strings.Count(written, "{") > 16 { // each count may take a thousand steps to compile
		return
	}
	body := lookaround.ReplaceAllString(match[1], "")
	if flags := strings.Map(keeping("ims"), match[2]); flags != "" {
		body = "(?" + flags + ")" + body
	}
	pattern, err := regexp.Compile(body)
	v.Required = err != nil || !pattern.MatchString("") || strings.Contains(match[1], "(?=")
	if err != nil || v.Generate != nil || len(referencesIn(v.Default)) > 0 || slices.Contains([]string{".{1,}", ".{0,}", ".+", ".*", "^.+$"}, body) {
		return
	}
	if v.Pattern = body; !isAnchored(body) {
		v.Pattern = "(?s:.*)(?:" + body + ")(?s:.*)"
	}
	if !pattern.MatchString(strings.ReplaceAll(v.Default, "$$", "$")) { // it only shows what to type
		v.Default = ""
	}
}

func isAnchored(pattern string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpBeginText && parsed.Sub[len(parsed.Sub)-1].Op == syntax.OpEndText
}

func keeping(wanted string) func(rune) rune {
	return func(c rune) rune {
		if strings.ContainsRune(wanted, c) {
			return c
		}
		return -1
	}
}
