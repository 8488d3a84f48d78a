package server

import (
	"cmp"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/sso"
)

type oidcOptions struct {
	sso.Settings
	secretFile string
	roles      []string
}

func (o *oidcOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider that people may log in with")
	flags.StringVar(&o.ClientID, "oidc-client-id", "", "the `id` that shc has at that provider")
	flags.StringVar(&o.secretFile, "oidc-client-secret-file", "", "the `file` that holds that client's secret (default: the one in SHC_OIDC_CLIENT_SECRET, if any)")
	flags.StringVar(&o.Name, "oidc-name", "", "the provider's `name` on the sign-in page (default: the issuer's host)")
	flags.StringSliceVar(&o.Scopes, "oidc-scope", nil, "a `scope` to ask for besides openid (default: profile, email, and groups if the provider offers it)")
	flags.StringVar(&o.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that holds a person's groups")
	flags.StringArrayVar(&o.roles, "oidc-role", nil, "`GROUP=ROLE[:TENANT[/ENVIRONMENT]]` gives a group's members a role")
}

// read checks the flags, and completes the settings from them.
func (o *oidcOptions) read() error {
	if o.Issuer == "" {
		if o.ClientID+o.secretFile+o.Name != "" || len(o.roles)+len(o.Scopes) > 0 {
			return errs.BadRequest.Newf("the other --oidc flags need --oidc-issuer")
		}
		return nil
	}
	issuer, err := url.Parse(o.Issuer)
	switch {
	case err != nil || !sso.IsSecure(o.Issuer) || issuer.User != nil || strings.ContainsAny(o.Issuer, "?#"):
		return errs.BadRequest.Newf("--oidc-issuer is not an address such as https://id.example.com/realms/staff").Hint("only one on loopback may be http://")
	case o.ClientID == "":
		return errs.BadRequest.Newf("--oidc-issuer needs --oidc-client-id")
	case o.GroupsClaim == "":
		return errs.BadRequest.Newf("--oidc-groups-claim is empty")
	}
	o.Name = cmp.Or(o.Name, issuer.Hostname())
	return cmp.Or(o.readRules(), o.readSecret())
}

// readRules takes one a line, which is how SHC_OIDC_ROLE holds several: a comma may be part of a group's name.
func (o *oidcOptions) readRules() error {
	for line := range strings.Lines(strings.Join(o.roles, "\n")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		rule, err := sso.ParseRule(line)
		if err != nil {
			return errs.BadRequest.Newf("--oidc-role %q: %v", line, err)
		}
		o.Rules = append(o.Rules, rule)
	}
	if len(o.Rules) == 0 {
		return errs.BadRequest.Newf("--oidc-issuer needs an --oidc-role, or nobody could log in").Hint("such as: --oidc-role developers=deployer:acme")
	}
	return nil
}

func (o *oidcOptions) readSecret() error {
	if o.secretFile == "" {
		o.ClientSecret = os.Getenv("SHC_OIDC_CLIENT_SECRET") // it has no flag, which every user of the machine could read
		return nil
	}
	text, err := os.ReadFile(o.secretFile)
	if err != nil {
		return errs.BadRequest.Newf("cannot read --oidc-client-secret-file %q: %v", o.secretFile, errs.WithoutPath(err))
	}
	text, faults := input.Text(o.secretFile, text)
	if o.ClientSecret = strings.TrimSpace(string(text)); o.ClientSecret == "" {
		return errs.BadRequest.Newf("--oidc-client-secret-file %q holds no secret", o.secretFile).With(faults...)
	}
	return nil
}

// provider is nil if the server has none.
func (s *server) provider() *sso.Provider {
	if s.oidc.Issuer == "" {
		return nil
	}
	return sso.New(s.oidc.Settings, s.ownURL(), s.log)
}

// ownURL is where a browser finds the server. No request's Host header has a say in it.
func (s *server) ownURL() string {
	if s.advertise != "" {
		return strings.TrimSuffix(s.advertise, "/")
	}
	at := s.issuing.Listening
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), at.Port())
	}
	if s.ownKey != nil {
		return "https://" + at.String()
	}
	return "http://" + at.String()
}
