package recipe

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The engine fills in variables in its own memory, and a value may hold earlier ones twice over, line after line.
const (
	maxWords    = 5000
	maxExpanded = 16 << 20
	// A base image may have set any variable, so each counts for this much at least.
	leastValue = 8 << 10
	// MaxBaseValue keeps that guess from being far out.
	MaxBaseValue = 8 * leastValue
)

var (
	// A name ends where the engine's lexer ends it. What follows it may start a replacement, or a pattern.
	variableUse = regexp.MustCompile(`\$(\{?)([\pL\p{Nd}_]*)(/|[#%][^$}]{0,32}\}|[#%])?`)
	plainName   = regexp.MustCompile(`^[\pL_]`)
)

// sizeKey counts as one all the names that the lexer reads in ways of its own, such as 1 and @.
func sizeKey(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return ""
}

// values are a stage's arguments and variables, as far as the Dockerfile itself shows.
type values map[string]string

func (v values) Get(name string) (string, bool) { value, set := v[name]; return value, set }

func (v values) Keys() []string { return slices.Collect(maps.Keys(v)) }

// mostOf bounds what the word can come to.
func (t *translation) mostOf(word string) int {
	size := len(word)
	for _, use := range variableUse.FindAllStringSubmatch(word, maxExpanded/leastValue+1) {
		switch value := max(t.sizes[sizeKey(use[2])], leastValue); {
		case use[1] == "" || use[3] == "":
			size += value
		case strings.HasSuffix(use[3], "}"): // matching takes far longer than copying
			size += 8 * value
		default: // a replacement has no bound in size, nor a long pattern in time
			return maxExpanded + 1
		}
	}
	return size
}

// afford charges for words that the engine fills in, and reports whether the Dockerfile is still within its limits.
func (t *translation) afford(words []string) bool {
	for _, word := range words {
		t.expanded += t.mostOf(word)
	}
	if t.wordCount += len(words); t.wordCount > maxWords || t.expanded > maxExpanded {
		t.overLimit = true
	}
	return !t.overLimit
}

// define notes how large a variable may have become, and returns its name without any quotes.
func (t *translation) define(name, word string) string {
	if name = strings.Trim(name, `"'`); strings.ContainsAny(name, "$\"'\\`") {
		t.refuse("%.100q is not a variable's name", name)
	}
	t.sizes[sizeKey(name)] = max(t.sizes[sizeKey(name)], t.mostOf(word), len(t.Args[name]))
	return name
}

func (t *translation) expand(word string, known values) string {
	expanded, _, err := t.lexer.ProcessWord(word, known)
	if t.overLimit = t.overLimit || len(expanded) > t.mostOf(word); err != nil {
		t.refuse("has an open quote or a bad ${…}")
	}
	return expanded
}

func (t *translation) arg() {
	s := t.stage()
	for _, word := range t.words() { // older engines take one a line
		name, fallback, _ := strings.Cut(word, "=")
		for _, automatic := range slices.Sorted(maps.Keys(platformArgs())) { // BuildKit has them before the first FROM, unasked
			if name == automatic || len(t.stages) == 1 && strings.Contains(fallback, automatic) {
				if t.Args[automatic] = cmp.Or(t.Args[automatic], platformArgs()[automatic]); name != automatic {
					t.add(Line{before: "ARG " + automatic})
				}
			}
		}
		name = t.define(name, fallback)
		if given, set := t.Args[name]; set {
			s.values[name] = given
		} else {
			s.values[name] = cmp.Or(t.expand(fallback, s.values), t.stages[0].values[name])
		}
		s.args = append(s.args, word)
		t.add(Line{before: "ARG " + word})
	}
}

// inherit declares the arguments of the stage that this one starts from, which BuildKit would have kept.
func (t *translation) inherit(parent *stage) {
	s := t.stage()
	if maps.Copy(s.values, parent.values); !t.afford(parent.args) {
		return
	}
	s.args = slices.Clone(parent.args)
	for _, word := range s.args {
		name, fallback, _ := strings.Cut(word, "=")
		t.define(name, fallback)
		s.lines = append(s.lines, Line{before: "ARG " + word})
	}
}
