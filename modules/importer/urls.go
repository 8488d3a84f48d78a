package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var writtenURL = regexp.MustCompile(`https?://\$(?:\{(\w+)\}|(\w+))(?::(\d+))?([^\w.:$-]|$)`)

// mendURLs is needed since a template cannot know whether its host will have HTTPS, nor the gateway's port.
func (d *draft) mendURLs() {
	for value := range scalars(d.compose) {
		setText(value, d.withOwnURLs(value.Text))
	}
	for _, v := range d.vars {
		v.Default = d.withOwnURLs(v.Default)
	}
	for name, content := range d.files {
		d.files[name] = d.withOwnURLs(content)
	}
}

// withOwnURLs replaces each URL of one of the stack's hosts that has no port, or has the container's.
func (d *draft) withOwnURLs(expression string) string {
	return writtenURL.ReplaceAllStringFunc(expression, func(url string) string {
		match := writtenURL.FindStringSubmatch(url)
		name, port, rest := cmp.Or(match[1], match[2]), match[3], match[4]
		if v := d.byName[name]; v != nil {
			name = soleReference(v.Default)
		}
		suffix, isHost := strings.CutPrefix(name, "shc_host")
		routed := func(w web) bool { return address("host", w.Subdomain) == refer(name) && w.Port == webPort(port) }
		if !isHost || port != "" && !slices.ContainsFunc(d.app.Web, routed) {
			return url
		}
		return refer("shc_url"+suffix) + rest
	})
}
