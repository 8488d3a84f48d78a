package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shc/modules/spec"
	"shc/test/world"
)

// object is the engine's own JSON. A type would hide the fields that it lacks.
type object = map[string]any

// report has all that the engine says of a stack, by subject and field: "web.1 Config.User", "volume:data Driver".
type report map[string]string

// maker is Compose or shc.
type maker struct {
	// These are its labels.
	stack, service, replica string
	// nameOf returns the name that a volume or a network has in the compose file.
	nameOf func(kind string, inspected object) string
}

var (
	byCompose = maker{"com.docker.compose.project", "com.docker.compose.service", "com.docker.compose.container-number", func(kind string, inspected object) string {
		return at[string](inspected, "Labels", "com.docker.compose."+kind)
	}}
	byShc = maker{spec.LabelStack, spec.LabelService, spec.LabelReplica, func(_ string, inspected object) string {
		return scopedName.FindStringSubmatch(at[string](inspected, "Name"))[1]
	}}
	scopedName = regexp.MustCompile(`^[a-z]+-(.+?)(-[a-z0-9]{12}){1,2}$`)
)

func inspect(t *testing.T, kind string, list ...string) (found []object) {
	t.Helper()
	if ids := strings.Fields(world.Docker(t, append([]string{kind, "ls", "-q"}, list...)...)); len(ids) > 0 {
		if err := json.Unmarshal([]byte(world.Docker(t, append([]string{kind, "inspect"}, ids...)...)), &found); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func at[V any](value any, keys ...string) V {
	for _, key := range keys {
		parent, _ := value.(object)
		value = parent[key]
	}
	found, _ := value.(V)
	return found
}

// observe reports on a stack. Ids, and the names of volumes and networks, become <web.1>, <volume:data> and <network:default>.
func (m maker) observe(t *testing.T, folder string) report {
	t.Helper()
	filter := "--filter=label=" + m.stack + "=" + filepath.Base(folder)
	subjects, names := map[string]object{}, map[string]string{folder: "folder"}
	for _, network := range inspect(t, "network", filter) {
		subject := "network:" + m.nameOf("network", network)
		names[at[string](network, "Name")], names[at[string](network, "Id")] = subject, subject
		subjects[subject] = without(network, "Id", "Created", "Containers")
	}
	for _, volume := range inspect(t, "volume", filter) {
		name := m.nameOf("volume", volume)
		names[at[string](volume, "Name")], names[at[string](volume, "Mountpoint")] = "volume:"+name, "files:"+name
		subjects["volume:"+name] = without(volume, "CreatedAt")
	}
	for _, container := range inspect(t, "container", "--all", filter) {
		id, labels := at[string](container, "Id"), at[object](container, "Config", "Labels")
		subject := fmt.Sprint(labels[m.service], ".", labels[m.replica])
		names[id], names[id[:12]] = subject, subject
		subjects[subject] = describe(t, container)
	}
	return flatten(subjects, names)
}

func without(value object, keys ...string) object {
	for _, key := range keys {
		delete(value, key)
	}
	return value
}

// The engine makes up any address that does not start so.
const chosenMAC = "02:00:00:"

// describe keys each list whose order means nothing, and leaves out what differs between two runs of one tool.
func describe(t *testing.T, container object) object {
	t.Helper()
	config, host, networks := at[object](container, "Config"), at[object](container, "HostConfig"), at[object](container, "NetworkSettings", "Networks")
	id, env := at[string](container, "Id"), object{}
	for _, entry := range at[[]any](config, "Env") {
		if name, value, set := strings.Cut(entry.(string), "="); set {
			env[name] = value
		} else {
			env[name] = false
		}
	}
	config["Env"], host["Ulimits"], host["Mounts"] = env, keyed(at[[]any](host, "Ulimits"), "Name"), requestedMounts(host)
	if restart := at[object](host, "RestartPolicy"); restart["Name"] == "" {
		restart["Name"] = "no" // the engine's two spellings
	}
	sortTexts(host, "ExtraHosts", "")
	for _, endpoint := range networks {
		if !strings.HasPrefix(at[string](endpoint, "MacAddress"), chosenMAC) {
			delete(endpoint.(object), "MacAddress")
		}
		sortTexts(without(endpoint.(object), "EndpointID"), "Aliases", id[:12])
	}
	mounts := keyed(at[[]any](container, "Mounts"), "Destination")
	for _, mount := range mounts {
		delete(mount.(object), "Mode") // it echoes which of the two spellings asked for the mount
	}
	var files object
	if mounts["/files/site"] != nil {
		files = filesIn(t, id)
	}
	return object{
		"Name": container["Name"], "Image": container["Image"], "Path": container["Path"], "Args": container["Args"], "Status": at[string](container, "State", "Status"),
		"Config": config, "HostConfig": without(host, "Binds"), "Mounts": mounts, "Networks": networks, "Files": files,
	}
}

func keyed(items []any, key string) object {
	byKey := object{}
	for _, item := range items {
		name := at[string](item, key)
		byKey[name] = without(item.(object), key)
	}
	return byKey
}

// sortTexts keeps a text that is not the same in each run in one place.
func sortTexts(parent object, key, first string) {
	texts := at[[]any](parent, key)
	slices.SortFunc(texts, func(a, b any) int {
		return strings.Compare(strings.TrimPrefix(a.(string), first), strings.TrimPrefix(b.(string), first))
	})
	parent[key] = slices.Compact(texts)
}

// requestedMounts restates Binds, which is the engine's older spelling of Mounts.
func requestedMounts(host object) object {
	mounts := keyed(at[[]any](host, "Mounts"), "Target")
	for _, mount := range mounts {
		if options := at[object](mount, "BindOptions"); options["Propagation"] == "rprivate" { // the default
			delete(options, "Propagation")
		}
	}
	for _, bind := range at[[]any](host, "Binds") {
		parts := append(strings.Split(bind.(string), ":"), "rw")
		mount := object{"Type": "volume", "Source": parts[0]}
		if strings.HasPrefix(parts[0], "/") {
			mount["Type"], mount["BindOptions"] = "bind", object{"CreateMountpoint": true}
		}
		for option := range strings.SplitSeq(parts[2], ",") {
			switch option {
			case "rw", "rprivate": // the defaults
			case "ro":
				mount["ReadOnly"] = true
			case "nocopy":
				mount["VolumeOptions"] = object{"NoCopy": true}
			default:
				mount[option] = true
			}
		}
		mounts[parts[1]] = mount
	}
	return mounts
}

// filesIn reads the configs, secrets and relative binds, of which no inspection says enough.
func filesIn(t *testing.T, id string) object {
	t.Helper()
	const script = `for f in $(find /files /run/secrets -type f); do echo "$f $(stat -c '%a %u:%g' $f) $(cat $f)"; done`
	files := object{}
	for line := range strings.Lines(world.Docker(t, "exec", id, "sh", "-ec", script)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		files[fields[0]] = object{"Mode": fields[1], "Owner": fields[2], "Content": fields[3]}
	}
	return files
}

func flatten(subjects map[string]object, names map[string]string) report {
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, name, "<"+names[name]+">")
	}
	flat, rename := report{}, strings.NewReplacer(pairs...)
	for subject, fields := range subjects {
		for name, value := range fields {
			flat.add(subject+" "+name, value, rename)
		}
	}
	return flat
}

var isSetMember = regexp.MustCompile(` Config\.(ExposedPorts|Volumes)\.`)

// add takes null and empty for absent, but for the members of a set.
func (r report) add(field string, value any, rename *strings.Replacer) {
	items, isList := value.([]any)
	if fields, isObject := value.(object); isObject && (len(fields) > 0 || !isSetMember.MatchString(field)) {
		for name, inner := range fields {
			r.add(field+"."+rename.Replace(name), inner, rename)
		}
	} else if value != nil && (!isList || len(items) > 0) {
		encoded, _ := json.Marshal(value) // it came from JSON
		r[field] = rename.Replace(string(encoded))
	}
}
