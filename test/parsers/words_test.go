package parsers

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/distribution/reference"

	"shc/modules/cli/screen"
	"shc/modules/node"
	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/repo/fetch"
	"shc/modules/spec"
	"shc/modules/sso"
)

// FuzzWords gives each text to every parser of one flag or one field.
func FuzzWords(f *testing.F) {
	for _, seed := range []string{
		"host-path:/srv/../a", "capability:cap_net_admin", "node.labels.a != b c", "*/5 2 1-7 jan mon", "@every 90s", "Registry.example.com:5000/",
		"example.com/team/*:1.*", "\xff", "cn=ops=admin:acme/staging", "9 Bolt.diy", "\x1b[31mred\x1b]0;\a\u202e", "AGE-SECRET-KEY-PQ-1QQQ", "host ssh-ed25519 AAAA",
		`{"url":"https://a","server":"` + base64.StdEncoding.EncodeToString(make([]byte, ed25519.PublicKeySize)) + `","secret":"b"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, check := range []func(*testing.T, string){checkSpellings, checkSchedule, checkImagePattern, checkGroupRule, checkKeys, checkShown} {
			check(t, text)
		}
	})
}

func checkSpellings(t *testing.T, text string) {
	requireStable(t, text, policy.ParseGrant, func(grant spec.Grant) string { return string(grant) })
	requireStable(t, text, policy.RegistryName, strings.Clone)
	requireStable(t, text, func(text string) (spec.Constraint, error) {
		if constraint, ok := spec.ParseConstraint(text); ok {
			return constraint, nil
		}
		return spec.Constraint{}, errs.BadRequest.Newf("it is no constraint")
	}, spec.Constraint.String)
	if name := spec.NameFor(text); name != "" && spec.CheckName("stack", name) != nil {
		t.Fatalf("the name for %q is %q", text, name)
	}
}

func checkSchedule(t *testing.T, text string) {
	beforeTheClocksChange := time.Date(2027, time.March, 28, 0, 59, 30, 0, time.UTC)
	if clock, err := (spec.Schedule{Cron: text, TimeZone: "Europe/Berlin"}).Clock(); err == nil {
		if next := clock(beforeTheClocksChange); !next.IsZero() && !next.After(beforeTheClocksChange) {
			t.Fatalf("%q is next due at %v", text, next)
		}
	}
}

func checkImagePattern(t *testing.T, text string) {
	other, _ := reference.ParseNormalizedNamed("example.com/other:1")
	if policy.MatchesImage([]string{text}, other) && !strings.Contains(text, "*") && !strings.HasPrefix(text, other.Name()) {
		t.Fatalf("%q matches %s", text, other)
	}
	if own, err := reference.ParseNormalizedNamed(text); err == nil && !policy.MatchesImage([]string{reference.FamiliarString(own)}, own) {
		t.Fatalf("%q does not match itself", text)
	}
}

func checkGroupRule(t *testing.T, text string) {
	rule, err := sso.ParseRule(text)
	if err == nil && rule.Tenant == spec.SystemScope().Tenant && !strings.Contains(text, "=operator") {
		t.Fatalf("%q gives %+v", text, rule)
	}
}

func checkKeys(t *testing.T, text string) {
	for _, token := range []string{text, "shcjoin_" + base64.RawURLEncoding.EncodeToString([]byte(text))} {
		invitation, err := node.ReadInvitation(token)
		if requireCoded(t, err); err == nil && len(invitation.Server) != ed25519.PublicKeySize {
			t.Fatalf("%q pins no server", token)
		}
	}
	if key, err := crate.ParseKey(text); err == nil && !strings.EqualFold(key.String(), strings.TrimSpace(text)) {
		t.Fatalf("%q is taken for another key", text)
	}
	if key, err := fetch.ParseHostKey(text); err == nil && key == nil {
		t.Fatalf("%q pins no host", text)
	}
}

func checkShown(t *testing.T, text string) {
	if cleaned := screen.Clean(text); strings.ContainsFunc(cleaned, screen.Unsafe) {
		t.Fatalf("a terminal would act on %q", cleaned)
	}
	if masked := spec.NewMasker([]string{text}).Value("<" + text + ">"); text != "" && !strings.Contains(masked, spec.Masked) {
		t.Fatalf("the secret is shown as %q", masked)
	}
}
