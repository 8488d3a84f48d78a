package importer

import (
	"regexp"
	"slices"
	"strings"

	"shc/modules/platform/input"
)

var (
	// Compose would take backups/daily:/data for a volume, whose name can have no slash.
	undottedPath = regexp.MustCompile(`^\w[\w.-]*/[^:$]*:`)
	// A folder beside the compose file's, or in the home folder, is only a place for data.
	nearbyPath = regexp.MustCompile(`^(?:\.\.|~)/(\w[^:$]*)(:|$)`)
)

// mendMounts says in shc's terms what the services' mounts mean.
func (d *draft) mendMounts() {
	services := map[string]*input.Node{}
	for _, service := range d.services() {
		services[service.Key] = service
		for _, mount := range itemsOf(service.Get("volumes")) {
			if undottedPath.MatchString(textOf(mount)) {
				source, rest, _ := strings.Cut(mount.Text, ":")
				setText(mount, inFiles(source)+":"+rest)
			} else if source := sourceOf(mount); nearbyPath.MatchString(textOf(source)) {
				setText(source, nearbyPath.ReplaceAllString(source.Text, "./outside/$1$2"))
			}
		}
	}
	shared := map[*input.Node][]*input.Node{}
	for _, service := range d.services() {
		if others := itemsOf(service.Get("volumes_from")); len(others) == 1 {
			if other := services[textOf(others[0])]; canShare(other) {
				shared[service] = slices.Concat(other.Get("volumes").Items, itemsOf(service.Get("volumes")))
			}
		}
	}
	for service, mounts := range shared {
		drop(service, func(key string) bool { return key == "volumes_from" })
		set(service, "volumes", &input.Node{Kind: input.List, Items: mounts})
	}
}

// canShare reports whether another service could name each of this one's mounts, of which it has a few.
func canShare(service *input.Node) bool {
	mounts := service.Get("volumes")
	if mounts == nil || len(mounts.Items) == 0 || len(mounts.Items) > 50 || service.Get("volumes_from") != nil {
		return false
	}
	return !slices.ContainsFunc(mounts.Items, func(mount *input.Node) bool {
		return mount.Get("source") == nil && !strings.Contains(textOf(mount), ":")
	})
}
