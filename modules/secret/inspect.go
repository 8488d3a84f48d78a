package secret

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path"
	"slices"

	vault "github.com/hashicorp/vault/api"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

// holdings says whether the database has had a key, and whether the embedded store has documents.
func holdings(ctx context.Context, database *db.DB) (sealed, embedded bool, _ error) {
	var seals, documents int64
	err := errors.Join(database.Read(ctx).Model(&sealCheck{}).Count(&seals).Error, database.Read(ctx).Model(&row{}).Count(&documents).Error)
	return seals > 0, documents > 0, err
}

// InspectEmbedded fails unless the key opens the database's secrets. It writes nothing.
func InspectEmbedded(ctx context.Context, database *db.DB, keyPath string) error {
	sealed, embedded, err := holdings(ctx, database)
	if err == nil && sealed && !embedded {
		return lostKey().Hint("give the --vault that this installation last ran with")
	} else if err != nil || !embedded {
		return err
	}
	if _, err := os.Stat(keyPath); errors.Is(err, fs.ErrNotExist) {
		return errs.SecretsAway.Newf("the database holds secrets, but their key %s is missing", keyPath)
	}
	store, err := OpenEmbedded(ctx, database, keyPath)
	if err != nil {
		return err
	}
	return Check(ctx, store)
}

// InspectVault fails unless a server could keep the database's secrets there. database is nil if it is new.
// It stores nothing, and revokes the token of its login.
func InspectVault(ctx context.Context, settings VaultSettings, instance string, database *db.DB, keyPath string) error {
	client, err := newVaultClient(settings)
	if err != nil {
		return err
	}
	if status, err := client.Sys().SealStatusWithContext(ctx); err != nil {
		return errs.SecretsAway.Newf("Vault does not answer: %s", oneLine(err)).Hint("start it, and check --vault; a private authority's certificate goes in VAULT_CACERT")
	} else if status.Sealed {
		return errs.SecretsAway.Newf("Vault at %s is sealed", settings.URL).Hint("run: vault operator unseal")
	}
	v, err := OpenVault(ctx, settings, instance, slog.New(slog.DiscardHandler))
	if refusal, ok := errors.AsType[*errs.Error](err); ok {
		return refusal.Hint("check --vault-role-id and the secret id, or the token; five refused logins lock a role for 15 minutes")
	} else if err != nil {
		return err
	}
	if settings.RoleID != "" {
		defer v.client.Auth().Token().RevokeSelfWithContext(ctx, "") //nolint:errcheck // it also expires
	}
	if err := v.inspectAccess(ctx); err != nil || database == nil {
		return err
	}
	switch sealed, embedded, err := holdings(ctx, database); {
	case err != nil || !sealed:
		return err
	case embedded: // the next start moves them
		return InspectEmbedded(ctx, database, keyPath)
	}
	if _, err = v.Get(ctx, sealNamespace, sealName); errors.Is(err, ErrAbsent) {
		return lostKey().Hint(findKeyHint)
	}
	return err
}

func (v *Vault) inspectAccess(ctx context.Context) error {
	for _, need := range []struct {
		folder       string
		capabilities []string
	}{{"data", []string{"create", "read", "update"}}, {"metadata", []string{"list", "delete"}}} {
		folder := path.Join(v.mount, need.folder, v.root)
		granted, err := v.client.Sys().CapabilitiesSelfWithContext(ctx, path.Join(folder, sealNamespace, sealName))
		if statusOf(err) == http.StatusForbidden {
			return errs.SecretsAway.Newf("Vault refuses the token").Hint("give one that has not expired, and that has Vault's default policy beside shc's")
		} else if err != nil {
			return err
		}
		for _, capability := range need.capabilities {
			if !slices.Contains(granted, capability) && !slices.Contains(granted, "root") {
				return errs.SecretsAway.Newf("Vault's policy lacks %q on %s/*", capability, folder).Hint("give the login the policy in vault-policy.hcl, of shc's production set-up")
			}
		}
	}
	// Unlike sys/mounts, this answers anyone who has a right under the mount.
	mount, err := v.client.Logical().ReadWithContext(ctx, "sys/internal/ui/mounts/"+v.mount)
	if !isKVv2(mount) && (err == nil || statusOf(err) != 0) {
		return errs.SecretsAway.Newf("Vault has no KV version 2 engine at %s", v.mount).Hint("run: vault secrets enable -path=%s kv-v2; or correct --vault-mount", v.mount)
	}
	return err
}

func isKVv2(mount *vault.Secret) bool {
	if mount == nil {
		return false
	}
	options, _ := mount.Data["options"].(map[string]any)
	return mount.Data["type"] == "kv" && options["version"] == "2"
}
