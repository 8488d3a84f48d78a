// Package auth issues bearer tokens and says whose they are. It stores only their hashes.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Role is what a token may do.
type Role string

// Operator may do anything.
const Operator Role = "operator"

// Principal is who a token speaks for. An operator's Scope is only its default.
type Principal struct {
	Actor string
	Role  Role
	spec.Scope
}

type token struct {
	Hash string `gorm:"primaryKey"`
	Principal
	CreatedAt time.Time
}

// Tokens reads and writes the tokens table.
type Tokens struct{ db *db.DB }

// New makes Tokens.
func New(database *db.DB) *Tokens { return &Tokens{database} }

// NewToken returns a token that nobody holds yet.
func NewToken() string { return "shc_" + rand.Text() + rand.Text() }

// A token is random and long, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Replace makes secret the actor's only token.
func (t *Tokens) Replace(ctx context.Context, who Principal, secret string) error {
	return t.db.Write(ctx, func(tx *gorm.DB) error {
		if err := db.Within(tx, who.Tenant, who.Environment).Where("actor = ?", who.Actor).Delete(&token{}).Error; err != nil {
			return err
		}
		return tx.Create(&token{Hash: hash(secret), Principal: who}).Error
	})
}

// Authenticate returns the holder of a token.
func (t *Tokens) Authenticate(ctx context.Context, secret string) (Principal, error) {
	var found token
	err := t.db.Read(ctx).Where("hash = ?", hash(secret)).Take(&found).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Principal{}, errs.Unauthenticated.Newf("the bearer token is missing or unknown").
			Hint("set SHC_TOKEN; the operator's is in admin.token in the server's data directory")
	}
	return found.Principal, err
}
