package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

// With each {job: NAME} replaced by its job.
const maxActions = 1000

// place is a command's use of a service or of the host, checked once the compose model is known.
type place struct {
	spec.Action
	// hook is empty for an action that no deployment runs.
	hook spec.Hook
	at   *input.Node
}

// actions reads hooks and jobs, once every job is known.
type actions struct {
	*reader
	app    *App
	jobs   map[string]*input.Node
	hooks  []*input.Node
	others []*input.Node

	hook     spec.Hook
	entering []string
	count    int
}

func newActions(r *reader, app *App) *actions {
	return &actions{reader: r, app: app, jobs: map[string]*input.Node{}}
}

func (a *actions) readHooks(n *input.Node) {
	known := fields{}
	for _, event := range []string{"install", "uninstall", "upgrade", "backup", "restore"} {
		read := func(n *input.Node) { a.hooks = append(a.hooks, n) }
		if event == "backup" || event == "restore" {
			read = a.unused("never runs: this server has no " + event)
		}
		known["pre_"+event], known["post_"+event] = read, read
	}
	a.mapping(n, known)
}

func (a *actions) unused(note string) func(*input.Node) {
	return func(n *input.Node) {
		a.others = append(a.others, n)
		a.app.note(n, note)
	}
}

func (a *actions) readWorkflows(n *input.Node) {
	for _, item := range a.entries(n) {
		a.unused("never runs: this server has no workflows")(item)
	}
}

func (a *actions) readSockets(n *input.Node) {
	for _, item := range a.entries(n) {
		known := fields{"interface": a.text(new(string)), "service": a.text(new(string)), "values": func(n *input.Node) { a.entries(n) }}
		for _, verb := range []string{"connect", "disconnect", "purge", "dump", "load"} {
			known[verb] = func(n *input.Node) { a.others = append(a.others, n) }
		}
		a.mapping(item, known)
		a.app.note(item, "has no effect: this server does not connect apps")
	}
}

func (a *actions) readJobs(n *input.Node) {
	for _, item := range a.entries(n) {
		a.addJob(item.Key, item)
	}
}

func (a *actions) addJobFiles(files *bundle.Bundle) {
	for _, file := range files.Files() {
		if name, isJob := strings.CutSuffix(file.Path, jobSuffix); isJob && !strings.Contains(name, "/") {
			if root := a.parse(file.Path, file.Content); root != nil {
				a.addJob(name, root)
			}
		}
	}
}

func (a *actions) addJob(name string, n *input.Node) {
	if first := a.jobs[name]; first != nil {
		a.fault(n, "job %s is also declared at %s:%d", name, first.File, first.Line)
	}
	job := *n
	job.Items = slices.DeleteFunc(slices.Clone(n.Items), func(item *input.Node) bool { return item.Key == "schedule" })
	if schedule := n.Get("schedule"); schedule != nil {
		if !isSchedule(schedule.Text) {
			a.fault(schedule, `must be a cron schedule without a time zone, such as "0 7 * * *"`)
		}
		a.app.note(schedule, "has no effect: this server runs job "+name+" only from hooks")
	}
	a.jobs[name], a.others = &job, append(a.others, &job)
}

func isSchedule(text string) bool {
	if strings.Contains(text, "TZ=") { // the parser would read the zone from the server's disk
		return false
	}
	_, err := cron.ParseStandard(text)
	return err == nil
}

func (a *actions) resolve() {
	for _, n := range a.others {
		a.action(n, nil)
	}
	for _, n := range a.hooks {
		if a.hook = spec.Hook(n.Key); a.app.hooks == nil {
			a.app.hooks = spec.Hooks{}
		}
		a.app.hooks[a.hook] = a.action(n, nil)
	}
	// A job's faults come up at each use.
	seen := map[string]bool{}
	a.faults = slices.DeleteFunc(a.faults, func(f errs.Finding) bool {
		twice := seen[f.String()]
		seen[f.String()] = true
		return twice
	})
}

