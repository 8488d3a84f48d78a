package e2e

import (
	"net/http"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

var releasedApp = files{
	"app.yaml":     "name: store\nvars: {password: {generate: 16}}\n",
	"compose.yaml": "services:\n  db: {image: IMAGE, command: [testapp], expose: [8080], environment: [password], volumes: [./conf:/conf]}\n",
	"conf/a":       "shipped",
}

// Each folder in testdata is the data directory of a release, with its database as SQL. Its server
// had installed hello, and kept the data of releasedApp; since 0.2.0 it also has a tenant, since 0.3.0 a certificate and a zone, and since
// 0.4.0 an environment with repos, an integration, a VApp and a schedule.
// Those folders never change, and their keys guard nothing else.
func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	expect.EachRelease(t, func(t *testing.T, release string, server *world.Server) {
		hello := stackOf(t, server, "hello")
		requireEqual(t, "hello's greeting", hello.Vars["greeting"], "Still here")
		requireWords(t, hello.URLs[0], "hello.example.com")
		deployments := world.Decode[[]wire.Deployment](t, server.Call(http.MethodGet, server.Scope()+"/deployments", nil), http.StatusOK)
		requireEqual(t, "the number of deployments", len(deployments), 3)
		requireEqual(t, "a stored step", world.Step(t, server.Deployment(t, deployments[0].ID), "wait for web").Parts[0].Result, "accepts connections")
		server.Must(t, "upgrade", "hello", "--var", "greeting=Upgraded")
		requireWords(t, server.Fetch("hello.example.com", "/").Body, "Upgraded")
		server.Must(t, "rollback", "hello")
		requireWords(t, server.Fetch("hello.example.com", "/").Body, "Still here")
		server.Uninstall(t, "hello", false)

		server.Install(t, upload(t, server, "kept", releasedApp))
		requireEqual(t, "what the kept stack sees", inside(t, server, "kept", "db", "echo $password $(cat /conf/a)"), "from-the-first-release shipped")
		if release >= "0.2.0" {
			requireReleasedTenant(t, server)
		}
		if release >= "0.3.0" {
			requireWords(t, server.Must(t, "certificate", "list"), "secure.example.com")
			requireWords(t, server.Must(t, "dns", "list"), "example.org", "rfc2136", "192.0.2.7")
		}
		if release >= "0.4.0" {
			requireReleasedCatalogue(t, server.In("default", "staging"))
		}
	})
}

func requireReleasedTenant(t *testing.T, server *world.Server) {
	t.Helper()
	login := server.As("").Call(http.MethodPost, "/api/v1/login", wire.LoginRequest{Tenant: "acme", User: "lead", Password: "a stored password"})
	member := server.As(world.Decode[wire.Token](t, login, http.StatusCreated).Token).In("acme", "production")
	requireEqual(t, "the quota", *member.Quota(t, "acme").Limit.Stacks, 7)
	member.Must(t, "install", "hello", "--secret", "greeting", "--host", "acme.example.com")
	requireWords(t, server.Fetch("acme.example.com", "/").Body, "A stored secret")
	requireWords(t, member.Must(t, "audit"), "lead@acme", string(errs.SecretSet))
}

func requireReleasedCatalogue(t *testing.T, server *world.Server) {
	t.Helper()
	requireWords(t, server.Run("repo", "sync", "fetched").Stderr, "connection refused") // so its URL and login were unsealed
	requireWords(t, server.Must(t, "job", "list", "reader"), "@yearly Europe/Berlin", "greet")
	server.Must(t, "upgrade", "store")
	server.Must(t, "upgrade", "reader", "--var", "word=upgraded", "--pull")
	requireWords(t, server.Must(t, "run", "reader", "greet"), "upgraded by the VApp, as readerulz6ni33wjdj")
	requireEqual(t, "the link's password", inside(t, server, "reader", "web", "echo $key"), "cr64wm7saf4e2dwvkjv5lsn4gqhewdcf")
	server.Must(t, "install", "reader", "--stack", "second", "--repo", "fetched", "--integrate", "store")
}
