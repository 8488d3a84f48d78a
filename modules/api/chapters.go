package api

import "strings"

// chapters has the tag of the calls in the OpenAPI document, by what their paths name first.
var chapters = map[string]string{
	"stacks": "Stacks", "bundles": "Stacks", "uploads": "Stacks", "integrations": "Stacks", "exporters": "Stacks",
	"deployments": "Deployments", "follows": "Deploying on push", "webhooks": "Deploying on push",
	"apps": "Catalogue", "repos": "Catalogue", "volumes": "Storage and networks", "networks": "Storage and networks",
	"backups": "Backups", "backup-schedules": "Backups", "backup-key": "Backups", "server": "Backups",
	"certificates": "Certificates and DNS", "hosts": "Certificates and DNS", "zones": "Certificates and DNS",
	"secrets": "Secrets", "registries": "Secrets", "nodes": "Nodes", "join-tokens": "Nodes", "leftovers": "Nodes",
	"metrics": "Monitoring", "receivers": "Monitoring",
	"whoami": "Access", "login": "Access", "tokens": "Access", "users": "Access", "audit": "Access",
}

func chapterOf(path string) string {
	for _, prefix := range []string{inScope, inTenant, root} {
		path = strings.TrimPrefix(path, prefix)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if chapter, has := chapters[first]; has {
		return chapter
	}
	return "Tenants"
}
