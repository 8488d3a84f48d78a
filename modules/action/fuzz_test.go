package action

import (
	"maps"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func FuzzHookOutput(f *testing.F) {
	f.Add("a=b=c\r\n\n  \nd=\na='e'")
	f.Add("a=b\na secret by itself")
	f.Fuzz(func(t *testing.T, output string) {
		values, err := parseOutput([]byte(output))
		if err != nil {
			if !errs.Is(err, errs.HookFailed) {
				t.Fatal(err)
			}
			return
		}
		if again, err := parseOutput([]byte(strings.Join(spec.Environ(values), "\n"))); !maps.Equal(again, values) {
			t.Fatalf("%q, written again, gave %q (%v)", values, again, err)
		}
	})
}
