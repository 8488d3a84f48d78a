package auth

import (
	"time"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/spec"
)

// Nothing tells shc that a person has left a group, so they must come back to show that they have not.
const guestLife = 12 * time.Hour

// LogInGuest makes a token for a person whom an identity provider has vouched for, and who is no user here.
func LogInGuest(tx *gorm.DB, actor string, rights Rights) (made Token, secret string, err error) {
	secret = spec.NewToken()
	made = Token{ID: spec.NewID(), Hash: hash(secret), Kind: Login, Actor: actor, Rights: rights, CreatedBy: actor, ExpiresAt: new(db.Now().Add(guestLife))}
	err = tx.Create(&made).Error
	return made, secret, err
}

// IsGuest reports whether the token came from LogInGuest.
func (t Token) IsGuest() bool { return t.Kind == Login && t.UserID == nil }
