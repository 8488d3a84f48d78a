package mcp

import (
	"context"
	"maps"
	"slices"

	"shc/modules/bundle"
	"shc/modules/client"
	"shc/modules/wire"
)

// settings are what an install and an upgrade share. Grants are left out: a model must not open the host to a stack on its own.
type settings struct {
	release
	Compose   string            `json:"compose,omitempty" jsonschema:"The text of a compose file, in place of an app of the catalogue."`
	Files     map[string]string `json:"files,omitempty" jsonschema:"The text of other files beside the compose file, by relative path, such as app.yaml."`
	Vars      map[string]string `json:"vars,omitempty" jsonschema:"Values of the app's vars. Each is a string, even a number or a boolean."`
	Secrets   map[string]string `json:"secrets,omitempty" jsonschema:"Vars that take the value of one of the environment's stored secrets, which each names."`
	Hosts     []string          `json:"hosts,omitempty" jsonschema:"Host names to serve, each NAME[/PATH][=SERVICE[:PORT]]. An app with a web page gets one by default."`
	Ports     []string          `json:"ports,omitempty" jsonschema:"Ports to publish on the node, each N/tcp or N/tcp=SERVICE:PORT."`
	Integrate []string          `json:"integrate,omitempty" jsonschema:"Stacks to connect the app's plugs to, each STACK[:PLUG]."`
	Scale     map[string]int    `json:"scale,omitempty" jsonschema:"Replicas by service."`
	Images    map[string]string `json:"images,omitempty" jsonschema:"Images by service, in place of those in the compose file."`
	Disk      string            `json:"disk,omitempty" jsonschema:"The room for its data, such as 5GiB."`
}

// request uploads the files, if there are any, as a folder of that name.
func (s settings) request(ctx context.Context, c call, folder string) (req wire.StackRequest, err error) {
	req = wire.StackRequest{
		Repo: s.Repo, Version: s.Version, Vars: s.Vars, Secrets: s.Secrets, Integrate: s.Integrate, Scale: s.Scale, Images: s.Images, Disk: s.Disk,
		// A model may send an empty list to mean nothing, which the API would take for "remove them all".
		Hosts: append([]string(nil), s.Hosts...), Ports: append([]string(nil), s.Ports...),
	}
	var files []bundle.File
	if s.Compose != "" {
		files = append(files, bundle.File{Path: "compose.yaml", Content: []byte(s.Compose)})
	}
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		files = append(files, bundle.File{Path: path, Content: []byte(s.Files[path])})
	}
	if files != nil {
		req.Folder = folder
		req.Bundle, err = c.UploadFiles(ctx, files...)
	}
	return req, err
}

type installing struct {
	place
	App     string `json:"app,omitempty" jsonschema:"An app of the catalogue. Give this or compose."`
	Stack   string `json:"stack,omitempty" jsonschema:"The new stack's name: lower-case letters, digits and dashes. Defaults to the app's, and is needed with compose."`
	Runtime string `json:"runtime,omitempty" jsonschema:"compose, the default, or swarm."`
	settings
}

func (in installing) change(ctx context.Context, c call) (client.Change, error) {
	req, err := in.request(ctx, c, in.Stack)
	req.Name, req.App, req.Runtime = in.Stack, in.App, in.Runtime
	return client.Install(req), err
}

type guard struct {
	ExpectedRevision int `json:"expected_revision,omitempty" jsonschema:"Refuse unless the stack is still at this revision."`
}

type upgrading struct {
	stackName
	settings
	Tag   string   `json:"tag,omitempty" jsonschema:"A new tag for the app's own image."`
	Pull  bool     `json:"pull,omitempty" jsonschema:"Ask the registries what each image's tag stands for now."`
	Unset []string `json:"unset,omitempty" jsonschema:"Vars that go back to their defaults."`
	guard
}

func (in upgrading) change(ctx context.Context, c call) (client.Change, error) {
	stack, err := c.Stack(ctx, in.Stack)
	if err != nil {
		return client.Change{}, err
	}
	req, err := in.request(ctx, c, stack.App)
	return client.Upgrade(in.Stack, wire.UpgradeRequest{StackRequest: req, Tag: in.Tag, Pull: in.Pull, Unset: in.Unset, ExpectedRevision: in.ExpectedRevision}), err
}

type rollingBack struct {
	stackName
	To int `json:"to,omitempty" jsonschema:"A revision, from list_deployments. Defaults to the last good one before the present."`
	guard
}

func (in rollingBack) change(context.Context, call) (client.Change, error) { //nolint:unparam // as the interface changing has it
	return client.Rollback(in.Stack, wire.RollbackRequest{To: in.To, ExpectedRevision: in.ExpectedRevision}), nil
}

type uninstalling struct {
	stackName
	DeleteData bool `json:"delete_data,omitempty" jsonschema:"Also delete its volumes, its secrets and its data in other stacks, for good. Only if the user has asked for that."`
}

func (in uninstalling) change(context.Context, call) (client.Change, error) { //nolint:unparam // as the interface changing has it
	return client.Uninstall(in.Stack, wire.Removal{Volumes: in.DeleteData}), nil
}
