package server

import (
	"cmp"
	"context"
	"os"

	"shc/modules/secret"
)

// openSecrets returns Vault if there is one, after moving the embedded store's secrets there.
func (s *server) openSecrets(ctx context.Context, instance string) (secret.Store, error) {
	keyPath := s.dir.file("secret.key")
	if s.vault.URL == "" {
		return secret.OpenEmbedded(ctx, s.database, keyPath)
	}
	// These two have no flags, which every user of the machine could read.
	s.vault.Token, s.vault.SecretID = cmp.Or(os.Getenv("SHC_VAULT_TOKEN"), os.Getenv("VAULT_TOKEN")), os.Getenv("SHC_VAULT_SECRET_ID")
	vault, err := secret.OpenVault(ctx, s.vault, instance, s.log)
	if err != nil {
		return nil, err
	}
	moved, err := secret.Move(ctx, s.database, keyPath, vault)
	if moved > 0 && err == nil {
		s.log.Info("moved the secrets into Vault", "documents", moved)
	}
	return vault, err
}
