package importer

import (
	"cmp"
	"slices"
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

// caprover translates a one-click app. Of a service it keeps only what CapRover reads, since the rest was never tried.
func caprover(d *draft) {
	if !d.parseCompose(d.read(d.template.Path)) {
		return
	}
	about, services := d.compose.Get("caproverOneClickApp"), d.services()
	values := newCaproverValues(d, itemsOf(about.Get("variables")))
	names, taken := map[string]string{}, map[string]bool{}
	for _, service := range services {
		names[service.Key] = unique(cmp.Or(spec.NameFor(values.fixed(service.Key)), "app"), "-", func(name string) bool { return taken[name] })
		taken[names[service.Key]] = true
	}
	public := caproverPublic(services)
	within(len(public), maxRoutes, "routes")
	subdomains := map[string]string{}
	for _, service := range public {
		subdomains[service.Key] = d.subdomain(strings.TrimPrefix(names[service.Key], "app-"))
	}
	values.declare(subdomains)
	translated := &input.Node{Kind: input.Map}
	for _, service := range services {
		own := caproverService(values, service, names)
		own.Key, translated.Items = names[service.Key], append(translated.Items, own)
	}
	d.compose = under("services", translated)
	for _, service := range public {
		// A template that names no port may well have forgotten to say that a database has no pages.
		port := values.expand("port", textOf(service.Get("caproverExtra").Get("containerHttpPort")))
		d.route(web{Service: names[service.Key], Port: webPort(cmp.Or(port, "80")), Subdomain: subdomains[service.Key], Optional: port == ""})
	}
	instructions := about.Get("instructions")
	d.describe(textOf(about.Get("description")), nil,
		textOf(about.Get("documentation")), values.shown(textOf(instructions.Get("start"))), values.shown(textOf(instructions.Get("end"))))
}

func isPublic(service *input.Node) bool {
	hidden := service.Get("caproverExtra").Get("notExposeAsWebApp")
	return textOf(hidden) == "" || strings.EqualFold(textOf(hidden), "false")
}

// caproverPublic puts first the service that has the app's own name, else one that names its port and that nothing depends on.
func caproverPublic(services []*input.Node) []*input.Node {
	needed := map[string]bool{}
	for _, service := range services {
		for _, dependency := range itemsOf(service.Get("depends_on")) {
			needed[cmp.Or(dependency.Key, dependency.Text)] = true
		}
	}
	rank := func(service *input.Node) int {
		hasPort, onTop := service.Get("caproverExtra").Get("containerHttpPort") != nil, !needed[service.Key]
		return slices.Index([]bool{service.Key == capAppName, hasPort && onTop, hasPort, onTop, true}, true)
	}
	public := slices.DeleteFunc(slices.Clone(services), func(service *input.Node) bool { return !isPublic(service) })
	slices.SortStableFunc(public, func(a, b *input.Node) int { return rank(a) - rank(b) })
	return public
}

func caproverService(values *caproverValues, from *input.Node, names map[string]string) *input.Node {
	name, to := names[from.Key], &input.Node{Kind: input.Map}
	expanded := func(n *input.Node) *input.Node {
		for value := range scalars(n) {
			setText(value, values.expand(name, value.Text))
		}
		return n
	}
	if lines := from.Get("caproverExtra").Get("dockerfileLines"); lines != nil && textOf(from.Get("image")) == "" {
		var dockerfile strings.Builder
		for line := range scalars(expanded(lines)) {
			dockerfile.WriteString(line.Text + "\n")
		}
		set(to, "build", under("dockerfile_inline", scalar(dockerfile.String())))
	}
	for _, mount := range itemsOf(from.Get("volumes")) { // a stack's volumes are its own already
		if source, rest, _ := strings.Cut(textOf(mount), ":"); strings.HasPrefix(source, capAppName) {
			setText(mount, "app"+source[len(capAppName):]+":"+rest)
		}
	}
	for _, port := range itemsOf(from.Get("ports")) { // CapRover publishes both, unless it is told which
		if ports := from.Get("ports"); ports.Kind == input.List && strings.Contains(textOf(port), ":") && !strings.Contains(port.Text, "/") {
			ports.Items = append(ports.Items, scalar(port.Text+"/udp"))
		}
	}
	for _, key := range []string{"image", "hostname", "ports", "volumes", "cap_add"} {
		if n := from.Get(key); len(itemsOf(n)) > 0 {
			set(to, key, expanded(n))
		}
	}
	// CapRover's command replaces the image's entrypoint, which one that starts with an option cannot mean.
	if command := from.Get("command"); len(itemsOf(command)) > 0 && strings.HasPrefix(textOf(itemsOf(command)[0]), "-") {
		set(to, "command", expanded(command))
	} else if len(itemsOf(command)) > 0 {
		set(to, "entrypoint", expanded(command))
	}
	if environment := caproverEnvironment(values, name, from.Get("environment")); environment != nil {
		set(to, "environment", listOf(environment...))
	}
	if dependencies := caproverDependencies(from, names); dependencies != nil {
		set(to, "depends_on", listOf(dependencies...))
	}
	set(to, "restart", scalar("always"))
	if restart := textOf(from.Get("restart")); !isPublic(from) && (restart == "no" || restart == "on-failure") { // such as a migration
		set(to, "restart", scalar("on-failure"))
	}
	alias := values.expand(name, from.Key)
	set(to, "networks", under("default", under("aliases", listOf("srv-captain--"+alias, alias))))
	return to
}

// caproverEnvironment returns a list, in which a key may hold vars too.
func caproverEnvironment(values *caproverValues, service string, environment *input.Node) (entries []string) {
	for _, s := range settingsOf(environment) {
		entries = append(entries, values.expand(service+"_"+s.key, s.key+"="+s.value))
	}
	return entries
}

func caproverDependencies(service *input.Node, names map[string]string) (known []string) {
	for _, dependency := range itemsOf(service.Get("depends_on")) {
		if name := names[cmp.Or(dependency.Key, dependency.Text)]; name != "" && name != names[service.Key] {
			known = append(known, name)
		}
	}
	slices.Sort(known)
	return slices.Compact(known)
}
