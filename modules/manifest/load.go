package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/bundle"
	"shc/modules/manifest/recipe"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Input is what an install adds to a bundle.
type Input struct {
	// Request has its Name filled in, and the values of its Secrets among its Vars.
	Request wire.StackRequest
	// Kept holds the secret vars of earlier installs, and Generated those that only a var with a generator takes back.
	Kept, Generated map[string]string
	Earlier
	DefaultHost string
	// URL gives the address of HOST or HOST/PATH.
	URL func(route string, plain bool) string
	// GatewayPort and GatewayTLSPort are the node's ports that the gateway holds. The second may be 0.
	GatewayPort, GatewayTLSPort uint16
	// Exposed returns the TCP ports that an image declares. It is asked only if nothing else names a port.
	Exposed func(image, platform string) []uint16

	// DataID makes the names of the stack's sockets its own.
	DataID string
	// Links are the plugs that are connected. Offering names the stacks that have a socket of an interface.
	Links    []spec.Link
	Offering func(iface string) []string

	// Lint hears of the faults that need not end the load. With it, samples stand in for what only an install has.
	Lint func(error)
	// Whole says that the linted request has all the vars that there are.
	Whole bool
	// Outside takes the place of the request's Env and Files.
	Outside *Outside
	// Built hears of each image that a service is built as. Salt goes into the images' names.
	Built func(ref string, made *recipe.Recipe)
	Salt  string
}

func (in Input) linting() bool { return in.Lint != nil }

func (in Input) plain(host string) bool {
	return slices.ContainsFunc(in.Request.PlainHosts, func(text string) bool { return HostOf(text) == host })
}

// endingOn returns err, unless a lint has taken it.
func (in Input) endingOn(err error) error {
	if err == nil || !in.linting() {
		return err
	}
	in.Lint(err)
	return nil
}

// Loaded is an app that policy has yet to admit.
type Loaded struct {
	// Stack lacks its services, networks, volumes and grants.
	Stack *spec.Stack
	// Project holds the services that are switched on, with their env files, configs and secrets read.
	Project *types.Project
	// Files has the templates rendered.
	Files  *bundle.Bundle
	Locate spec.Locator
	// Request is that of the Input, less what no longer applies and with the images that Retag chose.
	Request wire.StackRequest
	// Displaced has the compose file's own image for each service of Request.Images.
	Displaced map[string]string
}

// Load merges the vars, renders the templates and loads the compose model. Its errors quote no secret.
func Load(files *bundle.Bundle, app *App, in Input) (*Loaded, error) {
	input.Quiet()
	hosts, err := parseHosts(in.Request.Hosts)
	if err != nil {
		return nil, err
	}
	own := app.ownVars(in, hosts)
	dropped := in.dropVars(app)
	var dotEnv map[string]string
	if !app.declared { // it supplies vars
		if dotEnv, err = readDotEnv(files, own.values(), in.Kept, in.Request.Vars); err != nil {
			return nil, err
		}
	}
	merged, fresh, err := app.mergeVars(in, own, dotEnv)
	if err := in.endingOn(cmp.Or(app.checkVApps(), err)); err != nil {
		return nil, err
	}
	if files, err = app.overlaid(files); err != nil {
		return nil, err
	}
	loaded := &Loaded{Stack: &spec.Stack{
		App: app.Name, Version: app.Version, Platform: app.platform, Storage: app.storage, Vars: merged.sorted(),
		NoRevert: !app.revert, Notes: append(dropped, fresh...), VApps: app.VApps(),
	}}
	if err := loaded.fill(files, app, in, merged, hosts); err != nil {
		return nil, errs.From(err, errs.InvalidCompose).Masked(loaded.Stack.Masker().Text)
	}
	return loaded, nil
}

func (a *App) ownVars(in Input, hosts []binding) vars {
	own := vars{"shc_stack": {Name: "shc_stack", Value: in.Request.Name, Default: true}}
	address := func(suffix, host, path string) {
		for name, value := range map[string]string{"shc_host" + suffix: host, "shc_url" + suffix: in.URL(host+path, in.plain(host))} {
			own[name] = spec.Var{Name: name, Value: value, Default: true}
		}
	}
	hosts = append(slices.Clone(hosts), binding{name: in.DefaultHost})
	address("", hosts[0].name, hosts[0].path)
	whole := hosts[slices.IndexFunc(hosts, binding.takesWebs)]
	for _, w := range a.webs {
		if w.name != "" {
			address("_"+strings.ReplaceAll(w.name, "-", "_"), w.name+"."+whole.name, "")
		}
	}
	return own
}

func readDotEnv(files *bundle.Bundle, known ...map[string]string) (map[string]string, error) {
	all := map[string]string{}
	for _, values := range known {
		maps.Copy(all, values)
	}
	file, _ := files.File(".env")
	values, faults := input.Env(".env", file.Content, all)
	return values, errs.InvalidVars.Faults("the app's .env has a fault", faults)
}

func (l *Loaded) fill(files *bundle.Bundle, app *App, in Input, merged vars, hosts []binding) (err error) {
	deadline := time.Now().Add(maxLoadTime)
	if l.Files, l.Stack.Rendered, err = app.render(files, merged); in.endingOn(err) != nil {
		return err
	}
	c := &composing{
		files: l.Files, app: app, vars: merged, notes: slices.Concat(l.Stack.Notes, app.notes),
		bases: map[string]*source{}, services: map[string]bool{}, deadline: deadline,
		lint: in.Lint, choice: choiceOf(files), parts: map[string]*input.Node{}, consumed: map[string]bool{}, recipes: map[string]*recipe.Recipe{},
	}
	c.refs = &references{Outside: c.outside(in)}
	if !app.declared {
		c.overDotEnv = l.Stack.KeptVars()
	}
	defer func() {
		for _, link := range in.Links {
			c.secrets = append(c.secrets, link.Secrets()...)
		}
		c.secrets = append(c.secrets, c.refs.values...)
		slices.Sort(c.secrets)
		l.Stack.Secrets, l.Stack.Notes, l.Locate = slices.Compact(c.secrets), c.notes, c.locate
	}()
	// Files count on these two, which Compose and the shell would offer.
	env := map[string]string{"COMPOSE_PROJECT_NAME": in.Request.Name, "PWD": "."}
	if _, found := l.Files.File(".env"); found && app.declared {
		maps.Copy(env, c.envFile(errs.Finding{}, ".env", merged.values()))
	}
	maps.Copy(env, merged.values())
	if l.Project = c.project(env); len(c.faults) > 0 {
		return c.err()
	}
	if l.Project.DisabledServices == nil {
		l.Project.DisabledServices = types.Services{}
	}
	app.choose(c, l.Project, env)
	for _, name := range l.Project.ServiceNames() {
		service := l.Project.Services[name]
		c.fillEnvironment(&service, env)
		l.Project.Services[name] = service
	}
	c.fillFiles(l.Project, env)
	c.findBuilds(l.Project, in)
	l.Request = in.Request
	if err := cmp.Or(c.err(), l.override(c, in), scale(l.Project, l.Request.Scale)); err != nil {
		return err
	}
	webs, err := app.attach(l.Stack, l.Project, in, merged)
	if in.endingOn(err) != nil {
		return err
	}
	r := &routing{composing: c, in: in, project: l.Project, webs: webs}
	err = r.build(hosts)
	l.Stack.Routes = r.routes
	return err
}
