package spec

import (
	"crypto/rand"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"shc/modules/platform/errs"
)

var namePattern = MustForm(`^[a-z]([a-z0-9-]*[a-z0-9])?$`, 40)

// CheckName refuses what cannot name a stack, app, repo, tenant or environment.
func CheckName(what, name string) error {
	if namePattern.MatchString(name) {
		return nil
	}
	return errs.InvalidName.Newf("%.60q is not a valid %s name", name, what).
		Hint("use 1 to 40 lower-case letters, digits and dashes, with a letter first and no dash last")
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NameFor returns the name that is nearest to a file's or a folder's, such as bolt-diy for Bolt.diy.
func NameFor(text string) string {
	if namePattern.MatchString(text) {
		return text
	}
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if name != "" && name[0] <= '9' {
		name = "app-" + name
	}
	return strings.TrimRight(name[:min(len(name), 40)], "-")
}

// MaxTags is how many an app may have.
const MaxTags = 50

// IsTag reports whether an app may have the tag.
func IsTag(tag string) bool {
	return tag != "" && len(tag) <= 60 && !strings.ContainsFunc(tag, func(c rune) bool { return c == ',' || !unicode.IsPrint(c) })
}

// NewID returns 60 random bits as 12 characters that are safe in any name on an engine.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// Scope is a tenant's environment. Every query on tenants' rows takes one. Rights, quotas and
// logins may be for the whole tenant, and then have no Environment.
type Scope struct {
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`
}

// DefaultScope is what a new installation starts with.
func DefaultScope() Scope { return Scope{Tenant: "default", Environment: "production"} }

// SystemScope holds what every tenant may see.
func SystemScope() Scope { return Scope{Tenant: "system", Environment: "system"} }

// Path is the scope as "tenant/environment".
func (s Scope) Path() string { return strings.TrimSuffix(s.Tenant+"/"+s.Environment, "/") }

// Whole is the scope's tenant, with all its environments.
func (s Scope) Whole() Scope { return Scope{Tenant: s.Tenant} }

// Holds reports whether other lies within the scope.
func (s Scope) Holds(other Scope) bool { return s == other || s == other.Whole() }

// Locator finds where a field of the compose model, given as its keys, was written. It leaves Message empty.
type Locator func(keys ...string) errs.Finding

var hostPattern = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// IsHostName reports whether name is a DNS name in lower case.
func IsHostName(name string) bool { return len(name) <= 253 && hostPattern.MatchString(name) }

// InDomain reports whether the host name is the domain, or under it.
func InDomain(host, domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }

// IsPublic reports whether the address is one that the whole Internet can reach.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap()
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "198.18.0.0/15", "240.0.0.0/4"}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}
