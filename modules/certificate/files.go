package certificate

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/mholt/acmez/v3/acme"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/limit"
	"shc/modules/secret"
)

// files is certmagic's storage, sealed in the database. Only one server is active, so its locks are in memory.
type files struct {
	db     *db.DB
	sealer *secret.Sealer
	locks  *limit.Gate
	held   sync.Map
	// certmagic stores an HTTP-01 challenge for other machines to answer. Here the gateway is that machine.
	onChallenge func(ctx context.Context, challenge acme.Challenge, open bool) error
	challenges  sync.Map
}

type file struct {
	Name     string `gorm:"primaryKey"`
	Sealed   []byte
	Modified time.Time
}

func (file) TableName() string { return "acme_files" }

func isChallenge(key string) bool { return strings.Contains(key, "/challenge_tokens/") }

func (f *files) Store(ctx context.Context, key string, value []byte) error {
	if isChallenge(key) {
		var challenge acme.Challenge
		if err := json.Unmarshal(value, &challenge); err != nil {
			return err
		}
		f.challenges.Store(key, challenge)
		return f.onChallenge(ctx, challenge, true)
	}
	row := file{key, f.sealer.Seal("acme "+key, value), db.Now()}
	return f.db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row).Error })
}

func (f *files) find(ctx context.Context, key string) (row file, err error) {
	if err = f.db.Read(ctx).Where("name = ?", key).Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		err = fs.ErrNotExist
	}
	return row, err
}

func (f *files) Load(ctx context.Context, key string) ([]byte, error) {
	row, err := f.find(ctx, key)
	if err != nil {
		return nil, err
	}
	return f.sealer.Open("acme "+key, row.Sealed)
}

func under(query *gorm.DB, folder string) *gorm.DB {
	return query.Model(&file{}).Where("substr(name, 1, ?) = ?", len(folder)+1, folder+"/")
}

func (f *files) Delete(ctx context.Context, key string) error {
	if stored, found := f.challenges.LoadAndDelete(key); found {
		challenge, _ := stored.(acme.Challenge)
		return f.onChallenge(ctx, challenge, false)
	}
	return f.db.Write(ctx, func(tx *gorm.DB) error { return under(tx, key).Or("name = ?", key).Delete(&file{}).Error })
}

func (f *files) Exists(ctx context.Context, key string) bool {
	_, err := f.Stat(ctx, key)
	return err == nil
}

func (f *files) List(ctx context.Context, folder string, recursive bool) ([]string, error) {
	var names []string
	if err := under(f.db.Read(ctx), folder).Pluck("name", &names).Error; err != nil {
		return nil, err
	} else if len(names) == 0 {
		return nil, fs.ErrNotExist
	}
	for i, name := range names {
		if child, _, _ := strings.Cut(name[len(folder)+1:], "/"); !recursive {
			names[i] = folder + "/" + child
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (f *files) Stat(ctx context.Context, key string) (certmagic.KeyInfo, error) {
	row, err := f.find(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = f.List(ctx, key, false)
		return certmagic.KeyInfo{Key: key}, err
	}
	return certmagic.KeyInfo{Key: key, Modified: row.Modified, Size: int64(len(row.Sealed)), IsTerminal: true}, err
}

func (f *files) Lock(ctx context.Context, name string) error {
	leave, err := f.locks.Enter(ctx, name)
	if err == nil {
		f.held.Store(name, leave)
	}
	return err
}

func (f *files) Unlock(_ context.Context, name string) error {
	stored, _ := f.held.LoadAndDelete(name)
	if leave, held := stored.(func()); held {
		leave()
	}
	return nil
}
