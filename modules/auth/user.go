package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

const (
	loginLife   = 30 * 24 * time.Hour
	minPassword = 10
	// bcrypt reads no more bytes than this.
	maxPassword = 72
	hashCost    = 11
)

// User is a person who logs in with a password.
type User struct {
	ID string
	Rights
	Name         string
	PasswordHash string
	CreatedBy    string
	CreatedAt    time.Time
}

// Actor is the user's name in deployments and the audit log.
func (u User) Actor() string { return u.Name + "@" + u.Tenant }

// UserName is the name of the user whose login this is.
func (t Token) UserName() string { return strings.TrimSuffix(t.Actor, "@"+t.Tenant) }

// HashPassword is slow, so it is called outside transactions.
func HashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < minPassword || len(password) > maxPassword {
		return "", errs.BadRequest.Newf("a password has at least %d characters, and at most %d bytes", minPassword, maxPassword)
	}
	hashed, err := bcrypt.GenerateFromPassword([]byte(password), hashCost)
	return string(hashed), err
}

// HasPassword takes as long for the zero User, so that its time does not say who exists.
func (u User) HasPassword(password string) bool {
	if u.ID == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, hashCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(u.PasswordHash), []byte(password)) == nil && len(password) <= maxPassword
}

// User returns the user, or the zero one.
func (a *Accounts) User(ctx context.Context, tenant, name string) (User, error) {
	return findUser(a.db.Read(ctx), tenant, name)
}

func findUser(query *gorm.DB, tenant, name string) (found User, err error) {
	if cmp.Or(spec.CheckName("tenant", tenant), spec.CheckName("user", name)) == nil { // PostgreSQL cannot be asked about any text
		err = query.Where("tenant = ? AND name = ?", tenant, name).Limit(1).Find(&found).Error
	}
	return found, err
}

// Users returns the tenant's users that who covers, by name.
func (a *Accounts) Users(ctx context.Context, who Rights, tenant string) ([]User, error) {
	var users []User
	err := a.db.Read(ctx).Where("tenant = ?", tenant).Order("name").Find(&users).Error
	return slices.DeleteFunc(users, func(u User) bool { return !who.Cover(u.Rights) }), err
}

// A password never expires, so it would be more than an expiring token holds.
func (t Token) checkPasswordIssue(tx *gorm.DB) error {
	if t.lastDay() != nil {
		return errs.Forbidden.Newf("a token that expires cannot set a password, which does not")
	}
	return t.requireStored(tx)
}

// AddUser stores a user with no more rights than the token has.
func (t Token) AddUser(tx *gorm.DB, user User) (User, error) {
	err := cmp.Or(spec.CheckName("user", user.Name), t.checkIssue(user.Rights), t.checkPasswordIssue(tx), requireRoom(tx.Model(&User{}), user.Tenant, "users"))
	if err != nil {
		return user, err
	}
	user.ID, user.CreatedBy = spec.NewID(), t.Actor
	if err = tx.Create(&user).Error; errors.Is(err, gorm.ErrDuplicatedKey) {
		err = errs.Conflict.Newf("tenant %s already has a user %s", user.Tenant, user.Name).Hint("choose another name, or set that user's password")
	}
	return user, err
}

func coveredUser(tx *gorm.DB, who Rights, tenant, name string) (User, error) {
	user, err := findUser(tx, tenant, name)
	if err == nil && (user.ID == "" || !who.Cover(user.Rights)) {
		err = errs.NotFound.Newf("tenant %s has no user %.60q", tenant, name).Hint("list them with: shc user list")
	}
	return user, err
}

// RemoveUser deletes a user that who covers, with their logins and the tokens that they made.
func RemoveUser(tx *gorm.DB, who Rights, tenant, name string) (User, error) {
	user, err := coveredUser(tx, who, tenant, name)
	if err != nil {
		return user, err
	}
	return user, tx.Delete(&user).Error
}

// SetPassword changes the password of a user that the token covers, and ends the user's other logins.
func (t Token) SetPassword(tx *gorm.DB, tenant, name, passwordHash string) (User, error) {
	user, err := coveredUser(tx, t.Rights, tenant, name)
	if err = cmp.Or(err, t.checkPasswordIssue(tx)); err != nil {
		return user, err
	}
	if err := tx.Model(&user).Update("password_hash", passwordHash).Error; err != nil {
		return user, err
	}
	return user, tx.Where("user_id = ? AND kind = ? AND id <> ?", user.ID, Login, t.ID).Delete(&Token{}).Error
}

// LogIn makes a token for a user whose password has been checked.
func (u User) LogIn(tx *gorm.DB) (made Token, secret string, err error) {
	// The update locks the row against a change of password.
	same := tx.Model(&u).Where("password_hash = ?", u.PasswordHash).Update("password_hash", u.PasswordHash)
	if same.Error != nil || same.RowsAffected == 0 {
		return Token{}, "", cmp.Or(same.Error, WrongLogin())
	}
	secret = spec.NewToken()
	made = Token{
		ID: spec.NewID(), Hash: hash(secret), Kind: Login, Actor: u.Actor(), Rights: u.Rights, UserID: &u.ID,
		CreatedBy: u.Actor(), ExpiresAt: new(db.Now().Add(loginLife)),
	}
	err = tx.Create(&made).Error
	return made, secret, err
}

// WrongLogin does not say which part was wrong.
func WrongLogin() error { return errs.LoginFailed.Newf("the tenant, user or password is wrong") }
