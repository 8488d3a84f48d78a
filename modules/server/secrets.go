package server

import (
	"cmp"
	"context"
	"os"

	"shc/modules/secret"
)

func (o options) vaultSettings() secret.VaultSettings {
	// These two have no flags, which every user of the machine could read.
	o.vault.Token, o.vault.SecretID = cmp.Or(os.Getenv("SHC_VAULT_TOKEN"), os.Getenv("VAULT_TOKEN")), os.Getenv("SHC_VAULT_SECRET_ID")
	return o.vault
}

// openSecrets returns Vault if there is one, after moving the embedded store's secrets there.
func (s *server) openSecrets(ctx context.Context, instance string) (secret.Store, error) {
	keyPath := s.dir.file(keyFile)
	if s.vault.URL == "" {
		return secret.OpenEmbedded(ctx, s.database, keyPath)
	}
	vault, err := secret.OpenVault(ctx, s.vaultSettings(), instance, s.log)
	if err != nil {
		return nil, err
	}
	moved, err := secret.Move(ctx, s.database, keyPath, vault)
	if moved > 0 && err == nil {
		s.log.Info("moved the secrets into Vault", "documents", moved)
	}
	return vault, err
}
