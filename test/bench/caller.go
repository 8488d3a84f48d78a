package main

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"shc/test/world"
)

// caller asks a server over kept-alive connections, with a token or as a browser that has signed in.
type caller struct {
	server *world.Server
	cookie *http.Cookie
}

// signIn sends the cookie by hand, since a jar keeps a Secure one from plain HTTP.
func signIn(server *world.Server) caller {
	answer := caller{server, &http.Cookie{}}.send(http.MethodPost, "/sign-in", url.Values{"token": {server.Token}}.Encode())
	at := slices.IndexFunc(answer.cookies, func(c *http.Cookie) bool { return c.Name == "__Host-shc" })
	if at < 0 {
		log.Fatalf("signing in gave %d cookies, and none for the session", len(answer.cookies))
	}
	return caller{server, answer.cookies[at]}
}

type answer struct {
	ends
	redirect string
	cookies  []*http.Cookie
}

// send reads the whole answer, and ends the benchmark on a refusal.
func (c caller) send(method, path, body string) (got answer) {
	request, err := http.NewRequest(method, c.server.URL+path, strings.NewReader(body))
	must(err)
	if c.cookie == nil {
		request.Header.Set("Authorization", "Bearer "+c.server.Token)
	} else if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); path != "/sign-in" {
		request.AddCookie(c.cookie)
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	must(err)
	_, err = io.Copy(&got.ends, reply.Body)
	must(errors.Join(err, reply.Body.Close()))
	if reply.StatusCode >= http.StatusBadRequest || method == http.MethodGet && reply.StatusCode != http.StatusOK {
		log.Fatalf("%s %s answered %s, which ends in:\n%s", method, path, reply.Status, got.tail())
	}
	got.redirect, got.cookies = reply.Header.Get("Location"), reply.Cookies()
	return got
}

func (c caller) get(path string) ends { return c.send(http.MethodGet, path, "").ends }
