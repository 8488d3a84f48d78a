// Package manifest reads a bundle's app.yaml and compose files. It does no I/O.
package manifest

import (
	"context"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"go.yaml.in/yaml/v4"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// App is an app.yaml.
type App struct {
	Name, Version, Description string
	Vars                       map[string]struct{ Default, Description string }
	Web                        *spec.Route
}

// MarksApp reports whether a folder with a file of that name is an app.
func MarksApp(name string) bool { return name == "app.yaml" || name == "compose.yaml" }

// ReadApp reads app.yaml. An app that has none is named after its folder.
func ReadApp(files *bundle.Bundle, folder string) (*App, error) {
	app := &App{Name: folder}
	file, _ := files.File("app.yaml")
	if err := yaml.Unmarshal(file.Content, app); err != nil {
		return nil, errs.InvalidApp.Newf("app.yaml: %v", err)
	}
	return app, nil
}

// DescribeVars lists the declared vars.
func (a *App) DescribeVars() []wire.AppVar {
	var vars []wire.AppVar
	for _, name := range slices.Sorted(maps.Keys(a.Vars)) {
		vars = append(vars, wire.AppVar{Name: name, Type: "string", Default: a.Vars[name].Default, Description: a.Vars[name].Description})
	}
	return vars
}

// Input is what an install adds to a bundle.
type Input struct {
	// Request has its Name filled in.
	Request wire.StackRequest
	// Kept holds the secret vars of earlier installs.
	Kept        map[string]string
	DefaultHost string
	// URL gives the address of HOST or HOST/PATH.
	URL         func(route string) string
	GatewayPort uint16
}

// Warm compiles the compose schema, which the first install would otherwise wait for.
func Warm() { _, _ = loadCompose([]byte("services: {a: {image: a}}"), map[string]string{}) }

// Load merges the vars and loads the compose model.
func Load(files *bundle.Bundle, app *App, in Input) (*spec.Stack, *types.Project, error) {
	values := map[string]string{"shc_stack": in.Request.Name}
	for name, declared := range app.Vars {
		values[name] = declared.Default
	}
	maps.Copy(values, in.Request.Vars)
	stack := &spec.Stack{App: app.Name, Version: app.Version}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		stack.Vars = append(stack.Vars, spec.Var{Name: name, Value: values[name]})
	}
	if app.Web != nil {
		route := *app.Web
		route.Host = in.DefaultHost
		stack.Routes = append(stack.Routes, route)
	}
	file, _ := files.File("compose.yaml")
	project, err := loadCompose(append([]byte{}, file.Content...), values)
	return stack, project, err
}

func loadCompose(content []byte, values map[string]string) (*types.Project, error) {
	details := types.ConfigDetails{WorkingDir: "/", Environment: values, ConfigFiles: []types.ConfigFile{{Filename: "compose.yaml", Content: content}}}
	project, err := loader.LoadWithContext(context.Background(), details, func(o *loader.Options) {
		o.SetProjectName("stack", true)
		o.SkipInclude, o.SkipExtends, o.SkipResolveEnvironment, o.SkipResolveLabels, o.ResolvePaths = true, true, true, true, false
	})
	if err != nil {
		return nil, errs.InvalidCompose.Newf("compose.yaml: %v", err)
	}
	return project, nil
}
