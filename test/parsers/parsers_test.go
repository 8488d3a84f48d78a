// Package parsers fuzzes the parsers that modules export. Those that a module keeps to itself are fuzzed beside it.
package parsers

import (
	"testing"

	"shc/modules/platform/errs"
)

// requireCoded takes no error, or one that blames the input.
func requireCoded(t *testing.T, err error) {
	t.Helper()
	if err != nil && errs.From(err, errs.Internal).Code.Status() >= 500 {
		t.Fatalf("the refusal has no code: %v", err)
	}
}

// requireStable checks that what a parser gave, written out, parses to the same.
func requireStable[V comparable](t *testing.T, text string, parse func(string) (V, error), write func(V) string) {
	t.Helper()
	value, err := parse(text)
	if requireCoded(t, err); err != nil {
		return
	}
	if again, err := parse(write(value)); err != nil || again != value {
		t.Fatalf("%q gave %v, and that gave %v (%v)", text, value, again, err)
	}
}
