package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shc/modules/spec"
)

// A cause names this many settings or files at most.
const mostNamed = 5

func arrow[V any](what string, before, after V) string {
	return fmt.Sprintf("%s %v → %v", what, before, after)
}

func list(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// Same compares two values as they are stored, where nil and empty are mostly alike.
func Same[V any](a, b V) bool {
	first, _ := json.Marshal(a) // plain data always encodes
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// differing returns the keys whose values differ, or that only one of the two has.
func differing[V any](a, b map[string]V, equal func(V, V) bool) (keys []string) {
	all := maps.Clone(b)
	if all == nil {
		return slices.Sorted(maps.Keys(a))
	}
	maps.Copy(all, a)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		first, inA := a[key]
		if second, inB := b[key]; inA != inB || !equal(first, second) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *planner) findCauses() {
	changed := map[string][]string{}
	for _, volume := range p.After.Volumes {
		old, _ := p.Before.Volume(volume.Name)
		changed[volume.Name] = changedFiles(old, volume)
	}
	for _, name := range p.After.Order() { // a lender comes before those that borrow from it
		service, _ := p.After.Service(name)
		old, _ := p.Before.Service(name)
		if old.Replicas == 0 {
			p.causes[name] = describeService(service)
			continue
		}
		causes := slices.Concat(p.imageCause(old, service), settingsCause(old, service), filesCause(service, changed), p.placeCause(service))
		switch {
		case len(causes) == 0 && p.Restoring:
			causes = []string{"the stack is restored"}
		case len(causes) == 0:
			causes = p.stateCause(name, min(old.Replicas, service.Replicas))
		case old.Replicas != service.Replicas:
			causes = append(causes, arrow("replicas", old.Replicas, service.Replicas))
		}
		p.causes[name] = strings.Join(causes, "; ")
	}
}

func (p *planner) imageCause(old, next spec.Service) []string {
	before, after := p.Before.Images[old.Image], p.After.Images[next.Image]
	switch {
	case spec.IsBuilt(old.Image) && spec.IsBuilt(next.Image) && before == after: // the files that changed are not in it
	case spec.IsBuilt(next.Image) && old.Image != next.Image:
		return []string{"a new build"}
	case old.Image != next.Image:
		return []string{arrow("image", old.Image, next.Image)}
	case before != after:
		return []string{arrow("image "+next.Image, short(before), short(after))}
	}
	return nil
}

func short(digest string) string {
	if _, hash, found := strings.Cut(digest, "sha256:"); found {
		return fmt.Sprintf("%.12s", hash)
	}
	return "(unknown)"
}

// settings are those of a service that are fixed when a container is made, by their names in a compose file.
func settings(s spec.Service) (fields map[string]json.RawMessage) {
	s.Replicas, s.DependsOn, s.Image, s.Pull, s.Order, s.Expose, s.Env = 0, nil, "", "", "", nil, nil
	encoded, _ := json.Marshal(s) // plain data always encodes
	_ = json.Unmarshal(encoded, &fields)
	return fields
}

func settingsCause(old, next spec.Service) (causes []string) {
	if names := differing(old.Env, next.Env, func(a, b string) bool { return a == b }); len(names) > 0 {
		causes = append(causes, "environment "+list(names))
	}
	return append(causes, differing(settings(old), settings(next), func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })...)
}

// changedFiles returns the paths that a deploy would write or remove. A volume that the bundle has no files for is left alone.
func changedFiles(old, next spec.Volume) []string {
	if len(next.Files) == 0 {
		return nil
	}
	byPath := func(files []spec.File) map[string]spec.File {
		indexed := make(map[string]spec.File, len(files))
		for _, file := range files {
			indexed[file.Path] = file
		}
		return indexed
	}
	return differing(byPath(old.Files), byPath(next.Files), spec.File.Equal)
}

func filesCause(service spec.Service, changed map[string][]string) []string {
	var targets []string
	for _, mount := range service.Mounts {
		if paths := changed[mount.Volume]; mount.File == "" && len(paths) > 0 || slices.Contains(paths, mount.File) {
			targets = append(targets, mount.Target)
		}
	}
	if len(targets) == 0 {
		return nil
	}
	return []string{"files at " + list(targets)}
}

func (p *planner) changesNetwork(service spec.Service) string {
	old, _ := p.Before.Service(service.Name)
	for _, attachment := range service.Networks {
		if p.NewNetworks[attachment.Network] != "" && old.Joins(attachment.Network) {
			return attachment.Network
		}
	}
	return ""
}

func (p *planner) placeCause(service spec.Service) (causes []string) {
	if network := p.changesNetwork(service); network != "" {
		causes = append(causes, "network "+network+" is replaced")
	}
	if routed := p.After.JoinsShared(service.Name); routed != p.Before.JoinsShared(service.Name) {
		verb := "leaves"
		if routed {
			verb = "joins"
		}
		causes = append(causes, "it "+verb+" the environment's network")
	}
	for _, lender := range service.Lenders() {
		if p.causes[lender] != "" {
			causes = append(causes, "it shares a namespace with "+lender)
		}
	}
	return causes
}

func (p *planner) stateCause(name string, replicas int) []string {
	for replica := 1; replica <= replicas; replica++ {
		switch seen, found := p.find(p.Before.Layout.Container(name, replica)); {
		case !found:
			return []string{"a container is missing"}
		case seen.Displaced != "":
			return []string{seen.Displaced}
		case p.Split && !seen.Running:
			return []string{"a failed upgrade left it stopped"}
		}
	}
	return nil
}
