package spec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Masked stands in for a secret.
const Masked = "********"

// Inside free text a shorter secret would match ordinary words and numbers, and the places
// where it was masked would give it away.
const shortestInText = 6

// Masker hides secret values.
type Masker struct {
	whole  map[string]bool
	inText *strings.Replacer
}

// NewMasker hides the given values.
func NewMasker(secrets []string) Masker {
	whole, parts := map[string]bool{}, map[string]bool{}
	for _, secret := range secrets {
		whole[secret] = secret != ""
		// Logs are masked line by line.
		for part := range strings.SplitSeq(secret, "\n") {
			if part = strings.TrimSpace(part); len(part) >= shortestInText {
				quoted := strconv.Quote(part) // as messages quote it
				parts[part], parts[quoted[1:len(quoted)-1]] = true, true
			}
		}
	}
	// With a single pair, the replacer takes quadratic time to prepare for a long secret.
	pairs := []string{"\x00\x00", "\x00\x00"}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, part := range slices.SortedFunc(maps.Keys(parts), longestFirst) {
		pairs = append(pairs, part, Masked)
	}
	return Masker{whole: whole, inText: strings.NewReplacer(pairs...)}
}

// Masker hides the secrets of the stack, and of the others.
func (s *Stack) Masker(others ...*Stack) Masker {
	var secrets []string
	for _, stack := range append(others, s) {
		secrets = slices.AppendSeq(append(secrets, stack.Secrets...), maps.Values(stack.SecretVars()))
	}
	return NewMasker(secrets)
}

// Text masks the secrets inside a message or a log line.
func (m Masker) Text(text string) string { return m.inText.Replace(text) }

// Value masks a setting. One that holds a secret of any length is masked whole or in part.
func (m Masker) Value(value string) string {
	if m.whole[value] {
		return Masked
	}
	value = m.Text(value)
	for secret, hidden := range m.whole {
		if hidden && strings.Contains(value, secret) {
			return Masked
		}
	}
	return value
}

// Service returns a copy that is safe to show.
func (m Masker) Service(s Service) Service {
	s.Entrypoint, s.Command = m.values(s.Entrypoint), m.values(s.Command)
	s.Env, s.Labels, s.Logging.Options = m.Map(s.Env), m.Map(s.Labels), m.Map(s.Logging.Options)
	if s.Health != nil {
		health := *s.Health
		health.Test = m.values(health.Test)
		s.Health = &health
	}
	return s
}

// Map returns a copy with its values masked.
func (m Masker) Map(values map[string]string) map[string]string {
	masked := maps.Clone(values)
	for key, value := range masked {
		masked[key] = m.Value(value)
	}
	return masked
}

func (m Masker) values(values []string) []string {
	masked := slices.Clone(values)
	for i, value := range masked {
		masked[i] = m.Value(value)
	}
	return masked
}
