package manifest

import (
	"time"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// The limits of an app's compose files together, and again of app.yaml with the job files.
const (
	maxYAMLBytes  = 4 << 20
	maxYAMLValues = 100_000
	maxServices   = 500
	// The other limits keep a load far below this.
	maxLoadTime = 20 * time.Second
)

// parse reads one more YAML file, or returns nil with a fault.
func (r *reader) parse(name string, content []byte) *input.Node {
	top := &input.Node{File: name}
	if r.bytes += len(content); len(content) > input.MaxBytes {
		r.tooLarge(top, "is larger than %d MiB", input.MaxBytes>>20)
	} else if r.bytes > maxYAMLBytes {
		r.tooLarge(top, "with this one, the app's YAML files pass %d MiB", maxYAMLBytes>>20)
	}
	if r.overLimit {
		return nil
	}
	root, faults := input.YAML(name, content)
	if r.faults = append(r.faults, faults...); root == nil {
		return nil
	}
	if r.values += root.Size(); root.Size() > input.MaxValues {
		r.overLimit = true // input has said so
	} else if r.values > maxYAMLValues {
		r.tooLarge(top, "with this one, the app's YAML files pass %d values", maxYAMLValues)
	}
	if r.overLimit {
		return nil
	}
	return root
}

// tooLarge reports only the first limit that is passed, after which the work is cut short.
func (r *reader) tooLarge(n *input.Node, format string, args ...any) {
	if !r.overLimit {
		r.overLimit = true
		r.fault(n, format, args...)
	}
}

// refusal is nil if there are no faults.
func (r *reader) refusal(code errs.Code, files string) error {
	if r.overLimit {
		return errs.TooLarge.Faults(files+" are past a limit", r.faults)
	}
	return code.Faults(files+" have faults", r.faults)
}

// countServices comes before the library sees the file.
func (c *composing) countServices(root *input.Node) {
	services := root.Get("services")
	if services == nil {
		return
	}
	for _, service := range services.Items {
		if c.services[service.Key] = true; len(c.services) > maxServices {
			c.tooLarge(service, "the compose files have more than %d services", maxServices)
			return
		}
	}
}

// inTime is asked before each piece of work that a file can have repeated.
func (c *composing) inTime(at *input.Node) bool {
	if time.Now().After(c.deadline) {
		c.tooLarge(at, "the app takes more than %s to load", maxLoadTime)
	}
	return !c.overLimit
}
