package mcp

import (
	"context"

	"shc/modules/wire"
)

type stackSearch struct {
	place
	Search string `json:"search,omitempty" jsonschema:"Words that the stack's name, its app's or its hosts must all hold."`
	Socket string `json:"socket,omitempty" jsonschema:"Only stacks that offer this interface to plugs, such as postgres."`
	paging
}

type stackName struct {
	place
	Stack string `json:"stack" jsonschema:"The stack's name, from list_stacks."`
}

type stackSummary struct {
	Name     string   `json:"name"`
	Status   string   `json:"status"`
	App      string   `json:"app"`
	Version  string   `json:"version,omitempty"`
	Upgrade  string   `json:"upgrade,omitempty" jsonschema:"A higher version in the catalogue."`
	Revision int      `json:"revision"`
	URLs     []string `json:"urls,omitempty"`
}

func (t tools) addStacks() {
	add(t, "list_stacks", reads, "List the stacks (installed apps) of an environment by name, with their status and URLs.",
		func(ctx context.Context, c call, in stackSearch) (page[stackSummary], error) {
			stacks, err := c.FindStacks(ctx, wire.StackQuery{Page: in.query(), Search: in.Search, Socket: in.Socket})
			return pageOf(in.paging, stacks, func(s wire.Stack) stackSummary {
				return stackSummary{s.Name, s.Status, s.App, s.Version, s.Upgrade, s.Revision, s.URLs}
			}), err
		})
	add(t, "show_stack", reads, "Show a stack as it is now: status, revision, URLs, services with their containers, integrations and vars. Secret vars are masked.",
		func(ctx context.Context, c call, in stackName) (wire.Stack, error) { return c.Stack(ctx, in.Stack) })
}
