// Package plan says what would change between two stacks, and why. It does no I/O.
package plan

import (
	"cmp"
	"fmt"
	"maps"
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
	// volume is set for a volume.
	volume *spec.Volume
}

// Diff lists the changes from before to after. Either may be nil; where neither is, rollout leads from one to the other.
func Diff(before, after *spec.Stack, rollout Rollout, data Data) []wire.Change {
	old, next := itemsOf(before), itemsOf(after)
	changes := []wire.Change{}
	for _, it := range next {
		change := wire.Change{Op: "create", Resource: it.resource, Name: it.name, Cause: it.summary}
		if at := slices.IndexFunc(old, it.same); at >= 0 {
			change.Op, change.Cause = it.since(old[at], rollout)
		} else if it.volume != nil && slices.Contains(data.Volumes, it.name) {
			change.Op, change.Cause = "keep", "holds data from an earlier install"
		}
		changes = append(changes, change)
	}
	for _, name := range data.Volumes { // those of images, and of earlier installs, are in no stack
		if it := (item{"volume", name, "", &spec.Volume{Name: name}}); !slices.ContainsFunc(old, it.same) {
			old = append(old, it)
		}
	}
	for _, it := range old {
		if !slices.ContainsFunc(next, it.same) {
			changes = append(changes, it.removal(after != nil, data))
		}
	}
	return withMoves(changes, rollout.Moves)
}

// withMoves has the rollout speak for the services, since it has seen their containers.
func withMoves(changes []wire.Change, moves []Move) []wire.Change {
	for _, move := range moves {
		change := wire.Change{Op: move.Op, Resource: "service", Name: move.Service, Cause: move.Cause, Interrupts: move.Interrupts}
		if at := slices.IndexFunc(changes, func(c wire.Change) bool { return c.Resource == change.Resource && c.Name == change.Name }); at >= 0 {
			changes[at] = change
		} else {
			changes = append(changes, change)
		}
	}
	return changes
}

func (it item) since(old item, rollout Rollout) (op, cause string) {
	switch {
	case it.resource == "network" && rollout.NewNetworks[it.name] != "":
		return "replace", rollout.NewNetworks[it.name]
	case it.volume != nil:
		return volumeSince(*old.volume, *it.volume)
	case it.summary != old.summary:
		return "update", it.summary + ", and was " + old.summary
	}
	return "keep", "unchanged"
}

func volumeSince(old, next spec.Volume) (op, cause string) {
	if paths := changedFiles(old, next); len(paths) > 0 {
		return "update", "files " + list(paths)
	}
	if old.Driver != next.Driver || !maps.Equal(old.Options, next.Options) {
		return "keep", "its new driver and options have no effect: a volume keeps those that it was made with"
	}
	return "keep", "unchanged"
}

func (it item) same(other item) bool { return it.resource == other.resource && it.name == other.name }

func (it item) removal(stays bool, data Data) wire.Change {
	op, cause := "delete", "goes with the stack"
	switch kept := it.volume != nil && it.volume.Kept(); {
	case it.resource == "integration" && data.Purge:
		cause = "with its data in the provider"
	case it.resource == "integration":
		cause = "the provider keeps its data"
	case kept && data.Purge:
		cause = "with all its data"
	case kept && stays:
		op, cause = "keep", "holds data"
	case kept:
		op, cause = "keep", "data outlives the stack"
	case stays:
		cause = "the new revision does not have it"
	}
	return wire.Change{Op: op, Resource: it.resource, Name: it.name, Cause: cause}
}

func itemsOf(stack *spec.Stack) []item {
	if stack == nil {
		return nil
	}
	var items []item
	for _, network := range stack.Networks {
		items = append(items, item{"network", network.Name, "private to the stack", nil})
	}
	for _, volume := range stack.Volumes {
		items = append(items, item{"volume", volume.Name, describeVolume(volume), &volume})
	}
	for _, service := range stack.Services {
		if service.Replicas > 0 {
			items = append(items, item{"service", service.Name, describeService(service), nil})
		}
	}
	for _, vapp := range stack.VApps {
		items = append(items, item{"vapp", vapp.Name, "version " + cmp.Or(vapp.Version, "unknown"), nil})
	}
	for _, link := range stack.Links {
		items = append(items, item{"integration", link.Plug, "to " + link.Provider + "/" + link.Socket, nil})
	}
	for _, segment := range stack.Segments() {
		items = append(items, item{"segment", segment, "shared with the stacks that it is granted to", nil})
	}
	for _, schedule := range stack.Schedules {
		items = append(items, item{"schedule", schedule.Job, schedule.Cron + " in " + cmp.Or(schedule.TimeZone, "UTC"), nil})
	}
	for _, route := range stack.Routes {
		target := fmt.Sprintf("to %s:%d", route.Service, route.Port)
		if route.Plain {
			target += ", with no TLS"
		}
		items = append(items, item{"host", route.Host + route.Path, target, nil})
	}
	for _, service := range stack.Services {
		for _, port := range service.HeldPorts() {
			items = append(items, item{"port", port.String(), describePort(service.Name, port), nil})
		}
	}
	return items
}

func describeService(service spec.Service) string {
	return fmt.Sprintf("%d × %s", service.Replicas, service.Image)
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
