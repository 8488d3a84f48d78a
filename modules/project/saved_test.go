package project_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/project"
	"shc/test/saving"
)

func read(name, text string) *project.Stack {
	return project.ReadStack(fstest.MapFS{name: {Data: []byte(text)}}, ".", "folder", project.Options{})
}

func TestADeployFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "app: wiki\nversion: \"1.10\"\nvars:\n  title: café\n  pin: \"010\"\nhosts:\n  - a.test\nscale:\n  web: \"2\"\nreplace: true\n"
	want := read("shc.yaml", clean).Request
	if got := fmt.Sprintln(want.Version, want.Vars, want.Hosts, want.Scale, want.Replace); got != "1.10 map[pin:010 title:café] [a.test] map[web:2] true\n" {
		t.Fatalf("the clean file gave %s", got)
	}
	ways := saving.YAML(clean)
	ways["unquoted"] = strings.NewReplacer(`"`, "", "true", "Yes").Replace(clean)
	ways["anchors"] = "x-a: &a {title: café, pin: shadowed}\n" + strings.Replace(clean, "title: café", "<<: *a", 1)
	ways["one host"] = strings.Replace(clean, "\n  - a.test", " a.test", 1)
	ways["a host as a mapping"] = strings.Replace(clean, "a.test", "{name: a.test}", 1)
	for way, text := range ways {
		for _, name := range []string{"shc.yaml", "shc.yml"} {
			if got := read(name, text); got.Problems != nil || !reflect.DeepEqual(got.Request, want) {
				t.Errorf("%s, %s, gave %+v %v", name, way, got.Request, got.Problems)
			}
		}
	}
}

func TestADeployFilesVarsStayAsTyped(t *testing.T) {
	for _, value := range append(saving.Unquoted(), "True") {
		if got := read("shc.yaml", "app: wiki\nvars: {a: "+value+"}"); got.Request.Vars["a"] != value {
			t.Errorf("%s gave %q %v", value, got.Request.Vars, got.Problems)
		}
	}
}

func TestADeployFileThatCouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"app: wiki\nvars:\n  a: !hunter2": "shc.yaml:3: vars.a: starts with ! or &",
		"app: wiki\nvars:\n  a: &hunter2": "shc.yaml:3: vars.a: starts with ! or &",
		"app: wiki\nvars: [a=hunter2]":    "shc.yaml:2: vars: must be a mapping",
		"version: '3.8'":                  "version choose among the catalogue's apps",
	} {
		if got := fmt.Sprint(read("shc.yaml", text).Problems); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
