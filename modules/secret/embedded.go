// Package secret keeps secret values, and seals what other packages store.
package secret

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"filippo.io/age"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/platform/disk"
)

// ErrAbsent says that the store answered, and has no such document.
var ErrAbsent = errors.New("no such secret")

// Store holds documents of secret values. Namespaces and names are made of ids, never of users' text.
type Store interface {
	Put(ctx context.Context, namespace, name string, values map[string]string) error
	Get(ctx context.Context, namespace, name string) (map[string]string, error)
	// Delete and DeleteAll count absent as deleted.
	Delete(ctx context.Context, namespace, name string) error
	DeleteAll(ctx context.Context, namespace string) error
	// Paths lists every document as NAMESPACE/NAME.
	Paths(ctx context.Context) ([]string, error)
}

// Embedded keeps documents in the database, encrypted with a key that is not in it.
type Embedded struct {
	db        *db.DB
	key       age.Identity
	recipient age.Recipient
}

type row struct {
	Namespace  string `gorm:"primaryKey"`
	Name       string `gorm:"primaryKey"`
	Ciphertext []byte
}

func (row) TableName() string { return Table }

// OpenEmbedded reads the key at keyPath, or makes one for a database that has no secrets yet.
func OpenEmbedded(ctx context.Context, database *db.DB, keyPath string) (*Embedded, error) {
	text, err := os.ReadFile(keyPath)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = makeKey(ctx, database, keyPath)
	}
	if err != nil {
		return nil, err
	}
	keys, err := age.ParseIdentities(bytes.NewReader(bytes.TrimSpace(text)))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", keyPath, err)
	}
	switch key := keys[0].(type) {
	case *age.HybridIdentity:
		return &Embedded{database, key, key.Recipient()}, nil
	case *age.X25519Identity: // made before 0.5.0
		return &Embedded{database, key, key.Recipient()}, nil
	}
	return nil, fmt.Errorf("%s is not a key that shc has made", keyPath)
}

func makeKey(ctx context.Context, database *db.DB, keyPath string) ([]byte, error) {
	var stored int64
	if err := database.Read(ctx).Model(&row{}).Count(&stored).Error; err != nil {
		return nil, err
	}
	if stored > 0 {
		return nil, fmt.Errorf("the database holds secrets, but their key %s is missing: restore it, or give the --data-dir that has it", keyPath)
	}
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	text := []byte(key.String() + "\n")
	return text, disk.Replace(keyPath, text)
}

// Put stores a document, replacing any of that name.
func (e *Embedded) Put(ctx context.Context, namespace, name string, values map[string]string) error {
	var ciphertext bytes.Buffer
	plain, err := age.Encrypt(&ciphertext, e.recipient)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(plain).Encode(values), plain.Close()); err != nil {
		return err
	}
	return e.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&row{namespace, name, ciphertext.Bytes()}).Error
	})
}

// Get returns a document, or ErrAbsent.
func (e *Embedded) Get(ctx context.Context, namespace, name string) (map[string]string, error) {
	var stored row
	err := e.db.Read(ctx).Where("namespace = ? AND name = ?", namespace, name).Take(&stored).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrAbsent
	} else if err != nil {
		return nil, err
	}
	plain, err := age.Decrypt(bytes.NewReader(stored.Ciphertext), e.key)
	if err != nil {
		return nil, fmt.Errorf("the data directory's key does not open this database's secrets: %w", err)
	}
	var values map[string]string
	err = json.NewDecoder(plain).Decode(&values)
	return values, err
}

// Delete removes one document.
func (e *Embedded) Delete(ctx context.Context, namespace, name string) error {
	return e.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Where("namespace = ? AND name = ?", namespace, name).Delete(&row{}).Error
	})
}

// DeleteAll removes a namespace's documents.
func (e *Embedded) DeleteAll(ctx context.Context, namespace string) error {
	return e.db.Write(ctx, func(tx *gorm.DB) error { return tx.Where("namespace = ?", namespace).Delete(&row{}).Error })
}

// Move takes the database's documents to another store, and returns their number. None is deleted
// until all have been read back, so it can be repeated after a crash.
func Move(ctx context.Context, database *db.DB, keyPath string, to Store) (int, error) {
	var rows []row
	if err := database.Read(ctx).Omit("ciphertext").Find(&rows).Error; err != nil || len(rows) == 0 {
		return 0, err
	}
	from, err := OpenEmbedded(ctx, database, keyPath)
	if err != nil {
		return 0, err
	}
	for _, r := range rows {
		values, err := from.Get(ctx, r.Namespace, r.Name)
		if err == nil {
			err = to.Put(ctx, r.Namespace, r.Name, values)
		}
		if err != nil {
			return 0, err
		}
		if copied, err := to.Get(ctx, r.Namespace, r.Name); err != nil || !maps.Equal(copied, values) {
			return 0, cmp.Or(err, fmt.Errorf("the copy of secret %s/%s differs", r.Namespace, r.Name))
		}
	}
	return len(rows), database.Write(ctx, func(tx *gorm.DB) error { return tx.Where("TRUE").Delete(&row{}).Error })
}
