package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"shc/modules/plan"
	"shc/modules/spec"
)

func shop(image string) *spec.Stack {
	return &spec.Stack{
		Services: []spec.Service{{Name: "web", Replicas: 1, Image: image, Ports: []spec.Port{{Host: 25, Target: 2525, Protocol: "tcp"}}}, {Name: "tool"}},
		Volumes:  []spec.Volume{{Name: spec.ConfigFiles, Files: []spec.File{{Path: "key"}}}, {Name: "data"}},
		Routes:   []spec.Route{{Host: "shop.example.com", Service: "web", Port: 80}},
	}
}

func TestDiff(t *testing.T) {
	for _, test := range []struct {
		before, after *spec.Stack
		data          plan.Data
		want          string
	}{
		{nil, shop("web:1"), plan.Data{Volumes: []string{"data"}}, `
create volume (configs and secrets): with 1 file
keep volume data: holds data from an earlier install
create service web: 1 × web:1
create host shop.example.com: to web:80
create port 25/tcp: public, to web:2525`},
		{&spec.Stack{Volumes: shop("").Volumes}, nil, plan.Data{Volumes: []string{"data", "db:/var/lib/db"}}, `
delete volume (configs and secrets): goes with the stack
keep volume data: data outlives the stack
keep volume db:/var/lib/db: data outlives the stack`},
		{&spec.Stack{}, nil, plan.Data{Volumes: []string{"db:/var/lib/db"}, Purge: true}, `
delete volume db:/var/lib/db: with all its data`},
	} {
		var got strings.Builder
		for _, c := range plan.Diff(test.before, test.after, plan.Rollout{}, test.data) {
			fmt.Fprintf(&got, "\n%s %s %s: %s", c.Op, c.Resource, c.Name, c.Cause)
		}
		if got.String() != test.want {
			t.Errorf("plan:%s\nwant:%s", &got, test.want)
		}
	}
}

func TestNesting(t *testing.T) {
	for test, refused := range map[[2]string]bool{
		{"./a", "./a ./a/b"}: true, {"./a ./a/b", "./a"}: true, {"./a/b", "."}: true, {"./a", "./a/b"}: true,
		{"./a ./a/b", "./a ./a/b"}: false, {"./a/b", "./a ./a/b"}: false, {"./a", "./ab data"}: false, {"", "./a ./a/b"}: false,
	} {
		var after spec.Stack
		for name := range strings.FieldsSeq(test[1]) {
			after.Volumes = append(after.Volumes, spec.Volume{Name: name})
		}
		if err := plan.CheckNesting("s", strings.Fields(test[0]), &after); (err != nil) != refused {
			t.Errorf("from %q to %q: %v", test[0], test[1], err)
		}
	}
}
