package yamlout_test

import (
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"shc/modules/platform/yamlout"
)

func TestFieldsKeepTheirOrderAndNumbersTheirDigits(t *testing.T) {
	got, err := yamlout.Marshal(struct {
		Z     int64    `json:"z"`
		A     []string `json:"a"`
		Empty []string `json:"empty,omitempty"`
		On    bool     `json:"ready"`
	}{Z: 1 << 40, A: []string{"b"}})
	if want := "z: 1099511627776\na:\n- b\nready: false\n"; string(got) != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestTextStaysText(t *testing.T) {
	texts := []string{"true", "010", "1e3", "null", "", "a: b", "# c", "two\nlines\n", " lead\ning", "\x7f\x1b[0m\u0085", "2020-01-01", "*x", "<<"}
	written, err := yamlout.Marshal(texts)
	var read []any
	if err == nil {
		err = yaml.Unmarshal(written, &read)
	}
	if err != nil || !slices.EqualFunc(texts, read, func(text string, value any) bool { return value == text }) {
		t.Errorf("%s was read as %q (%v)", written, read, err)
	}
}
