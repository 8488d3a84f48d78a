package policy

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Each field is given each of these, as its text, and as a key where it is a mapping. Policy has a branch for each.
const probeWords = `x 1 /x host none private default bridge local always raw tcp bind NONE size CHOWN shared rtprio host-gateway no-new-privileges
	service:other 127.0.0.1 0.0.0.0 /var/run/docker.sock /x:exec net.core.somaxconn service_started`

type probe struct {
	word   string
	number int64
}

// project is a valid one but for the field at path.
func (p probe) project(path []string) *types.Project {
	mount := types.ServiceVolumeConfig{Type: "volume", Source: "x", Target: "/x"}
	if slices.Contains(path, "bind") || slices.Contains(path, "source") {
		mount.Type, mount.Source = "bind", "/etc/localtime"
	}
	probed, other := types.ServiceConfig{Name: "x"}, types.ServiceConfig{Name: "other"}
	probed.Image, probed.Volumes, other.Image = "a", []types.ServiceVolumeConfig{mount}, "a"
	project := &types.Project{Services: types.Services{"x": probed, "other": other}, Configs: types.Configs{"x": {}}, Secrets: types.Secrets{"x": {}}}
	p.set(reflect.ValueOf(project), path)
	return project
}

func (p probe) set(value reflect.Value, path []string) {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		p.set(value.Elem(), path)
	case reflect.Slice:
		if value.Len() == 0 {
			value.Set(reflect.Append(value, seedOf(value.Type().Elem())))
		}
		p.set(value.Index(0), path)
	case reflect.Map:
		p.setEntry(value, path)
	case reflect.Struct:
		field, _ := fieldWithKey(value.Type(), path[0])
		p.set(value.FieldByIndex(field.Index), path[1:])
	case reflect.String:
		value.SetString(p.word)
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(p.number).Convert(value.Type()))
	}
}

func (p probe) setEntry(entries reflect.Value, path []string) {
	name, entry := p.word, reflect.New(entries.Type().Elem()).Elem()
	switch entry.Interface().(type) {
	case types.ServiceConfig, types.VolumeConfig, types.ConfigObjConfig, types.SecretConfig:
		name = "x"
	case types.NetworkConfig, *types.ServiceNetworkConfig:
		name = "default"
	case types.ServiceDependency:
		name = "other"
	}
	if entries.IsNil() {
		entries.Set(reflect.MakeMap(entries.Type()))
	} else if old := entries.MapIndex(reflect.ValueOf(name)); old.IsValid() {
		entry.Set(old)
	}
	p.set(entry, path[min(1, len(path)):])
	entries.SetMapIndex(reflect.ValueOf(name), entry)
}

// seedOf returns a list's entry that is valid by itself.
func seedOf(of reflect.Type) reflect.Value {
	for _, seed := range []any{
		types.ServicePortConfig{Target: 80, Published: "80"}, types.DeviceMapping{Source: "/dev/x"}, &types.IPAMPool{},
		types.ServiceConfigObjConfig{Source: "x", Target: "/file"}, types.ServiceSecretConfig{Source: "x"},
	} {
		if reflect.TypeOf(seed) == of {
			return reflect.ValueOf(seed)
		}
	}
	return reflect.Zero(of)
}

// conduct is what policy did with the probes of a field that it would run, given their grants.
type conduct struct {
	valid, notOnSwarm int
	grants            map[string]bool
}

func conductAt(t *testing.T, path []string) conduct {
	t.Helper()
	files, err := bundle.Assemble(nil)
	if err != nil {
		t.Fatal(err)
	}
	admit := func(p probe, swarm bool) *errs.Error {
		err := Admit(&spec.Stack{}, Input{Project: p.project(path), Files: files, Swarm: swarm, Locate: func(...string) errs.Finding { return errs.Finding{} }})
		if err == nil {
			return &errs.Error{Code: errs.GrantNeeded}
		}
		return errs.From(err, errs.InvalidCompose)
	}
	seen := conduct{grants: map[string]bool{}}
	for i, word := range strings.Fields(probeWords) {
		p := probe{word, []int64{1, 100, 1 << 26}[i%3]}
		if onCompose := admit(p, false); onCompose.Code == errs.GrantNeeded {
			seen.valid++
			for _, finding := range onCompose.Findings {
				seen.grants[grantKind(finding.Grant)] = true
			}
			if strings.Contains(admit(p, true).Error(), "cannot be expressed on Swarm") {
				seen.notOnSwarm++
			}
		}
	}
	return seen
}

func grantKind(grant string) string {
	if grant == "device:gpu" {
		return grant
	}
	kind, _, _ := strings.Cut(grant, ":")
	return kind
}

func grantsIn(text string) map[string]bool {
	kinds := map[string]bool{}
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		if _, err := ParseGrant(match[1]); err == nil {
			kinds[grantKind(match[1])] = true
		}
	}
	return kinds
}

func isBelow(inner, outer Field) bool {
	return len(inner.Path) > len(outer.Path) && slices.Equal(inner.Path[:len(outer.Path)], outer.Path)
}

func TestTheGrantAndSwarmColumnsAreWhatPolicyDoes(t *testing.T) {
	fields, err := Fields()
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range fields {
		name := strings.Join(field.Path, ".")
		if !field.Counts() || name == "include" || slices.ContainsFunc(fields, func(other Field) bool { return isBelow(other, field) }) {
			continue // the loader takes include away
		}
		for _, outer := range fields {
			if isBelow(field, outer) {
				field.Grants, field.NotOnSwarm = field.Grants+outer.Grants, field.NotOnSwarm+outer.NotOnSwarm
			}
		}
		seen := conductAt(t, field.Path)
		if seen.valid == 0 {
			t.Errorf("%s: policy takes none of the probes", name)
		}
		if !maps.Equal(seen.grants, grantsIn(field.Grants)) {
			t.Errorf("%s: policy asks for the grants %v, and the table says %q", name, seen.grants, field.Grants)
		}
		if (seen.notOnSwarm == 0) != (field.NotOnSwarm == "") || (seen.notOnSwarm == seen.valid) != (field.NotOnSwarm == anyValue) {
			t.Errorf("%s: Swarm refuses %d of %d values, and the table says %q", name, seen.notOnSwarm, seen.valid, field.NotOnSwarm)
		}
	}
}

func TestEveryFieldOfComposesSchemaHasAVerdict(t *testing.T) {
	fields, err := Fields()
	if err != nil || len(fields) < 200 {
		t.Fatalf("there are %d fields (%v)", len(fields), err)
	}
	for _, field := range fields {
		if field.Verdict == "" || !field.Counts() && field.Limits+field.Grants+field.NotOnSwarm != "" {
			t.Errorf("%+v has no verdict, or is qualified and does not count", field)
		}
	}
}
