package manifest_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"shc/modules/manifest"
)

func TestReferencesAreFilledInOnce(t *testing.T) {
	known := map[string]string{
		"A": "${env:B}", "STAGE": "prod", "conf/prod": "${file:../word}\n${env:STAGE}\n", "word": "\ufeffsaved\r\n", "self": "${file:./self}", "wasted": strings.Repeat("$$", 4e5) + "${env:A",
		"bomb0": strings.Repeat("${file:bomb1}", 1000), "bomb1": strings.Repeat("${file:bomb2}", 1000), "bomb2": strings.Repeat("${file:word}", 1000),
	}
	find := func(name string) (string, error) {
		if value, found := known[name]; found {
			return value, nil
		}
		return "", fs.ErrNotExist
	}
	outside := manifest.Outside{Env: find, File: func(name string) ([]byte, error) { text, err := find(name); return []byte(text), err }}
	for written, want := range map[string]string{
		"${env:A}":                             "${env:B}",
		"${file:conf/${env:STAGE}}":            "saved\nprod\n",
		"$${env:A} $$ $A ${env:-a}":            "${env:A} $$ $A ${env:-a}",
		"${env:A:-a password}":                 "is not ${env:NAME}; it takes no default",
		"${file:self}":                         "the files go in a circle: self → self",
		"${file:/etc/passwd}":                  "must be a relative path",
		"${env:A":                              "is not closed",
		strings.Repeat("${file:wasted}", 1900): "references pass 16 MiB",
		"${file:bomb0}":                        "or 2000 in number",
		strings.Repeat("${env:", 5e4) + "A" + strings.Repeat("}", 5e4): "nested more than 20 deep",
	} {
		file, faults := manifest.ReadDeployFile("shc.yaml", fmt.Appendf(nil, "vars: {v: %q}", written), outside)
		if got := fmt.Sprint(faults); len(faults) == 0 && file.Vars["v"] != want || len(faults) > 0 && !strings.Contains(got, want) {
			t.Errorf("%.40s gives %q and %.300s, want %q", written, file.Vars["v"], got, want)
		}
	}
}
