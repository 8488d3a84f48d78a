package spec_test

import (
	"strings"
	"testing"

	"shc/modules/spec"
)

func TestMasker(t *testing.T) {
	mask := spec.NewMasker([]string{"hunter2", "hunter2-and-more", "pin", "", "first line\nsecond line"})
	for text, want := range map[string]string{
		"a hunter2-and-more b hunter2": "a ******** b ********",
		"> second line":                "> ********",
		"spinning":                     "spinning",
	} {
		if got := mask.Text(text); got != want {
			t.Errorf("the text %q became %q, want %q", text, got, want)
		}
	}
	for value, want := range map[string]string{"pin": "********", "db://u:pin@h": "********", "db://u:hunter2@h": "db://u:********@h", "": "", "plain": "plain"} {
		if got := mask.Value(value); got != want {
			t.Errorf("the value %q became %q, want %q", value, got, want)
		}
	}
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "a-1": true, strings.Repeat("a", 40): true,
		"": false, "1a": false, "a-": false, "A": false, "a_b": false, "a\n": false, strings.Repeat("a", 41): false,
	} {
		if err := spec.CheckName("stack", name); (err == nil) != valid {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