// action reads a command or a block. known holds the further keys that it may have.
func (a *actions) action(n *input.Node, known fields) (action spec.Action) {
	if a.count++; a.count > maxActions {
		if a.count == maxActions+1 {
			a.fault(n, "with its jobs filled in, the app has more than %d actions", maxActions)
		}
		return action
	}
	var timeout time.Duration
	var job string
	phase := func(into **spec.Action) func(*input.Node) {
		return func(n *input.Node) { *into = new(a.action(n, nil)) }
	}
	all := fields{
		"timeout": a.duration(&timeout), "job": a.text(&job), "run": a.command(&action.Run),
		"service": a.text(&action.Service), "image": a.text(&action.Image), "exec": a.text(&action.Exec), "host": a.flag(&action.Host),
		"sequence": a.block(&action.Sequence), "parallel": a.block(&action.Parallel), "nodes": a.nodes(&action.Nodes),
		"try": phase(&action.Try), "catch": phase(&action.Catch), "finally": phase(&action.Finally),
		"push": a.text(new(string)), "to": a.text(new(string)),
	}
	maps.Copy(all, known)
	a.mapping(n, all)
	if a.checkShape(n, action); job != "" {
		action = a.job(n.Get("job"), job)
	}
	action.Timeout = cmp.Or(spec.Duration(timeout), action.Timeout)
	return action
}

func (a *actions) checkShape(n *input.Node, action spec.Action) {
	count := func(keys ...string) int {
		return len(slices.DeleteFunc(keys, func(key string) bool { return n.Get(key) == nil || n.Get(key).Kind == input.Null }))
	}
	places := count("service", "image", "exec", "host")
	switch {
	case count("run", "job", "push", "sequence", "parallel", "nodes", "try") != 1:
		a.fault(n, "needs exactly one of run, job, sequence, parallel, nodes and try")
	case count("push") == 1 && a.hook != "":
		a.fault(n, "push is not supported")
	case count("catch", "finally") > 0 && action.Try == nil:
		a.fault(n, "catch and finally go only with try")
	case places != count("run") || places == 1 && action.Service+action.Image+action.Exec == "" && !action.Host:
		a.fault(n, "run goes with exactly one of service, image, exec and host: true")
	case action.Exec != "" && a.hook == spec.PostUninstall:
		a.fault(n, "post_uninstall runs when the containers are gone; use service instead of exec")
	case places == 1:
		a.app.places = append(a.app.places, place{action, a.hook, n})
	}
}

func (a *actions) command(into *[]string) func(*input.Node) {
	return func(n *input.Node) {
		if a.texts(into)(n); len(*into) == 0 || (*into)[0] == "" {
			a.fault(n, "is empty")
		} else if n.Kind == input.Scalar {
			*into = []string{"sh", "-c", n.Text}
		}
	}
}

func (a *actions) job(at *input.Node, name string) spec.Action {
	switch {
	case a.jobs[name] == nil:
		a.fault(at, "there is no job %q", name)
	case slices.Contains(a.entering, name):
		a.fault(at, "job %s runs itself", name)
	default:
		a.entering = append(a.entering, name)
		defer func() { a.entering = a.entering[:len(a.entering)-1] }()
		action := a.action(a.jobs[name], nil)
		action.Name = name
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

func (a *actions) block(into *[]spec.Action) func(*input.Node) {
	return func(n *input.Node) {
		for _, item := range a.children(n) {
			*into = append(*into, a.action(item, nil))
		}
	}
}

func (a *actions) nodes(into *[]spec.Action) func(*input.Node) {
	return func(n *input.Node) {
		needs := map[string][]string{}
		for _, item := range a.children(n) {
			var name string
			var deps []string
			action := a.action(item, fields{"name": a.text(&name), "deps": a.texts(&deps)})
			if _, twice := needs[name]; twice || name == "" {
				a.fault(item, "needs a name of its own")
			}
			action.Name, action.Deps, needs[name] = name, deps, deps
			*into = append(*into, action)
		}
		for i, action := range *into {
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
}
