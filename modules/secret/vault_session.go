package secret

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	vault "github.com/hashicorp/vault/api"
)

const (
	// Five refused logins lock a role out for 15 minutes.
	refusalPause = 5 * time.Minute
	// Renewal is tried at least this often, and never more often than soonestRenewal.
	latestRenewal  = time.Hour
	soonestRenewal = 250 * time.Millisecond
	retryRenewal   = 5 * time.Second
)

// vaultSession keeps the client's token good.
type vaultSession struct {
	VaultSettings
	client *vault.Client

	mu sync.Mutex
	// refused is the last secret id that Vault turned down, with its answer and the time.
	refused   string
	refusal   error
	refusedAt time.Time
}

func credential(file, fallback string) (string, error) {
	if file == "" {
		return fallback, nil
	}
	text, err := os.ReadFile(file)
	return strings.TrimSpace(string(text)), err
}

// logIn replaces the token stale, unless another caller already has.
func (s *vaultSession) logIn(ctx context.Context, stale string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client.Token() != stale {
		return nil
	}
	token, err := credential(s.TokenFile, s.Token)
	if s.RoleID != "" {
		token, err = s.logInAsRole(ctx)
	}
	if err != nil || token == "" {
		return cmp.Or(err, errors.New("there is no token: give --vault-token-file, VAULT_TOKEN or --vault-role-id"))
	}
	s.client.SetToken(token)
	return nil
}

func (s *vaultSession) logInAsRole(ctx context.Context) (token string, err error) {
	secretID, err := credential(s.SecretIDFile, s.SecretID)
	if err != nil {
		return "", err
	}
	if secretID == s.refused && time.Since(s.refusedAt) < refusalPause {
		return "", s.refusal
	}
	anonymous := s.client.WithRequestCallbacks(func(r *vault.Request) { r.ClientToken = "" })
	reply, err := anonymous.Logical().WriteWithContext(ctx, "auth/approle/login", map[string]any{"role_id": s.RoleID, "secret_id": secretID})
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusForbidden {
		s.refused, s.refusal, s.refusedAt = secretID, err, time.Now()
	}
	if err != nil {
		return "", err
	}
	return reply.TokenID()
}

func (s *vaultSession) keep(ctx context.Context, log *slog.Logger) {
	for {
		pause, err := s.renew(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot renew the Vault token", "error", oneLine(err))
			pause = retryRenewal
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// renew returns how long to wait before the next renewal. Towards a token's greatest age those
// pauses shrink, until Vault refuses it and a new one is got.
func (s *vaultSession) renew(ctx context.Context) (time.Duration, error) {
	token, tokens := s.client.Token(), s.client.Auth().Token()
	self, err := tokens.LookupSelfWithContext(ctx)
	if statusOf(err) == http.StatusForbidden {
		if err = s.logIn(ctx, token); err == nil {
			self, err = tokens.LookupSelfWithContext(ctx)
		}
	}
	if err != nil {
		return 0, err
	}
	if renewable, _ := self.TokenIsRenewable(); !renewable {
		return latestRenewal, nil // a call that is refused logs in by itself
	}
	if self, err = tokens.RenewSelfWithContext(ctx, 0); err != nil {
		return 0, err
	}
	life, err := self.TokenTTL()
	return min(max(life/3, soonestRenewal), latestRenewal), err
}
