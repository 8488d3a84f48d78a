package cli

import (
	"strings"
	"testing"

	"shc/modules/cli/screen"
	"shc/modules/platform/errs"
)

func TestFormatsAndTransforms(t *testing.T) {
	value := struct {
		Text string `json:"text"`
		Size int64  `json:"size"`
	}{"<a>\u009b", 1<<53 + 1}
	for _, c := range []struct{ format, expression, want string }{
		{formatTable, "", "for people\n"},
		{formatJSON, "", "{\n  \"text\": \"<a>\\u009b\",\n  \"size\": 9007199254740993\n}\n"},
		{formatTable, ".text, .size", "<a>\u009b\n9007199254740993\n"},
		{formatYAML, "{size}, [1]", "size: 9007199254740993\n---\n- 1\n"},
		{formatJSON, "nan, halt, 2", "null\n"},
	} {
		var written strings.Builder
		p := printer{Screen: screen.New(&written), format: c.format, expression: c.expression}
		err := p.prepare()
		if err == nil {
			err = p.print(value, screen.Text("for people"))
		}
		if err != nil || written.String() != c.want {
			t.Errorf("%s %q gave %q (%v), want %q", c.format, c.expression, &written, err, c.want)
		}
	}
}

func TestAnErrorShowsAllThatItCarries(t *testing.T) {
	var written strings.Builder
	err := errs.GrantNeeded.Newf("the app reaches the host").Hint("ask an operator").
		With(errs.Finding{File: "compose.yaml", Line: 3, Field: "privileged", Message: "needs a grant"})
	err.Output, err.ExitCode = "one\r\n\x1b[2Jtwo", new(3)
	const want = `Error X403010GRANTS: the app reaches the host
  compose.yaml:3: privileged: needs a grant

Last output, before exit code 3:
  | one
  | \x1b[2Jtwo

Hint: ask an operator
`
	if code := (&session{err: screen.New(&written)}).report(Tree(), err); code != exitRefused || written.String() != want {
		t.Errorf("exit code %d, and:\n%swant:\n%s", code, &written, want)
	}
}
