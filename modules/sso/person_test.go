package sso

import (
	"strings"
	"testing"
)

func TestAnActorPassesForNobodyElse(t *testing.T) {
	for want, said := range map[string]claims{
		"oidc:ada+x@example.com":    {"sub": "7", "email": "ada+x@example.com", "email_verified": true},
		"oidc:bob@example.com":      {"sub": "7", "email": "bob@example.com", "email_verified": "true"},
		"oidc:7":                    {"sub": "7", "email": "ada@example.com", "email_verified": "false"},
		"oidc:8":                    {"sub": "8", "email": "7", "email_verified": true},
		"oidc:ada%40example.com":    {"sub": "ada@example.com"},
		"oidc:ci%23abc%0A%1B%00":    {"sub": "ci#abc\n\x1b\x00"},
		"oidc:%D0%B0da@example.com": {"sub": "7", "email": "\u0430da@example.com", "email_verified": true},
	} {
		if got := said.actor(); got != want {
			t.Errorf("%q is %s, want %s", said, got, want)
		}
	}
	long := strings.Repeat("a", 300)
	if a, b := (claims{"sub": long + "1"}).actor(), (claims{"sub": long + "2"}).actor(); a == b || len(a) > len("oidc:")+maxName {
		t.Errorf("two long subjects are %s and %s", a, b)
	}
}
