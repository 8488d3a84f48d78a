package importer

import (
	"regexp"
	"strings"

	"shc/modules/platform/input"
)

var coolifyComment = regexp.MustCompile(`(?m)^#[ \t]*(\w+)[ \t]*:(.*)$`)

// coolify translates a compose file whose comments describe it, and whose SERVICE_… vars ask for secrets and hosts.
func coolify(d *draft) {
	text, about := d.read(d.template.Path), map[string]string{}
	for _, match := range coolifyComment.FindAllSubmatch(text, -1) {
		about[string(match[1])] = strings.Trim(string(match[2]), " \t\"'")
	}
	if d.hidden = about["ignore"] == "true"; d.hidden || !d.parseCompose(text) {
		return
	}
	d.describe(about["slogan"], strings.Split(about["category"]+","+about["tags"], ","), about["documentation"])
	if about["amd_only"] == "true" {
		d.app.Platform = &platform{"amd64"}
	} else if about["arm_only"] == "true" {
		d.app.Platform = &platform{"arm64"}
	}
	awaited := awaitedServices(d)
	for _, service := range d.services() {
		for _, mount := range itemsOf(service.Get("volumes")) {
			coolifyMount(d, mount)
		}
		if mayEnd := isTrue(service.Get("exclude_from_hc")) || awaited[service.Key]; service.Get("restart") == nil && mayEnd {
			set(service, "restart", scalar("on-failure"))
		} else if service.Get("restart") == nil {
			set(service, "restart", scalar("unless-stopped"))
		}
		drop(service, func(key string) bool { return key == "exclude_from_hc" })
	}
	coolifyRoutes(d, about["port"])
	coolifyVars(d)
}

// awaitedServices are those that others wait to see finish.
func awaitedServices(d *draft) map[string]bool {
	awaited := map[string]bool{}
	for _, service := range d.services() {
		for _, dependency := range itemsOf(service.Get("depends_on")) {
			if textOf(dependency.Get("condition")) == "service_completed_successfully" {
				awaited[dependency.Key] = true
			}
		}
	}
	return awaited
}

// coolifyMount takes out a file's content, and the keys that Compose lacks.
func coolifyMount(d *draft, mount *input.Node) {
	source, content := sourceOf(mount), mount.Get("content")
	name, rest := textOf(source), ""
	if at := strings.Index(name, ":"); at >= 0 && source == mount {
		name, rest = name[:at], name[at:]
	}
	isDirectory := isTrue(mount.Get("is_directory")) || isTrue(mount.Get("isDirectory"))
	isFile := content != nil && content.Kind == input.Scalar && name != "" && !isDirectory
	if isFile {
		name = rewrite(name, func(r reference) string { return r.argument })
		d.addFile(strings.TrimPrefix(name, "~"), literal(content.Text))
		set(mount, "type", scalar("bind"))
	}
	if relative := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~"); isFile || relative && !strings.Contains(name, "$") {
		setText(source, inFiles(strings.TrimPrefix(name, "~"))+rest)
	}
	if strings.HasPrefix(textOf(source), "${") {
		setText(source, rewrite(source.Text, func(r reference) string {
			if strings.HasPrefix(r.argument, ".") && !strings.Contains(r.argument, "$") {
				r.argument = inFiles(r.argument)
			}
			return r.String()
		}))
	}
	drop(mount, func(key string) bool {
		return key == "content" || key == "is_directory" || key == "isDirectory" || key == "mode"
	})
}
