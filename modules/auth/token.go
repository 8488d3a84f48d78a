package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// The kinds of token.
const (
	// Machine is the operator's token in the server's data directory.
	Machine = "machine"
	// Login is what a user gets for a password, or a guest for a provider's word.
	Login = "login"
	// Issued is made on request.
	Issued = "issued"
)

// Token is who a bearer speaks for.
type Token struct {
	ID    string
	Hash  string
	Kind  string
	Actor string
	Rights
	// UserID is the user who logged in, or had the token made. It goes when they do.
	UserID    *string
	CreatedBy string
	CreatedAt time.Time
	ExpiresAt *time.Time
}

// TableName tells GORM where tokens are stored.
func (Token) TableName() string { return "access_tokens" }

// A token is random and long, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func unexpired(query *gorm.DB) *gorm.DB {
	return query.Model(&Token{}).Where("expires_at IS NULL OR expires_at > ?", db.Now())
}

// Authenticate returns the token that has the text.
func (a *Accounts) Authenticate(ctx context.Context, secret string) (Token, error) {
	var found Token
	err := unexpired(a.db.Read(ctx)).Where("hash = ?", hash(secret)).Take(&found).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Token{}, errs.Unauthenticated.Newf("the bearer token is missing, unknown, expired or revoked").
			Hint("get a token with `shc login`, or from an admin; on the server's machine, `shc token recover` replaces the operator's")
	}
	return found, err
}

// ReplaceMachine makes secret the token of the server's machine, and reports whether another was.
func ReplaceMachine(tx *gorm.DB, secret string) (replaced bool, err error) {
	old := tx.Where("kind = ? AND hash <> ?", Machine, hash(secret)).Delete(&Token{})
	next := Token{ID: spec.NewID(), Hash: hash(secret), Kind: Machine, Actor: "admin", Rights: OperatorRights(), CreatedBy: "shc"}
	return old.RowsAffected > 0, cmp.Or(old.Error, tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&next).Error)
}

// lastDay is when the holder's rights end. A user can always log in again.
func (t Token) lastDay() *time.Time {
	if t.Kind == Login {
		return nil
	}
	return t.ExpiresAt
}

// Issue makes a token with no more rights, and no longer a life, than the issuer's. A zero life is the longest.
func (t Token) Issue(tx *gorm.DB, name string, rights Rights, life time.Duration) (made Token, secret string, err error) {
	if name != "" {
		err = spec.CheckName("token", name)
	}
	if err := cmp.Or(err, t.checkIssue(rights), t.requireStored(tx), requireRoom(unexpired(tx).Where("kind = ?", Issued), rights.Tenant, "tokens")); err != nil {
		return Token{}, "", err
	}
	secret = spec.NewToken()
	made = Token{ID: spec.NewID(), Hash: hash(secret), Kind: Issued, Rights: rights, CreatedBy: t.Actor, ExpiresAt: t.lastDay()}
	// The id keeps a name from passing for someone else in the audit log.
	made.Actor = cmp.Or(name, string(rights.Role)) + "#" + made.ID
	if rights.Tenant == t.Tenant { // what an operator hands to a tenant is the tenant's
		made.UserID = t.UserID
	}
	if life > 0 {
		made.ExpiresAt = new(db.Now().Add(life))
		if last := t.lastDay(); last != nil && made.ExpiresAt.After(*last) {
			return Token{}, "", errs.Forbidden.Newf("your token expires at %s, and cannot make one that outlives it", last.UTC().Format(time.RFC3339)).
				Hint("ask for a shorter life")
		}
	}
	err = tx.Create(&made).Error
	return made, secret, err
}

// requireStored keeps a call that began before a revocation from issuing anything after it.
func (t Token) requireStored(tx *gorm.DB) error {
	var found int64
	if err := unexpired(tx).Where("id = ?", t.ID).Count(&found).Error; err != nil || found > 0 {
		return err
	}
	return errs.Unauthenticated.Newf("the bearer token has expired or been revoked")
}

// Check fails once the token has expired or been revoked.
func (a *Accounts) Check(ctx context.Context, t Token) error { return t.requireStored(a.db.Read(ctx)) }

// Tokens returns the live tokens under scope that who covers, oldest first. An empty tenant is every one.
func (a *Accounts) Tokens(ctx context.Context, who Rights, scope spec.Scope) ([]Token, error) {
	query := unexpired(a.db.Read(ctx)).Order("created_at")
	if scope.Tenant != "" {
		query = db.Under(query, scope.Tenant, scope.Environment)
	}
	var tokens []Token
	err := query.Find(&tokens).Error
	return slices.DeleteFunc(tokens, func(t Token) bool { return !who.Cover(t.Rights) }), err
}

// Revoke deletes a token that who covers, and returns it.
func Revoke(tx *gorm.DB, who Rights, id string) (Token, error) {
	var found Token
	switch err := tx.Where("id = ?", id).Limit(1).Find(&found).Error; {
	case err != nil:
		return found, err
	case found.ID == "" || !who.Cover(found.Rights):
		// Someone may have given the token's text for its id.
		return found, errs.NotFound.Newf("there is no token with that id").Hint("list them with: shc token list")
	case found.Kind == Machine:
		return found, errs.Conflict.Newf("that is the token in the server's data directory").Hint("replace it there with: shc token recover")
	}
	return found, tx.Delete(&found).Error
}

// Sweep deletes the tokens that have expired.
func (a *Accounts) Sweep(ctx context.Context) error {
	return a.db.Write(ctx, func(tx *gorm.DB) error { return tx.Where("expires_at <= ?", db.Now()).Delete(&Token{}).Error })
}
