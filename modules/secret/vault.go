package secret

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	vault "github.com/hashicorp/vault/api"

	"shc/modules/platform/errs"
)

// VaultSettings say where Vault is, and how to log in: with a RoleID, else with a token.
type VaultSettings struct {
	URL, Mount string
	// TokenFile and SecretIDFile are read at each login, so that they can be replaced. Without a
	// file, Token and SecretID are used.
	Token, TokenFile               string
	RoleID, SecretID, SecretIDFile string
}

// Vault keeps documents in a KV version 2 engine, under shc/INSTANCE/.
type Vault struct {
	client      *vault.Client
	mount, root string
	log         *slog.Logger
	session     *vaultSession
}

// The client would resolve a .. before Vault could refuse it.
var plainPath = regexp.MustCompile(`^[a-z0-9]+(/[a-z0-9]+)*$`)

// The library also reads VAULT_CACERT, VAULT_NAMESPACE and their like.
func newVaultClient(settings VaultSettings) (*vault.Client, error) {
	config := vault.DefaultConfig()
	config.Address, config.AgentAddress, config.Timeout = settings.URL, "", 10*time.Second
	// By default a sealed Vault takes seconds to fail each call.
	config.MinRetryWait, config.MaxRetryWait = 50*time.Millisecond, 100*time.Millisecond
	if config.Error != nil {
		return nil, fmt.Errorf("read the VAULT_ variables: %w", config.Error)
	}
	client, err := vault.NewClient(config)
	if err != nil {
		return nil, errs.BadRequest.Newf("--vault is not a URL such as https://vault.example.com:8200")
	}
	return client, nil
}

// OpenVault logs in.
func OpenVault(ctx context.Context, settings VaultSettings, instance string, log *slog.Logger) (*Vault, error) {
	client, err := newVaultClient(settings)
	if err != nil {
		return nil, err
	}
	v := &Vault{client, strings.Trim(settings.Mount, "/"), "shc/" + instance, log, &vaultSession{client: client, VaultSettings: settings}}
	if err := v.session.logIn(ctx, client.Token()); err != nil {
		return nil, errs.SecretsAway.Newf("cannot log in to Vault: %s", oneLine(err)).Hint("check --vault and its login; `shc doctor` says what is missing")
	}
	return v, nil
}

// KeepLoggedIn renews the token, and logs in again when it can be renewed no more, until ctx ends.
func (v *Vault) KeepLoggedIn(ctx context.Context) { v.session.keep(ctx, v.log) }

// call logs in again once if Vault refuses the token, which it does alike for expiry and for policy.
func (v *Vault) call(ctx context.Context, name string, act func(key string) error) error {
	if name != "" && !plainPath.MatchString(name) {
		return fmt.Errorf("%q is not a path of ids", name)
	}
	token, key := v.client.Token(), path.Join(v.root, name)
	err := act(key)
	if statusOf(err) == http.StatusForbidden {
		if err = v.session.logIn(ctx, token); err == nil {
			err = act(key)
		}
	}
	if err == nil || errors.Is(err, ErrAbsent) {
		return err
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return v.explain(err)
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*vault.ResponseError](err); ok {
		return refusal.StatusCode
	}
	return 0
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// explain keeps Vault's address and paths for the log, since tenants see the error.
func (v *Vault) explain(err error) error {
	v.log.Error("a call to Vault failed", "error", oneLine(err))
	cause := "refuses the server's call"
	switch statusOf(err) {
	case 0:
		cause = "does not answer"
	case http.StatusServiceUnavailable:
		cause = "is sealed"
	case http.StatusNotFound:
		cause = "has no KV version 2 engine at " + v.mount
	}
	return errs.SecretsAway.Newf("Vault %s", cause).Hint("try again when the operator has seen to it; the server's log has the cause")
}

// Put stores a document as the newest version of its key.
func (v *Vault) Put(ctx context.Context, namespace, name string, values map[string]string) error {
	data := map[string]any{}
	for key, value := range values {
		data[key] = value
	}
	return v.call(ctx, namespace+"/"+name, func(key string) error {
		_, err := v.client.KVv2(v.mount).Put(ctx, key, data)
		return err
	})
}

// Get returns a document, or ErrAbsent.
func (v *Vault) Get(ctx context.Context, namespace, name string) (map[string]string, error) {
	values := map[string]string{}
	return values, v.call(ctx, namespace+"/"+name, func(key string) error {
		found, err := v.client.KVv2(v.mount).Get(ctx, key)
		if errors.Is(err, vault.ErrSecretNotFound) || err == nil && found.Data == nil { // the second is a soft delete
			return ErrAbsent
		} else if err != nil {
			return err
		}
		for name, value := range found.Data {
			values[name] = fmt.Sprint(value)
		}
		return nil
	})
}

// Delete removes every version of a document.
func (v *Vault) Delete(ctx context.Context, namespace, name string) error {
	return v.call(ctx, namespace+"/"+name, func(key string) error { return v.client.KVv2(v.mount).DeleteMetadata(ctx, key) })
}

// DeleteAll removes a namespace's documents one by one, as Vault deletes no folders.
func (v *Vault) DeleteAll(ctx context.Context, namespace string) error {
	names, err := v.list(ctx, namespace)
	for _, name := range names {
		if err := v.Delete(ctx, namespace, name); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	return Check(ctx, v) // an engine that is gone lists nothing, too
}
