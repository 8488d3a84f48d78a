package console

import (
	"net/http"
	"strings"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

const password = "correct horse battery"

// shop's install waits in its hook until release is called.
const shopApp = `name: shop
version: VERSION
description: A small shop, with a worker and a nightly report
tags: [commerce]
vars:
  owner: {required: true, pattern: ".+@.+", description: Who gets the reports}
  title: {default: Corner shop, description: What the front page says}
  currency: {type: enum, values: [EUR, USD], default: EUR}
  admin_password: {secret: true, generate: 24}
  database_url: {secret: true, default: "integration+db://url"}
web: {service: web, port: 8080, health: /}
plugs:
  db: {interface: ledger, required: true}
hooks:
  post_install:
    timeout: 2m
    try: {exec: web, run: "echo seeding the shop; until [ -e /tmp/go ]; do sleep 0.1; done"}
    catch: {exec: web, run: echo giving up}
    finally: {parallel: [{exec: web, run: echo warming the cache}, {exec: worker, run: echo starting the queue}]}
jobs:
  report: {exec: worker, run: echo the report is sent, schedule: "0 7 1 1 *"}
`

const shopCompose = `services:
  web:
    image: ` + world.Image + `
    init: true
    mem_limit: 64m
    environment: {TITLE: "${title}"}
    command: [sh, -c, 'mkdir /tmp/www; echo "$$TITLE" | tee /tmp/www/index.html; echo listening on 8080 >&2; exec httpd -f -p 8080 -h /tmp/www']
    healthcheck: {test: [CMD, testapp, -get, "http://127.0.0.1:8080/"]}
  worker:
    image: ` + world.Image + `
    init: true
    mem_limit: 32m
    volumes: ["orders:/orders"]
    command: [sh, -c, 'i=0; while sleep 0.5; do i=$$((i+1)); printf "order %s is \033[32mpacked\033[0m\n" $$i; done']
    healthcheck: {test: [CMD, "true"]}
`

const ledgerApp = `name: ledger
version: 2.1.0
description: A database for each app that plugs into it
sockets:
  db: {interface: ledger, service: db, values: {url: "ledger://${link_user}@${link_host}"}}
`

const ledgerCompose = `services:
  db: {image: ` + world.Image + `, init: true, mem_limit: 32m, command: [testapp], expose: [8080]}
`

func shopFiles(version string) map[string]string {
	return map[string]string{"shop/" + version + "/app.yaml": strings.Replace(shopApp, "VERSION", version, 1), "shop/" + version + "/compose.yaml": shopCompose}
}

// acme returns the operator's view of a tenant that has a quota, the admin ada, and a repo with shop and ledger.
func acme(t *testing.T, flags ...string) *world.Server {
	t.Helper()
	server := (&world.Server{Flags: append(flags, world.SharedImages)}).Start(t)
	server.Tenant(t, "acme")
	server.Must(t, "quota", "set", "acme", "--memory", "2GiB", "--cpu", "1", "--stacks", "10")
	server = server.In("acme", "production")
	world.Decode[wire.User](t, server.Call(http.MethodPost, "/api/v1/tenants/acme/users", wire.UserRequest{Name: "ada", Role: "admin", Password: password}), http.StatusCreated)
	files := shopFiles("1.0.0")
	files["ledger/app.yaml"], files["ledger/compose.yaml"] = ledgerApp, ledgerCompose
	server.Must(t, "repo", "add", "ours", world.Folder(t, "repo", files))
	return server
}

const inAcme = "/t/acme/production"

// signIn tries a password of ada's.
func (b *browser) signIn(secret string) *browser {
	b.t.Helper()
	b.fill("#by-password", "tenant", "acme", "user", "ada", "password", secret)
	b.leaving(func() { b.click("#by-password button", "Sign in") })
	return b
}

func asAda(t *testing.T, server *world.Server) *browser {
	t.Helper()
	b := open(t, server.URL)
	b.visit("/")
	return b.signIn(password)
}

// release lets a script go on that waits for /tmp/go in the service's container.
func release(t *testing.T, server *world.Server, stack, service string) {
	t.Helper()
	expect.Inside(t, server, stack, service, "touch /tmp/go")
}
