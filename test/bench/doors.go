package main

import (
	"log"
	"path"
	"strings"
	"time"

	"shc/test/world"
)

// verb is one thing that a user does, as each door takes it. A door that lacks it has "".
// call and page are "METHOD PATH BODY", where … starts the paths of the environment. Words in capitals are filled in.
type verb struct{ title, command, call, page string }

type door int

const (
	byCLI door = iota
	byAPI
	byConsole
	doorCount
)

func (v verb) at(d door) string { return [doorCount]string{v.command, v.call, v.page}[d] }

// user has every door to one tenant's production.
type user struct {
	server       *world.Server
	tenant       string
	api, browser caller
}

func newUser(server *world.Server, tenant string) user {
	return user{server, tenant, caller{server: server}, signIn(server)}
}

// do returns when the user can see the outcome. It ends the benchmark unless that is a success.
func (u user) do(v verb, d door, fill *strings.Replacer) time.Duration {
	text := fill.Replace(v.at(d))
	if d == byCLI {
		return clock(func() { u.server.Must(console{}, strings.Fields(text)...) })
	}
	method, rest, _ := strings.Cut(text, " ")
	address, body, _ := strings.Cut(rest, " ")
	if d == byAPI {
		return clock(func() { u.api.send(method, strings.Replace(address, "…", u.server.Scope(), 1), body) })
	}
	var deployment string
	took := clock(func() {
		deployment = u.browse(method, strings.Replace(address, "…", "/t/"+u.tenant+"/production", 1), body)
	})
	if deployment != "" {
		if ended := u.server.Deployment(console{}, deployment); ended.Status != "succeeded" {
			log.Fatalf("%s is %s: %v", text, ended.Status, ended.Error)
		}
	}
	return took
}

// browse follows a form to its next page, and a deployment's page to the end of its live tree.
func (u user) browse(method, address, form string) (deployment string) {
	next := u.browser.send(method, address, form).redirect
	if next != "" {
		u.browser.get(next)
	}
	if !strings.Contains(next, "/deployments/") {
		return ""
	}
	u.browser.get(next + "/live")
	return path.Base(next)
}

// databases starts a server on each, in turn.
var databases = []struct {
	name string
	url  func(world.T) string
}{{"SQLite", func(world.T) string { return "" }}, {"PostgreSQL", world.Postgres}}
