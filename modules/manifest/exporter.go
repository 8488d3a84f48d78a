package manifest

import (
	"strings"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

var labelName = spec.MustForm(`^[a-zA-Z][a-zA-Z0-9_]*$`, 100)

// exporter is a NAME.exporter.yaml.
type exporter struct {
	spec.Exporter
	labels []*input.Node
	at     *input.Node
}

func (e *exporter) fields(r *reader) fields {
	return fields{
		"service": r.text(&e.Service).about("Each of its replicas is a target."),
		"port":    parsed(r, &e.Port, wantPort, parsePort),
		"path":    r.urlPath(&e.Path).about("Defaults to /metrics."),
		"labels": r.named(scalar, func(label *input.Node) {
			if r.text(new(string)).read(label); !labelName.MatchString(label.Key) || strings.HasPrefix(label.Key, "shc_") {
				r.fault(label, "a label's name is a letter, then letters, digits and underscores, and does not start with shc_")
			}
			e.labels = append(e.labels, label)
		}).about("Added to each target. A value may hold vars."),
	}
}

func (a *App) addExporter(r *reader, name string, root *input.Node) {
	e := exporter{Name: name, Path: "/metrics", at: root}
	if r.mapping(root, e.fields(r)); r.require(root, "service", "port") && r.claim(a.taken.exporters, name, root) {
		a.exporters = append(a.exporters, e)
	}
}

func (t *attaching) exporters(a *App) (running []spec.Exporter) {
	for _, e := range a.exporters {
		e.Labels = map[string]string{}
		for _, label := range e.labels {
			e.Labels[label.Key] = t.expanded(label)
		}
		if t.runs(e.at.Get("service"), e.Service) {
			running = append(running, e.Exporter)
		}
	}
	return running
}
