package secret

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
)

const (
	sealNamespace = "system"
	sealName      = "seal"
	// The first byte of a sealed value.
	sealFormat = 1
)

// Sealer encrypts values that are too large or too many for the store, under a key from the store.
type Sealer struct {
	cipher  cipher.AEAD
	hashKey []byte
}

type sealCheck struct{ Fingerprint string }

// OpenSealer reads the installation's key. It makes one only for a database that has never had any.
func OpenSealer(ctx context.Context, database *db.DB, store Store) (*Sealer, error) {
	var known sealCheck
	if err := database.Read(ctx).Limit(1).Find(&known).Error; err != nil {
		return nil, err
	}
	stored, err := store.Get(ctx, sealNamespace, sealName)
	if errors.Is(err, ErrAbsent) && known.Fingerprint == "" {
		stored = map[string]string{"key": rand.Text() + rand.Text()}
		err = store.Put(ctx, sealNamespace, sealName, stored)
	}
	if err != nil && !errors.Is(err, ErrAbsent) {
		return nil, err
	}
	sealer, err := newSealer(stored["key"])
	if err != nil {
		return nil, err
	}
	found := sealCheck{sealer.Fingerprint([]byte(sealName))}
	if known.Fingerprint == "" {
		return sealer, database.Write(ctx, func(tx *gorm.DB) error { return tx.Create(&found).Error })
	} else if known != found {
		return nil, lostKey().Hint(findKeyHint)
	}
	return sealer, nil
}

const findKeyHint = "give the --vault and --vault-mount that this installation last ran with, or restore their data"

func lostKey() *errs.Error {
	return errs.SecretsAway.Newf("the secret store does not hold this installation's key")
}

// Check fails unless the store answers, and is this installation's.
func Check(ctx context.Context, store Store) error {
	_, err := store.Get(ctx, sealNamespace, sealName)
	if errors.Is(err, ErrAbsent) {
		return lostKey()
	}
	return err
}

func newSealer(key string) (*Sealer, error) {
	keys, err := hkdf.Key(sha256.New, []byte(key), nil, "shc seal", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Sealer{aead, keys[32:]}, err
}

// Seal encrypts plain. It opens only for the same owner, so a sealed value cannot be moved to another's row.
func (s *Sealer) Seal(owner string, plain []byte) []byte {
	return s.cipher.Seal([]byte{sealFormat}, nil, plain, []byte(owner)) //nolint:gosec // this cipher draws its own nonce
}

// Open decrypts what Seal made.
func (s *Sealer) Open(owner string, sealed []byte) ([]byte, error) {
	if len(sealed) == 0 || sealed[0] != sealFormat {
		return nil, fmt.Errorf("the sealed value of %s has an unknown format", owner)
	}
	plain, err := s.cipher.Open(nil, nil, sealed[1:], []byte(owner))
	if err != nil {
		return nil, fmt.Errorf("open the sealed value of %s: %w", owner, err)
	}
	return plain, nil
}

// Derive returns 32 bytes that only this installation has, for one purpose.
func (s *Sealer) Derive(purpose string) []byte {
	key, _ := hkdf.Key(sha256.New, s.hashKey, nil, purpose, 32) // only a far longer key fails
	return key
}

// Fingerprint is a keyed hash, which lets nobody guess at the secrets in plain.
func (s *Sealer) Fingerprint(plain []byte) string {
	hash := hmac.New(sha256.New, s.hashKey)
	hash.Write(plain)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
