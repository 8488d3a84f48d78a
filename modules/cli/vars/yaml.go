package vars

import (
	"strings"

	"shc/modules/platform/input"
)

func (f *file) readYAML(text []byte) {
	root, faults := input.YAML(f.path, text)
	if f.faults = append(f.faults, faults...); root == nil || root.Kind == input.Null {
		return
	}
	if root.Kind != input.Map {
		f.fault(root.Line, "", notMapping)
		return
	}
	for _, item := range root.Items {
		switch {
		case item.Kind == input.Map && strings.HasPrefix(item.Key, "x-"): // a place for anchors
		case item.Kind == input.List || item.Kind == input.Map || item.Kind == input.Null && item.Text != "":
			f.fault(item.Line, item.Key, notScalar)
		case item.Swallowed():
			f.fault(item.Line, item.Key, input.SwallowedFault)
		default:
			f.set(item.Line, item.Key, item.Text)
		}
	}
}
