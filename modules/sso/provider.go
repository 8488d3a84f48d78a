// Package sso asks an OpenID Connect provider who a person is, and maps their groups to rights. It stores nothing.
package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// How long each request to the provider may take.
const patience = 10 * time.Second

// Provider is the one that the server trusts.
type Provider struct {
	Settings
	redirect string
	web      *http.Client
	log      *slog.Logger
	known    atomic.Pointer[discovered]
}

// discovered is what the provider has said of itself.
type discovered struct {
	*oidc.Provider
	flow oauth2.Config
}

// New makes no call, so that a provider that is down does not stop the server. site is the server's own URL.
func New(settings Settings, site string, log *slog.Logger) *Provider {
	return &Provider{Settings: settings, redirect: site + wire.OIDCCallback, web: &http.Client{Transport: guarded{}, Timeout: patience}, log: log}
}

// discover asks at each login until it has an answer. It takes no lock, so that logins do not queue behind a silent provider.
func (p *Provider) discover(ctx context.Context) (*discovered, error) {
	if known := p.known.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.web), p.Issuer)
	if err != nil {
		return nil, p.away(err)
	}
	endpoint := found.Endpoint()
	if !IsSecure(endpoint.AuthURL) {
		return nil, p.away(fmt.Errorf("its authorization endpoint %q is not https", endpoint.AuthURL))
	}
	if p.ClientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	known := &discovered{found, oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: endpoint, RedirectURL: p.redirect, Scopes: p.scopes(found)}}
	p.known.Store(known)
	return known, nil
}

// scopes has groups only where it is offered: some providers need it, and others refuse a scope that they do not know.
func (p *Provider) scopes(found *oidc.Provider) []string {
	scopes := p.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		if found.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if slices.Contains(scopes, oidc.ScopeOpenID) {
		return scopes
	}
	return append([]string{oidc.ScopeOpenID}, scopes...)
}

// Begin starts a login.
func (p *Provider) Begin(ctx context.Context) (wire.OIDCFlow, error) {
	known, err := p.discover(ctx)
	if err != nil {
		return wire.OIDCFlow{}, err
	}
	flow := wire.OIDCFlow{State: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	flow.URL = known.flow.AuthCodeURL(flow.State, oauth2.S256ChallengeOption(flow.Verifier), oidc.Nonce(nonceOf(flow.Verifier)))
	return flow, nil
}

// nonceOf binds the ID token to the verifier, even at a provider that ignores PKCE.
func nonceOf(verifier string) string { return oauth2.S256ChallengeFromVerifier("nonce " + verifier) }

// Finish trades the code for the person whom the provider gave it to.
func (p *Provider) Finish(ctx context.Context, req wire.OIDCRequest) (Person, error) {
	known, err := p.discover(ctx)
	if err != nil {
		return Person{}, err
	}
	ctx = oidc.ClientContext(ctx, p.web)
	granted, err := known.flow.Exchange(ctx, req.Code, oauth2.VerifierOption(req.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return Person{}, p.refused(fmt.Sprintf("%s did not take the code (%.40q)", p.Name, refusal.ErrorCode), err)
	} else if err != nil {
		return Person{}, p.away(err)
	}
	said, err := p.verify(ctx, known, granted, req.Verifier)
	if err != nil {
		return Person{}, p.refused("the ID token from "+p.Name+" is not valid", err)
	}
	if said[p.GroupsClaim] == nil && known.UserInfoEndpoint() != "" {
		if err := said.addUserInfo(ctx, known.Provider, granted, p.GroupsClaim); err != nil {
			return Person{}, p.away(err)
		}
	}
	return Person{Actor: said.actor(), Groups: said.list(p.GroupsClaim)}, nil
}

func (p *Provider) verify(ctx context.Context, known *discovered, granted *oauth2.Token, verifier string) (said claims, err error) {
	signed, _ := granted.Extra("id_token").(string)
	token, err := known.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if err == nil {
		err = token.Claims(&said)
	}
	switch party := said.text("azp"); {
	case err != nil:
		return nil, err
	case token.Nonce != nonceOf(verifier):
		return nil, errors.New("its nonce is that of another login")
	case party != "" && party != p.ClientID:
		return nil, fmt.Errorf("it was issued to the client %q", party)
	case said.text("sub") == "":
		return nil, errors.New("it has no subject")
	}
	return said, nil
}

// refused and away keep the cause for the log: the caller is a stranger, and it may name inner addresses.
func (p *Provider) refused(message string, cause error) error {
	p.log.Warn("an OIDC login failed", "error", fmt.Sprintf("%.500s", cause))
	return errs.LoginFailed.Newf("%s", message).Hint("log in again; if that fails too, the server's log has the cause")
}

func (p *Provider) away(cause error) error {
	p.log.Warn("cannot use the OIDC provider", "error", fmt.Sprintf("%.500s", cause))
	return errs.Unavailable.Newf("the server has no usable answer from %s", p.Name).Hint("try again, or use a password or token; the server's log has the cause")
}
