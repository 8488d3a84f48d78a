// Package policy decides what of a compose model may run, and copies only that into a stack. It does no I/O.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// The limits of one stack.
const (
	maxContainers = 1000
	maxNetworks   = 64
	MaxVolumes    = 2000
	maxFileBytes  = 2 * bundle.MaxBytes
)

// These become parts of the engine's names.
var resourceName = spec.MustForm(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`, 100)

// Input is a loaded app, and what the operator allows it.
type Input struct {
	Project *types.Project
	Files   *bundle.Bundle
	Locate  spec.Locator
	Allow   []string
	// Swarm is the runtime that the stack is for.
	Swarm bool
	// Segments are those that the request joins.
	Segments []string
}

// InputOf takes an app as it was loaded, for the request that it was loaded with.
func InputOf(loaded *manifest.Loaded, allow []string) Input {
	return Input{
		Project: loaded.Project, Files: loaded.Files, Locate: loaded.Locate, Allow: allow,
		Swarm: loaded.Request.Runtime == spec.Swarm, Segments: loaded.Request.Segments,
	}
}

type admission struct {
	Input
	stack  *spec.Stack
	faults []errs.Finding

	networks map[string]spec.Network
	volumes  map[string]*spec.Volume
	// folders are the bundle's paths that have become volumes.
	folders map[string]*folder
	ports   []spec.Port
	// volumeNames finds a volume by the name that its file gave it, and linked a service's aliases from links.
	volumeNames map[string]string
	linked      map[string][]string
}

// Admit fills in the stack's services, networks, volumes and grants, or reports every violation.
func Admit(stack *spec.Stack, in Input) error {
	allowed, err := parseGrants(in.Allow)
	if err != nil {
		return err
	}
	a := newAdmission(stack, in)
	a.classify(reflect.ValueOf(in.Project), nil)
	for _, name := range in.Project.ServiceNames() {
		stack.Services = append(stack.Services, a.service(in.Project.Services[name]))
	}
	a.fillFolders()
	a.gather()
	if a.checkOrder() {
		a.connectShared()
		a.joinAsked()
	}
	a.isolateOnSwarm()
	running := a.needs()
	stack.Grants, _ = running.check(allowed, in.Locate)
	_, err = append(running, a.disabledNeeds()...).check(allowed, in.Locate)
	if missing, ok := errors.AsType[*errs.Error](err); ok && len(a.faults) > 0 {
		a.faults = append(a.faults, missing.Findings...)
	}
	return cmp.Or(errs.InvalidCompose.Faults("the compose files have faults", a.faults), checkSize(stack), err)
}

func newAdmission(stack *spec.Stack, in Input) *admission {
	return &admission{
		Input: in, stack: stack,
		networks: map[string]spec.Network{}, volumes: map[string]*spec.Volume{}, folders: map[string]*folder{},
		volumeNames: map[string]string{}, linked: linkedIn(in.Project),
	}
}

func (a *admission) refuse(keys []string, format string, args ...any) {
	fault := a.Locate(keys...)
	fault.Message = fmt.Sprintf(format, args...)
	a.faults = append(a.faults, fault)
}

func (a *admission) note(keys []string, format string, args ...any) {
	note := spec.Note{Field: strings.Join(keys, "."), Message: fmt.Sprintf(format, args...)}
	if len(a.stack.Notes) < 2000 && !slices.Contains(a.stack.Notes, note) {
		a.stack.Notes = append(a.stack.Notes, note)
	}
}

func (a *admission) checkName(keys []string) {
	if name := keys[len(keys)-1]; !resourceName.MatchString(name) {
		a.refuse(keys, "a name is up to 100 letters, digits, dots, dashes and underscores, and starts with a letter or digit")
	}
}

func (a *admission) labels(keys []string, labels map[string]string) map[string]string {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if prefix := spec.ReservedPrefix(key); prefix != "" {
			a.refuse(append(slices.Clip(keys), "labels", key), "labels that start with %s are reserved", prefix)
		}
	}
	return labels
}

func (a *admission) gather() {
	if len(a.networks) == 0 && slices.ContainsFunc(a.stack.Hooks.Commands(), func(c spec.Action) bool { return c.Image != "" }) {
		a.networks["default"] = spec.Network{Name: "default"}
	}
	for _, name := range slices.Sorted(maps.Keys(a.networks)) {
		a.stack.Networks = append(a.stack.Networks, a.networks[name])
	}
	for _, name := range slices.Sorted(maps.Keys(a.volumes)) {
		volume := *a.volumes[name]
		slices.SortFunc(volume.Files, func(a, b spec.File) int { return strings.Compare(a.Path, b.Path) })
		volume.Files = slices.CompactFunc(volume.Files, func(a, b spec.File) bool { return a.Path == b.Path })
		a.stack.Volumes = append(a.stack.Volumes, volume)
	}
}

func checkSize(stack *spec.Stack) error {
	var containers, fileBytes int
	for _, service := range stack.Services {
		containers += min(service.Replicas, 1<<20)
	}
	for _, volume := range stack.Volumes {
		for _, file := range volume.Files {
			fileBytes += len(file.Content)
		}
	}
	for _, size := range []struct {
		what       string
		has, limit int
	}{
		{"containers", containers, maxContainers}, {"networks", len(stack.Networks), maxNetworks},
		{"volumes", len(stack.Volumes), MaxVolumes}, {"bytes of mounted files", fileBytes, maxFileBytes},
	} {
		if size.has > size.limit {
			return errs.TooLarge.Newf("the stack has %d %s, and may have %d", size.has, size.what, size.limit)
		}
	}
	return nil
}
