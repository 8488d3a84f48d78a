package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

// With each {job: NAME} replaced by its job.
const maxActions = 1000

// place is a command's use of a service or of the host, checked once the compose model is known.
type place struct {
	spec.Action
	hook spec.Hook
	at   *input.Node
}

// actions reads every action of an app, once all of its jobs and workflows are known.
type actions struct {
	*reader
	app *App
	// names are those of the jobs and the workflows together, since `shc run` takes either.
	names   map[string]*input.Node
	pending []place

	hook     spec.Hook
	entering []string
	count    int
}

func newActions(r *reader, app *App) *actions {
	return &actions{reader: r, app: app, names: map[string]*input.Node{}}
}

// later is a field whose action is read by resolve.
func (a *actions) later(hook spec.Hook) field {
	return field{schema: anAction, read: func(n *input.Node) {
		a.pending, a.app.written[hook] = append(a.pending, place{hook: hook, at: n}), n
	}}
}

func (a *actions) hooksField() field {
	known := fields{}
	for _, when := range []string{"pre_", "post_"} {
		for _, event := range []string{"install", "uninstall", "upgrade", "backup", "restore"} {
			known[when+event] = a.later(spec.Hook(when + event))
		}
	}
	return a.object(known)
}

func (a *actions) section(name string, item func() *schema) field {
	return a.named(item, func(n *input.Node) { a.add(name, n.Key, n) })
}

func (a *actions) add(section, name string, n *input.Node) {
	if section == spec.Jobs {
		n = a.app.takeSchedule(a.reader, name, n)
	}
	if a.claim(a.names, name, n) {
		a.later(spec.HookAt(section, name)).read(n)
	}
}

func (a *actions) jobSchema() *schema { return a.schemaWith(new(schedule).fields(a.reader)) }

func (a *actions) resolve() {
	for _, p := range a.pending {
		if a.hook = p.hook; a.app.hooks == nil {
			a.app.hooks = spec.Hooks{}
		}
		a.app.hooks[p.hook] = a.action(p.at, nil)
	}
}

// written is an action as app.yaml has it.
type written struct {
	spec.Action
	timeout       time.Duration
	job, workflow string
}

func (a *actions) fields(w *written) fields {
	phase := func(into **spec.Action) field {
		return field{func(n *input.Node) { *into = new(a.action(n, nil)) }, anAction}
	}
	return fields{
		"name":     a.text(&w.Name).about("Labels the step."),
		"timeout":  a.duration(&w.timeout).about("Such as 90s. A command has 15m unless it gives one."),
		"run":      a.command(&w.Run).about("A string runs in sh, and a list as it is."),
		"service":  a.text(&w.Service).about("Run in a throwaway container like this service."),
		"image":    a.text(&w.Image).about("Run in a throwaway container of this image."),
		"exec":     a.text(&w.Exec).about("Run in this service's running container."),
		"host":     a.flag(&w.Host).about("Run on the node, which needs the grant host-command."),
		"job":      a.text(&w.job).about("Run the job of this name."),
		"workflow": a.text(&w.workflow).about("Run the workflow of this name."),
		"push":     a.text(&w.Push).about("Push this service's image."),
		"to":       a.text(&w.To).about("The name to push it under. It may hold vars."),
		"sequence": a.block(&w.Sequence).about("In order, until one fails."),
		"parallel": a.block(&w.Parallel).about("At once; waits for all."),
		"nodes":    a.nodes(&w.Nodes).about("One at a time, each after its deps."),
		"try":      phase(&w.Try), "catch": phase(&w.Catch), "finally": phase(&w.Finally),
	}
}

func (a *actions) schemaWith(more fields) *schema {
	all := a.fields(new(written))
	maps.Copy(all, more)
	return all.schema()
}

// action reads a command or a block. more holds the further keys that it may have.
func (a *actions) action(n *input.Node, more fields) spec.Action {
	if a.count++; a.count > maxActions {
		if a.count == maxActions+1 {
			a.fault(n, "with its jobs filled in, the app has more than %d actions", maxActions)
		}
		return spec.Action{}
	}
	var w written
	all := a.fields(&w)
	maps.Copy(all, more)
	a.mapping(n, all)
	a.checkShape(n, w)
	action := w.Action
	if w.job != "" {
		action = a.call(n.Get("job"), spec.HookAt(spec.Jobs, w.job))
	} else if w.workflow != "" {
		action = a.call(n.Get("workflow"), spec.HookAt(spec.Workflows, w.workflow))
	}
	action.Name, action.Timeout = cmp.Or(w.Name, action.Name), cmp.Or(spec.Duration(w.timeout), action.Timeout)
	return action
}

