package screen_test

import (
	"strings"
	"testing"

	"shc/modules/cli/screen"
)

func TestTextCannotCommandTheTerminal(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":               "plain é 日本",
		"\x1b[31mred\x1b[0m":       "red",
		"\x1b[2J\x1b]0;title\a":    `\x1b[2J\x1b]0;title\a`,
		"\x1b\x1b[0m[2J":           `\x1b[2J`,
		"a\rb\nc\bd\x7f":           `a\rb\nc\bd\x7f`,
		"\u009b2J \x9b2J \u202eup": "\\u009b2J \ufffd2J \\u202eup",
	} {
		if got := screen.Text(text).Render(true); got != want {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
	}
}

func TestTablesAlignByCells(t *testing.T) {
	rows := [][]string{{"日本語", "", "x"}, {"a\nb", "long value", "y"}}
	got := screen.Render(screen.Table(rows, func(row []string) []string { return row }, "A", "B", "C"), false)
	const want = `A       B           C
日本語  -           x
a\nb    long value  y
`
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestACanvasCutsLinesAndDrawsOverTheLastFrame(t *testing.T) {
	var written strings.Builder
	canvas := screen.Canvas{Screen: screen.New(&written)}
	canvas.Draw([]screen.Line{screen.Text("one"), screen.Text("two")})
	written.Reset()
	canvas.Draw([]screen.Line{screen.Text("a").Add(screen.Red, strings.Repeat("語", 50))})
	if want := "\r\x1b[2Aa  " + strings.Repeat("語", 37) + "…\x1b[K\n\x1b[J"; written.String() != want {
		t.Errorf("got %q, want %q", &written, want)
	}
}
