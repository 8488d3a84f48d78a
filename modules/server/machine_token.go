package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/auth"
	"shc/modules/platform/db"
	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// machineToken makes the token in the data directory the operator's. Whoever can write that file can
// replace a lost or leaked one, with no restart and no way into the database.
type machineToken struct {
	path     string
	database *db.DB
	accounts *auth.Accounts
	adopting sync.Mutex
}

func (m *machineToken) read() (string, error) {
	text, err := os.ReadFile(m.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return strings.TrimSpace(string(text)), err
}

// ensure writes a token unless the file holds one.
func (m *machineToken) ensure(ctx context.Context) error {
	secret, err := m.read()
	if err == nil && !spec.IsToken(secret) {
		secret = spec.NewToken()
		err = disk.Replace(m.path, []byte(secret+"\n"))
	}
	if err == nil {
		_, err = m.authenticate(ctx, secret)
	}
	return err
}

func (m *machineToken) authenticate(ctx context.Context, secret string) (auth.Token, error) {
	token, unknown := m.accounts.Authenticate(ctx, secret)
	if !errs.Is(unknown, errs.Unauthenticated) || !spec.IsToken(secret) {
		return token, unknown
	}
	m.adopting.Lock()
	defer m.adopting.Unlock()
	if inFile, _ := m.read(); subtle.ConstantTimeCompare([]byte(inFile), []byte(secret)) == 0 {
		return token, unknown
	}
	err := m.database.Write(ctx, func(tx *gorm.DB) error {
		if replaced, err := auth.ReplaceMachine(tx, secret); err != nil || !replaced {
			return err
		}
		return app.Caller{Scope: auth.OperatorRights().Scope, Actor: "shc"}.Record(tx, errs.TokenCreated, "admin", "replaced from the server's machine")
	})
	if err != nil {
		return token, err
	}
	return m.accounts.Authenticate(ctx, secret)
}
