package vars_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"shc/modules/cli/vars"
	"shc/modules/platform/errs"
	"shc/test/saving"
)

type values = map[string]string

func read(t *testing.T, name, text string, pairs ...string) (values, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return vars.Read([]string{name}, pairs)
}

func TestValuesStayAsTyped(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       values
	}{
		{"v.yaml", "a: 1.10\nb: 010\nc: no\nd: $HOME\ne:\nf: |\n  x\n  y\n", values{"a": "1.10", "b": "010", "c": "no", "d": "$HOME", "e": "", "f": "x\ny\n"}},
		{"v.YML", "---\na: &x 1e3\nb: *x\n---\n", values{"a": "1e3", "b": "1e3"}},
		{"v.yaml", "# nothing\n", values{}},
		{"v.json", `{"a": 1.10, "b": true, "c": "\ud83d\ude00\/\n"}`, values{"a": "1.10", "b": "true", "c": "😀/\n"}},
		{".env", "# note\n\nexport a=p$ss#1\nb = two words # note\nc=\nd= # note\ne=#fff\nf=it's", values{"a": "p$ss#1", "b": "two words", "c": "", "d": "", "e": "#fff", "f": "it's"}},
		{".env.prod", `a='x\n # $y'` + "\n" + `b="1\n\"${z}\" \\ \d" # note` + "\nc=\"two\nlines\"\n", values{"a": `x\n # $y`, "b": "1\n\"${z}\" \\ \\d", "c": "two\nlines"}},
		{"windows.env", "\ufeffa=é\r\nb=2\r\n", values{"a": "é", "b": "2"}},
		{"utf16.env", "\xff\xfea\x00=\x00\xe9\x00", values{"a": "é"}},
	} {
		if got, err := read(t, c.name, c.text); err != nil || !maps.Equal(got, c.want) {
			t.Errorf("%s %q gave %q (%v), want %q", c.name, c.text, got, err, c.want)
		}
	}
}

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	want := values{"version": "1.10", "title": "two\nlines, café", "on": "true"}
	yaml := saving.YAML("version: 1.10\ntitle: |-\n  two\n  lines, café\non: true\n")
	yaml["anchors"] = "x-a: &a {version: 1.10, on: no}\n<<: *a\non: true\ntitle: \"two\\nlines, café\""
	for name, ways := range map[string]map[string]string{
		"v.yaml": yaml, "v.yml": yaml,
		"v.json": saving.Text("{\n\"version\": 1.10,\n\"title\": \"two\\nlines, café\",\n\"on\": true\n}\n"),
		"v.env":  saving.Text("# A note\nexport version=1.10 # a note\ntitle=\"two\nlines, café\"\non='true'\n"),
	} {
		for way, text := range ways {
			if got, err := read(t, name, text); err != nil || !maps.Equal(got, want) {
				t.Errorf("%s, %s, gave %q (%v)", name, way, got, err)
			}
		}
	}
}

func TestUnquotedValuesAreText(t *testing.T) {
	for _, value := range append(saving.Unquoted(), "True") {
		for name, start := range map[string]string{"v.yaml": "a: ", "v.env": "a="} {
			if got, err := read(t, name, start+value); err != nil || got["a"] != value {
				t.Errorf("%s in %s gave %q (%v)", value, name, got, err)
			}
		}
	}
}

func TestPairsWinAndAreNeverSplit(t *testing.T) {
	got, err := read(t, ".env", "a=file\nb=file\n", "a=x,y=z", "c=")
	if want := (values{"a": "x,y=z", "b": "file", "c": ""}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestFaultsSayWhereAndQuoteNoValue(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"v.yaml", "a: 1\na: hunter2\n", "v.yaml:2: a: is given twice, first on line 1"},
		{"v.yaml", "a: 1\nb: [hunter2]\n", "v.yaml:2: b: must be text"},
		{"v.yaml", "a: null\n", "v.yaml:1: a: must be text"},
		{"v.yaml", "a: !hunter2\n", "v.yaml:1: a: starts with !"},
		{"v.yaml", "a: &hunter2\n", "v.yaml:1: a: starts with !"},
		{"v.yaml", "a: 1\nb: *hunter2\n", "v.yaml:2: a value starts with *"},
		{"v.yaml", "a: 1\nb: 2\nc: hunter2: x\n", "v.yaml:3: mapping values"},
		{"v.yaml", "- hunter2\n", "v.yaml:1: must be one mapping"},
		{"v.yaml", "a: 1\n---\nb: 2\n", "v.yaml:2: a second document"},
		{"v.json", "{\n\"a\": 1,\n\"a\": 2}", "v.json:3: a: is given twice, first on line 2"},
		{"v.json", "{\n\"a\": 1,\n}", "v.json:3: follows a comma after the last entry"},
		{"v.json", "{\n// hunter2\n}", "v.json:2: has a comment"},
		{"v.json", "{\na: 1}", "v.json:2: invalid character"},
		{"v.json", `{"a": null}`, "v.json:1: a: must be text"},
		{"v.json", "[]", "v.json:1: must be one mapping"},
		{"v.json", "", "v.json:1: unexpected end"},
		{"v.env", "a='1\n2'\nhunter2\n", "v.env:3: is not NAME=VALUE"},
		{"v.env", "a=1\nb=\"hunter2\n", "v.env:2: b: has a quote"},
		{"v.env", "a=1\nb=hunter2\xe9\n", "v.env:2: is not UTF-8"},
	} {
		_, err := read(t, c.name, c.text)
		if !errs.Is(err, errs.InvalidVars) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %s", c.text, err, c.want)
		}
	}
}
