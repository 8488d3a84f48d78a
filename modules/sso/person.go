package sso

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const maxName = 100

// Person is someone whom the provider has vouched for.
type Person struct {
	// Actor is their name in deployments and the audit log.
	Actor  string
	Groups []string
}

// claims are untyped, since the operator names one of them and providers differ on the types of others.
type claims map[string]any

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// list takes one string for a list of one.
func (c claims) list(name string) (texts []string) {
	values, isList := c[name].([]any)
	if !isList {
		values = []any{c[name]}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// addUserInfo is for providers that keep their ID tokens small.
func (c claims) addUserInfo(ctx context.Context, provider *oidc.Provider, granted *oauth2.Token, groups string) error {
	var more claims
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil {
		return fmt.Errorf("read userinfo: %w", err)
	}
	if info.Subject != c.text("sub") {
		return errors.New("userinfo is about another subject")
	}
	if c[groups] = more[groups]; c.text("email") == "" {
		c["email"], c["email_verified"] = info.Email, info.EmailVerified
	}
	return nil
}

// actor passes for nobody else's. No user or token has a colon, and only a verified address keeps its @.
func (c claims) actor() string {
	name := url.QueryEscape(c.text("sub"))
	// Cognito sends the flag as a string.
	if local, domain, ok := strings.Cut(c.text("email"), "@"); ok && (c["email_verified"] == true || c["email_verified"] == "true") {
		name = url.PathEscape(local) + "@" + url.PathEscape(domain)
	}
	if len(name) > maxName {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s*%x", name[:maxName-33], sum[:16])
	}
	return "oidc:" + name
}
