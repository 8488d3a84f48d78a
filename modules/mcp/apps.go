package mcp

import (
	"context"

	"shc/modules/wire"
)

type appSearch struct {
	place
	Search string `json:"search,omitempty" jsonschema:"Words that the name, the description or the tags must all hold. Omit it to list every app."`
	paging
}

type appName struct {
	place
	App string `json:"app" jsonschema:"The app's name, from search_apps."`
	release
}

type release struct {
	Repo    string `json:"repo,omitempty" jsonschema:"The repo to take the app from, if several have it."`
	Version string `json:"version,omitempty" jsonschema:"An exact version, a constraint such as ^1.2, or latest."`
}

type appSummary struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Repo        string `json:"repo"`
	Description string `json:"description"`
	Broken      bool   `json:"broken,omitempty" jsonschema:"It cannot be installed; show_app says why."`
}

func (t tools) addApps() {
	add(t, "search_apps", reads, "Search the catalogue of apps that can be installed. Gives, of each, the version that an install would take.",
		func(ctx context.Context, c call, in appSearch) (page[appSummary], error) {
			apps, err := c.FindApps(ctx, wire.AppQuery{Page: in.query(), Search: in.Search, Latest: true})
			return pageOf(in.paging, apps, func(a wire.App) appSummary {
				return appSummary{a.Name, a.Version, a.Repo, start(a.Description, 300), a.Error != nil}
			}), err
		})
	add(t, "show_app", reads, "Show what an app of the catalogue takes. Give install each var that is required and neither generated nor defaulted. "+
		"For each required plug, find a stack with list_stacks and socket set to the plug's interface, or install one, and name it in integrate.",
		func(ctx context.Context, c call, in appName) (wire.App, error) {
			return c.App(ctx, in.App, in.Repo, in.Version)
		})
}
