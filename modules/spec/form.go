package spec

import "regexp"

// Form is a pattern for words of a bounded length. A count inside the pattern would be compiled, at every start, as that many copies.
type Form struct {
	pattern *regexp.Regexp
	longest int
}

// MustForm panics at a bad pattern. longest is in bytes.
func MustForm(pattern string, longest int) Form { return Form{regexp.MustCompile(pattern), longest} }

// MatchString reports whether the word has the form.
func (f Form) MatchString(word string) bool {
	return len(word) <= f.longest && f.pattern.MatchString(word)
}
