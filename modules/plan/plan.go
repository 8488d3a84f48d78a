// Package plan says what would change between two stacks, and why. It does no I/O.
package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"shc/modules/spec"
	"shc/modules/wire"
)

// Data is what the stack's data record holds, and what is to become of it.
type Data struct {
	Volumes []string
	Purge   bool
}

// item is one resource of a stack.
type item struct {
	resource, name, summary string
	value                   any
}

// Diff lists the changes from before to after. Either may be nil.
func Diff(before, after *spec.Stack, data Data) []wire.Change {
	old, next := itemsOf(before), itemsOf(after)
	changes := []wire.Change{}
	for _, it := range next {
		op, cause := "create", it.summary
		at := slices.IndexFunc(old, it.same)
		switch {
		case at >= 0 && reflect.DeepEqual(old[at].value, it.value):
			op, cause = "keep", "unchanged"
		case at >= 0:
			op = "replace"
		case it.resource == "volume" && slices.Contains(data.Volumes, it.name):
			op, cause = "keep", "holds data from an earlier install"
		}
		changes = append(changes, wire.Change{Op: op, Resource: it.resource, Name: it.name, Cause: cause})
	}
	for _, name := range data.Volumes { // those of images, and of earlier installs, are in no stack
		if it := (item{"volume", name, "", spec.Volume{Name: name}}); !slices.ContainsFunc(old, it.same) {
			old = append(old, it)
		}
	}
	for _, it := range old {
		if !slices.ContainsFunc(next, it.same) {
			changes = append(changes, it.removal(data))
		}
	}
	return changes
}

func (it item) same(other item) bool { return it.resource == other.resource && it.name == other.name }

func (it item) removal(data Data) wire.Change {
	op, cause := "delete", "goes with the stack"
	if volume, ok := it.value.(spec.Volume); ok && volume.Kept() {
		if op, cause = "keep", "data outlives the stack"; data.Purge {
			op, cause = "delete", "with all its data"
		}
	}
	return wire.Change{Op: op, Resource: it.resource, Name: it.name, Cause: cause}
}

func itemsOf(stack *spec.Stack) []item {
	if stack == nil {
		return nil
	}
	var items []item
	for _, network := range stack.Networks {
		items = append(items, item{"network", network.Name, "private to the stack", network})
	}
	for _, volume := range stack.Volumes {
		items = append(items, item{"volume", volume.Name, describeVolume(volume), volume})
	}
	for _, service := range stack.Services {
		if service.Replicas > 0 {
			items = append(items, item{"service", service.Name, fmt.Sprintf("%d × %s", service.Replicas, service.Image), service})
		}
	}
	for _, route := range stack.Routes {
		items = append(items, item{"host", route.Host + route.Path, fmt.Sprintf("to %s:%d", route.Service, route.Port), route})
	}
	for _, service := range stack.Services {
		for _, port := range service.HeldPorts() {
			items = append(items, item{"port", port.String(), describePort(service.Name, port), port})
		}
	}
	return items
}

func describeVolume(volume spec.Volume) string {
	files := len(slices.DeleteFunc(slices.Clone(volume.Files), func(file spec.File) bool { return file.Dir }))
	switch files {
	case 0:
		return "empty"
	case 1:
		return "with 1 file"
	}
	return fmt.Sprintf("with %d files", files)
}

func describePort(service string, port spec.Port) string {
	reach := "public"
	if strings.HasPrefix(port.HostIP, "127.") || port.HostIP == "::1" {
		reach = "local to the node"
	}
	return fmt.Sprintf("%s, to %s:%d", reach, service, port.Target)
}