func (a *actions) checkShape(n *input.Node, w written) {
	count := func(keys ...string) int {
		return len(slices.DeleteFunc(keys, func(key string) bool {
			value := n.Get(key)
			return value == nil || value.Kind == input.Null || value.Kind == input.Scalar && value.Text == "" && key != "run"
		}))
	}
	places := count("service", "image", "exec", "host")
	switch {
	case count("run", "job", "workflow", "push", "sequence", "parallel", "nodes", "try") != 1:
		a.fault(n, "needs exactly one of run, job, workflow, push, sequence, parallel, nodes and try")
	case count("push") != count("to"):
		a.fault(n, "push and to go together")
	case count("catch", "finally") > 0 && w.Try == nil:
		a.fault(n, "catch and finally go only with try")
	case places != count("run") || places == 1 && w.Service+w.Image+w.Exec == "" && !w.Host:
		a.fault(n, "run goes with exactly one of service, image, exec and host: true")
	case w.Exec != "" && a.hook == spec.PostUninstall:
		a.fault(n, "post_uninstall runs when the containers are gone; use service instead of exec")
	case w.IsCommand():
		a.app.places = append(a.app.places, place{w.Action, a.hook, n})
	}
}

func (a *actions) command(into *[]string) field {
	words := a.texts(into)
	return field{schema: words.schema, read: func(n *input.Node) {
		if words.read(n); len(*into) == 0 || (*into)[0] == "" {
			a.fault(n, "is empty")
		} else if n.Kind == input.Scalar {
			*into = []string{"sh", "-c", n.Text}
		}
	}}
}

// call returns the action of a job or a workflow.
func (a *actions) call(at *input.Node, called spec.Hook) spec.Action {
	switch name := at.Text; {
	case a.app.written[called] == nil && a.app.Extends != "": // it may be the parent's
	case a.app.written[called] == nil:
		a.fault(at, "there is no %s %q", at.Key, name)
	case slices.Contains(a.entering, name):
		a.fault(at, "%s %s runs itself", at.Key, name)
	default:
		a.entering = append(a.entering, name)
		defer func() { a.entering = a.entering[:len(a.entering)-1] }()
		action := a.action(a.app.written[called], nil)
		if action.Name = name; called.Section() == spec.Jobs {
			action.Job = cmp.Or(action.Job, name)
		}
		return action
	}
	return spec.Action{}
}

func (a *actions) children(n *input.Node) []*input.Node {
	if n.Kind != input.List || len(n.Items) == 0 {
		a.fault(n, "must be a list of actions")
		return nil
	}
	return n.Items
}

func (a *actions) block(into *[]spec.Action) field {
	return field{schema: listOf(anAction), read: func(n *input.Node) {
		for _, item := range a.children(n) {
			*into = append(*into, a.action(item, nil))
		}
	}}
}

func (a *actions) nodes(into *[]spec.Action) field {
	aNode := func() *schema {
		itself := field{}.shaped(schema{Ref: "#/definitions/action/properties/nodes"})
		return a.schemaWith(fields{"deps": a.texts(nil).about("The nodes that come first."), "nodes": itself})
	}
	return field{schema: listOf(aNode), read: func(n *input.Node) {
		needs := map[string][]string{}
		for _, item := range a.children(n) {
			var deps []string
			action := a.action(item, fields{"deps": a.texts(&deps)})
			if _, twice := needs[action.Name]; twice || action.Name == "" {
				a.fault(item, "needs a name of its own")
			}
			action.Deps, needs[action.Name] = deps, deps
			*into = append(*into, action)
		}
		a.checkDeps(n, *into, needs)
	}}
}

func (a *actions) checkDeps(n *input.Node, nodes []spec.Action, needs map[string][]string) {
	for i, action := range nodes {
		for _, dep := range action.Deps {
			if _, known := needs[dep]; !known {
				a.fault(n.Items[i], "there is no node %q beside it", dep)
			}
		}
	}
	if _, cycle := spec.Sorted(needs); cycle != nil {
		a.fault(n, "the deps go in a circle: %s", strings.Join(cycle, " → "))
	}
}
