package runtime

import (
	"cmp"
	"context"
	"path"

	"shc/modules/platform/steps"
	"shc/modules/platform/yamlout"
	"shc/modules/spec"
)

// The stack's directory is for people to read. Nothing is ever loaded from it, and it holds no secret.
const (
	varsFile     = "vars.yaml"
	composeFile  = "compose.yaml"
	renderedDir  = "files"
	renderedNote = "# What shc runs, with secrets masked. Changing this file has no effect.\n"
)

func directoryOf(scope spec.Scope) string {
	return path.Join("stacks", scope.Tenant, scope.Environment)
}

func (t Target) directory() string { return path.Join(directoryOf(t.Scope), t.Name) }

// RemoveDirectories removes the folder of an environment, or a tenant, that has no stacks.
func (r *Runtime) RemoveDirectories(nodeName string, scope spec.Scope) error {
	return r.nodes.Host(nodeName).RemoveFiles(directoryOf(scope))
}

func (r *Runtime) defineDirectory(engine *steps.Engine) {
	removeAll := on(r, func(_ context.Context, _ *steps.Step, t Target, _ steps.None) error {
		return t.Host.RemoveFiles(t.directory())
	})
	r.writeVars = steps.Define(engine, steps.Kind[steps.None]{Name: "directory.create", Do: on(r, writeVars), Undo: removeAll})
	r.removeDirectory = steps.Define(engine, steps.Kind[steps.None]{Name: "directory.remove", Do: removeAll})
	r.refreshDirectory = steps.Define(engine, steps.Kind[steps.None]{
		Name: "directory.refresh",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, o steps.None) error {
			return cmp.Or(t.Host.RemoveFiles(t.directory()), writeVars(ctx, s, t, o), render(ctx, s, t, o))
		}),
	})
	r.render = steps.Define(engine, steps.Kind[steps.None]{
		Name: "directory.render",
		Do:   on(r, render),
		Undo: on(r, func(_ context.Context, _ *steps.Step, t Target, _ steps.None) error {
			return t.Host.RemoveFiles(path.Join(t.directory(), composeFile), path.Join(t.directory(), renderedDir))
		}),
	})
}

// WriteVars makes the stack's directory, with vars.yaml in it.
func (r *Runtime) WriteVars() steps.Node { return r.writeVars("write "+varsFile, steps.None{}) }

// Render writes the admitted stack and its templates into the stack's directory.
func (r *Runtime) Render() steps.Node { return r.render("render "+composeFile, steps.None{}) }

func writeVars(_ context.Context, _ *steps.Step, t Target, _ steps.None) error {
	text, err := yamlout.Marshal(t.Spec().ShownVars())
	if err != nil {
		return err
	}
	return t.Host.WriteFiles(t.directory(), []spec.File{{Path: varsFile, Content: append([]byte(renderedNote), text...)}})
}

type rendered struct {
	Services map[string]spec.Service `json:"services,omitempty"`
	Networks []spec.Network          `json:"networks,omitempty"`
	Volumes  []spec.Volume           `json:"volumes,omitempty"`
	Routes   []spec.Route            `json:"routes,omitempty"`
}

func render(_ context.Context, _ *steps.Step, t Target, _ steps.None) error {
	stack := t.Spec()
	mask := stack.Masker()
	shown := rendered{Services: map[string]spec.Service{}, Routes: stack.Routes}
	for _, service := range stack.Services {
		shown.Services[service.Name] = mask.Service(service)
	}
	for _, network := range stack.Networks {
		network.Labels, network.Options = mask.Map(network.Labels), mask.Map(network.Options)
		shown.Networks = append(shown.Networks, network)
	}
	for _, volume := range stack.Volumes {
		volume.Files, volume.Labels, volume.Options = nil, mask.Map(volume.Labels), mask.Map(volume.Options)
		shown.Volumes = append(shown.Volumes, volume)
	}
	text, err := yamlout.Marshal(shown)
	if err != nil {
		return err
	}
	files := []spec.File{{Path: composeFile, Content: []byte(renderedNote + mask.Text(string(text)))}}
	for _, file := range stack.Rendered {
		files = append(files, spec.File{Path: path.Join(renderedDir, file.Path), Content: file.Content})
	}
	return t.Host.WriteFiles(t.directory(), files)
}
