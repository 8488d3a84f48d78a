package policy

import (
	"reflect"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func TestEveryComposeFieldHasAClass(t *testing.T) {
	seen := map[string]bool{}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(of.Elem())
		case reflect.Struct:
			seen[of.Name()] = true
			class := table()[of.Name()]
			for _, field := range reflect.VisibleFields(of) {
				switch key := keyOf(field); {
				case class.field([]string{key}).Counts():
					visit(field.Type)
				case key != "" && class.verdict(key) == "":
					t.Errorf("%s.%s has no class", of.Name(), key)
				}
			}
		default:
		}
	}
	if visit(reflect.TypeFor[types.Project]()); len(seen) != len(table()) {
		t.Errorf("the model has the types %v, and the table %d", seen, len(table()))
	}
}

func TestRecheckUsesTheSameGrants(t *testing.T) {
	reach := spec.Service{Mounts: []spec.Mount{{HostPath: "/srv/a"}}, Isolation: spec.Isolation{PID: "container:ours", Cgroup: "private"}}
	if err := Recheck(reach, []spec.Grant{"host-path:/srv"}); err != nil {
		t.Error(err)
	}
	if err := Recheck(reach, []spec.Grant{"privileged"}); !errs.Is(err, errs.GrantNeeded) {
		t.Errorf("got %v", err)
	}
}
