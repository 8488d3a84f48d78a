package importer

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var filledJSON = regexp.MustCompile(`^\s*\{(\s*")`)

// helper takes what is between the braces of such as ${password:32}.
func (v *dokployValues) helper(use, call string) (expression string, isHelper bool) {
	name, argument, _ := strings.Cut(call, ":")
	length, err := strconv.Atoi(argument)
	random := func(kind string, usual int) (string, bool) {
		return v.generated(use, generator{Kind: kind, Length: cmp.Or(max(length, 0), usual)}), true
	}
	switch {
	case call == "domain":
		return v.hosts.mark(use), true
	case name == "password":
		return random("lower", 16)
	case name == "base64":
		return random("base64", 32)
	case name == "hash":
		return random("hex", 8)
	case call == "uuid":
		return random("uuid", 0)
	case call == "username":
		return random("letters", 10)
	case call == "email":
		user, _ := random("letters", 10)
		return user + "@example.com", true
	case call == "randomPort": // a second stack on the node is refused, and sets the var
		return strconv.Itoa(int(20_000 + crc32.ChecksumIEEE([]byte(v.template.Name+use))%10_000)), true
	case name == "jwt" && err == nil:
		length *= 2
		return random("hex", 64)
	case name == "jwt":
		return v.token(use, argument), true
	case name == "timestamp" || name == "timestampms" || name == "timestamps":
		return v.timestamp(use, name, argument), true
	}
	return "", false
}

// token takes the names of the variables that have its key and its claims.
func (v *dokployValues) token(use, argument string) string {
	key, claims, _ := strings.Cut(argument, ":")
	g := generator{Kind: "jwt", Claims: `{"iss": "dokploy"}`}
	if _, found := v.variables[key]; found {
		g.Key = v.variable(key)
	}
	if text := v.fill(v.variables[claims]); filledJSON.MatchString(text) && !strings.Contains(text, "${jwt") {
		g.Claims = v.expand(use, filledJSON.ReplaceAllString(text, `{"iss": "dokploy",$1`), inVariable)
	}
	return v.generated(use, g)
}

// timestamp leaves the present time to whoever installs the app.
func (v *dokployValues) timestamp(use, helper, date string) string {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, date); err == nil && helper == "timestamps" {
			return strconv.FormatInt(at.Unix(), 10)
		} else if err == nil {
			return strconv.FormatInt(at.UnixMilli(), 10)
		}
	}
	now := v.declareLike(use + "_time")
	if now.Required, now.Description = true, "The present Unix time, in milliseconds"; helper == "timestamps" {
		now.Description = "The present Unix time, in seconds"
	}
	return refer(now.name)
}
